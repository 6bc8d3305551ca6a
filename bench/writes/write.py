"""write.py FOLDER ROWS ROUNDS: times each write with the kit's commit protocol and Spark's, in turns."""

import json
import sys
import time
import uuid
from pathlib import Path

from pyspark.sql import SparkSession

PROTOCOL = "spark.sql.sources.commitProtocolClass"
SPARKS = "org.apache.spark.sql.execution.datasources.SQLHadoopMapReduceCommitProtocol"
WARM_UP_ROUNDS = 2
# The mode, the number of partitions that each of 8 tasks writes to, and what kind of table it is, if any.
WRITES = {
    "append": ("append", 1, None),
    "overwrite": ("overwrite", 1, None),
    "partitions": ("append", 50, None),
    "managed": ("overwrite", 1, "managed"),
    "external": ("overwrite", 1, "external"),
}

folder, rows, rounds = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
spark = SparkSession.builder.getOrCreate()
protocols = {"kit": spark.conf.get(PROTOCOL), "plain": SPARKS}
if protocols["kit"] == SPARKS:
    sys.exit("This job was not launched with the kit.")

samples: dict[str, dict[str, list[float]]] = {}
for name, (mode, days, table) in WRITES.items():
    samples[name] = {"kit": [], "plain": []}
    frame = spark.range(0, rows, 1, 8).selectExpr("id", "hash(id) AS amount", f"id % {days} AS day")
    names = {side: f"bench_{uuid.uuid4().hex}" for side in protocols}
    for side in protocols if table else []:
        spark.sql(
            f"CREATE TABLE {names[side]} (id BIGINT, amount INT, day BIGINT) USING parquet"
            " PARTITIONED BY (day)" + (f" LOCATION '{folder / name / side}'" if table == "external" else "")
        )
    for number in range(WARM_UP_ROUNDS + rounds):
        for side in sorted(protocols, reverse=number % 2 == 1):
            spark.conf.set(PROTOCOL, protocols[side])
            start = time.perf_counter()
            if table:
                frame.write.mode(mode).insertInto(names[side])
            else:
                frame.write.mode(mode).partitionBy("day").parquet(str(folder / name / side))
            if number >= WARM_UP_ROUNDS:
                samples[name][side].append((time.perf_counter() - start) * 1000)
    expected = rows * (WARM_UP_ROUNDS + rounds if mode == "append" else 1)
    for side in protocols:
        found = (spark.table(names[side]) if table else spark.read.parquet(str(folder / name / side))).count()
        if found != expected:
            sys.exit(f"{name}/{side} has {found} rows, not {expected}.")

(folder / "samples.json").write_text(json.dumps(samples))
