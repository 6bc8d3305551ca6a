"""The first statement of a context: it unpacks flintwheel_runtime in the driver and starts it."""

import base64
import importlib
import json
import pathlib
from typing import Any

from pyspark import SparkFiles


def install_flintwheel(sc: Any, encoded: str) -> Any:
    request = json.loads(base64.b64decode(encoded))
    # PySpark has this folder on its path, and deletes it with the context.
    package = pathlib.Path(SparkFiles.getRootDirectory(), "flintwheel_runtime")
    package.mkdir(exist_ok=True)
    for name, source in request["sources"].items():
        (package / name).write_text(source, encoding="utf-8")
    importlib.invalidate_caches()
    jar = package / importlib.import_module("flintwheel_runtime.jvm").KIT_JAR
    jar.write_bytes(base64.b64decode(request["kit"]))
    return importlib.import_module("flintwheel_runtime.host").Host(sc, package, request.get("jarStore"))
