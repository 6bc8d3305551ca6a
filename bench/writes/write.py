"""write.py FOLDER ROWS ROUNDS: times each write with the kit's commit protocol and Spark's, in turns."""

import json
import sys
import time
from pathlib import Path

from pyspark.sql import SparkSession

PROTOCOL = "spark.sql.sources.commitProtocolClass"
SPARKS = "org.apache.spark.sql.execution.datasources.SQLHadoopMapReduceCommitProtocol"
WARM_UP_ROUNDS = 2
# The mode, and the number of partitions that each of 8 tasks writes to.
WRITES = {"append": ("append", 1), "overwrite": ("overwrite", 1), "partitions": ("append", 50)}

folder, rows, rounds = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
spark = SparkSession.builder.getOrCreate()
protocols = {"kit": spark.conf.get(PROTOCOL), "plain": SPARKS}
if protocols["kit"] == SPARKS:
    sys.exit("This job was not launched with the kit.")

samples: dict[str, dict[str, list[float]]] = {}
for name, (mode, days) in WRITES.items():
    samples[name] = {"kit": [], "plain": []}
    frame = spark.range(0, rows, 1, 8).selectExpr("id", "hash(id) AS amount", f"id % {days} AS day")
    for number in range(WARM_UP_ROUNDS + rounds):
        for side in sorted(protocols, reverse=number % 2 == 1):
            spark.conf.set(PROTOCOL, protocols[side])
            start = time.perf_counter()
            frame.write.mode(mode).partitionBy("day").parquet(str(folder / name / side))
            if number >= WARM_UP_ROUNDS:
                samples[name][side].append((time.perf_counter() - start) * 1000)
    expected = rows * (WARM_UP_ROUNDS + rounds if mode == "append" else 1)
    for side in protocols:
        found = spark.read.parquet(str(folder / name / side)).count()
        if found != expected:
            sys.exit(f"{name}/{side} has {found} rows, not {expected}.")

(folder / "samples.json").write_text(json.dumps(samples))
