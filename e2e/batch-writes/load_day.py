"""load_day.py DAY API TABLE FOLDER: an ordinary job that appends N thousand rows for the Nth of a month.

At their first try, the driver of the 1st is killed and the job of the 3rd throws, both in mid-write.
"""

import os
import signal
import sys
import threading
import time
from pathlib import Path

from pyspark.sql import SparkSession

day, api, table, folder = sys.argv[1:]
number = int(day[-2:])
tried = Path(folder, f"tried-{day}")
is_first_try = not tried.exists()
tried.touch()
spark = SparkSession.builder.getOrCreate()


def kill_driver_in_mid_write():
    tracker = spark.sparkContext.statusTracker()
    while not any(
        tracker.getStageInfo(stage).numCompletedTasks >= 2 for stage in tracker.getActiveStageIds()
    ):
        time.sleep(0.05)
    os.kill(int(spark._jvm.org.apache.spark.util.Utils.getProcessName().split("@")[0]), signal.SIGKILL)


at_last_row = "''"
if is_first_try and number == 1:
    at_last_row = "reflect('java.lang.Thread', 'sleep', 600000L)"
    threading.Thread(target=kill_driver_in_mid_write, daemon=True).start()
if is_first_try and number == 3:
    at_last_row = "raise_error('on purpose')"

rows = spark.range(0, 1000 * number, 1, 10).selectExpr(
    "id",
    f"if(id = {1000 * number - 1}, {at_last_row}, reflect('java.lang.Thread', 'sleep', 1L)) AS work",
    f"'{day}' AS day",
)
writer = rows.write.mode("append")
if api == "save":
    writer.partitionBy("day").parquet(f"{folder}/table")
elif api == "insertInto":
    writer.insertInto(table)
else:
    writer.partitionBy("day").saveAsTable(table, path=f"{folder}/table")
