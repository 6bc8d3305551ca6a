"""Holds two transactions and a free lock, until a file in the given folder says to commit or to die."""

import contextlib
import os
import signal
import sys
import time
from pathlib import Path

import flintwheel_hive

orders = Path(sys.argv[1])

with contextlib.suppress(ValueError), flintwheel_hive.transaction():
    raise ValueError("A rollback that the job handles does not fail it.")

lock = flintwheel_hive.table_lock("sales", orders.name)
with lock, flintwheel_hive.transaction(), flintwheel_hive.transaction():
    while not (orders / "commit").exists():
        if (orders / "die").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.1)
(orders / "unlocked").touch()
