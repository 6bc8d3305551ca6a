"""side_by_side.py FOLDER CASE...: overlaps writes in a fixed order, and prints what each case left."""

import contextlib
import json
import os
import shutil
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as f

folder = Path(sys.argv[1])
spark = SparkSession.builder.enableHiveSupport().getOrCreate()
spark.sparkContext.setLogLevel("OFF")
spark.conf.set("hive.exec.dynamic.partition.mode", "nonstrict")
threads = ThreadPoolExecutor()
SCHEMA = "id BIGINT, day STRING"
STORED = {
    "hive": "STORED AS TEXTFILE",
    "hive-parquet": "STORED AS PARQUET",
    **{name: f"USING {name}" for name in ("parquet", "orc", "csv")},
}


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "It never came to that."
        time.sleep(0.01)


def rows(day, count, ids="id"):
    return spark.range(0, count, 1, 2).selectExpr(f"{ids} AS id", f"'{day}' AS day")


def failing(day):
    return rows(day, 8, "if(id = 7, raise_error('on purpose'), id)")


class Table:
    def __init__(self, file_format="parquet", is_registered=True):
        self.format = file_format
        self.name = f"t_{uuid.uuid4().hex}"
        self.home = folder / self.name
        self.path = self.home / "data"
        self.is_registered = is_registered

    def create(self):
        spark.sql(
            f"CREATE TABLE {self.name} (id BIGINT) {STORED[self.format]}"
            f" PARTITIONED BY (day STRING) LOCATION '{self.path}'"
        )
        return self

    def write(self, frame, api, mode, day=None):
        writer = frame.write.mode(mode)
        if api == "save":
            writer.partitionBy("day").format(self.format).save(str(self.path))
        elif api == "insertInto":
            writer.insertInto(self.name)
        elif api == "saveAsTable":
            file_format = "hive" if self.format.startswith("hive") else self.format
            writer.partitionBy("day").format(file_format).saveAsTable(self.name, path=str(self.path))
        else:
            verb = "INTO" if mode == "append" else "OVERWRITE"
            spark.sql(
                f"INSERT {verb} {self.name} PARTITION (day = '{day}') SELECT id FROM {{rows}}", rows=frame
            )

    def counts(self):
        if self.is_registered:
            spark.catalog.refreshTable(self.name)
            frame = spark.table(self.name)
        else:
            frame = spark.read.schema(SCHEMA).format(self.format).load(str(self.path))
        days = [row.day for row in frame.collect()]
        return {day: days.count(day) for day in set(days)}

    def staging(self):
        marks = (".flintwheel", "_temporary", ".spark-staging", ".hive-staging")
        return [
            name
            for _, folders, files in os.walk(self.home)
            for name in folders + files
            if name.startswith(marks)
        ]


class Paused:
    """A write whose first task is done, and whose second waits."""

    def __init__(self, write, day, count):
        gate = folder / uuid.uuid4().hex

        def hold(value):
            if value == count - 1:
                gate.touch()
                until(lambda: not gate.exists())
            return value

        self.gate = gate
        self.future = threads.submit(write, rows(day, count).withColumn("id", f.udf(hold, "long")("id")))
        until(lambda: gate.exists() or self.future.done())
        until(lambda: has_finished_a_task() or self.future.done())

    def finish(self):
        with contextlib.suppress(FileNotFoundError):
            self.gate.unlink()
        return outcome(self.future.result)


def has_finished_a_task():
    tracker = spark.sparkContext.statusTracker()
    return any(tracker.getStageInfo(stage).numCompletedTasks for stage in tracker.getActiveStageIds())


def outcome(action, *arguments):
    try:
        action(*arguments)
    except Exception as error:
        return "\n".join(line for line in str(error).splitlines() if not line.startswith("\t"))
    return "succeeded"


def three_writers(api, mode, file_format):
    """While one writes day a, another fails in the middle of day c, and a third writes day b."""
    spark.conf.set("spark.sql.sources.partitionOverwriteMode", "static" if api == "sql" else "dynamic")
    table = Table(file_format, is_registered=api != "save")
    if table.is_registered:
        table.create()
    old = spark.sql("VALUES (0L, 'a'), (0L, 'b'), (0L, 'c')").toDF("id", "day").coalesce(1)
    table.write(old, "insertInto" if table.is_registered else "save", "append")
    slow = Paused(lambda frame: table.write(frame, api, mode, "a"), "a", 10)
    failed = outcome(table.write, failing("c"), api, mode, "c")
    quick = outcome(table.write, rows("b", 20), api, mode, "b")
    return table, [slow.finish(), quick, failed]


def new_table(mode, file_format):
    """The second writer comes while the first is creating the table."""
    table = Table(file_format)
    first = Paused(lambda frame: table.write(frame, "saveAsTable", mode), "a", 10)
    second = threads.submit(table.write, rows("b", 20), "saveAsTable", mode)
    wait([second], timeout=1)
    return table, [first.finish(), outcome(second.result)]


def new_path(mode):
    """Both writers find nothing at the path, and the one that began first ends last."""
    table = Table(is_registered=False)
    first = Paused(lambda frame: table.write(frame, "save", mode), "a", 10)
    second = outcome(table.write, rows("b", 20), "save", mode)
    return table, [first.finish(), second]


def retry(mode):
    table = Table(is_registered=False)
    return table, [outcome(table.write, frame, "save", mode) for frame in (failing("a"), rows("a", 10))]


def whole_overwrite():
    """An overwrite of everything, which first fails, does not touch an append that is under way."""
    table = Table(is_registered=False)
    table.write(rows("old", 2), "save", "append")
    append = Paused(lambda frame: table.write(frame, "save", "append"), "a", 10)
    failed = outcome(table.write, failing("b"), "save", "overwrite")
    after_failure = table.counts()
    overwrite = outcome(table.write, rows("b", 20), "save", "overwrite")
    return table, [failed, after_failure, overwrite, append.finish()]


def dropped_partition(mode):
    """An overwrite of the whole table drops day a, which another write is just computing."""
    table = Table().create()
    table.write(rows("a", 2).union(rows("b", 2)), "insertInto", "append")
    slow = Paused(lambda frame: table.write(frame, "insertInto", mode), "a", 10)
    return table, [outcome(table.write, rows("b", 20), "insertInto", "overwrite"), slow.finish()]


def odd_partitions():
    table = Table().create()
    days = spark.sql("VALUES (1L, 'a b:c/d%20=#?'), (2L, NULL)").toDF("id", "day")
    return table, [
        outcome(table.write, days, "insertInto", "append"),
        spark.sql(f"SHOW PARTITIONS {table.name}").count(),
    ]


def staging_deleted():
    table = Table().create()
    append = Paused(lambda frame: table.write(frame, "insertInto", "append"), "a", 10)
    for entry in table.path.iterdir():
        shutil.rmtree(entry)
    return table, [append.finish()]


def partition_elsewhere():
    table = Table().create()
    spark.sql(f"ALTER TABLE {table.name} ADD PARTITION (day = 'a') LOCATION '{table.home}/elsewhere'")
    seen = []
    for api, mode, frame in [
        ("insertInto", "append", rows("a", 2).union(rows("b", 2))),
        ("sql", "append", rows("a", 2)),
        ("sql", "overwrite", failing("a")),
        ("sql", "overwrite", rows("a", 6)),
        ("insertInto", "overwrite", rows("a", 8)),
    ]:
        spark.conf.set("spark.sql.sources.partitionOverwriteMode", "static" if api == "sql" else "dynamic")
        outcome(table.write, frame, api, mode, "a")
        seen.append(table.counts()["a"])
    return table, [seen, sorted(entry.name for entry in table.path.glob("day=*"))]


def failing_creator(file_format):
    """The table's creator fails after a second writer has come, which then tries again."""
    table = Table(file_format)

    def create(frame):
        table.write(
            frame.withColumn("id", f.expr("if(id = 9, raise_error('on purpose'), id)")),
            "saveAsTable",
            "append",
        )

    first = Paused(create, "a", 10)
    second = threads.submit(table.write, rows("b", 20), "saveAsTable", "append")
    wait([second], timeout=1)
    outcomes = [first.finish(), outcome(second.result)]
    return table, [*outcomes, outcome(table.write, rows("b", 20), "saveAsTable", "append")]


def silent_strangers():
    """Flintwheel knows neither writer. One was last heard of 10 minutes ago, and the other 20."""
    table = Table(is_registered=False)
    left = {}
    for minutes in (10, 20):
        left[minutes] = table.path / f".flintwheel-write-00000000-{uuid.uuid4()}-00000000"
        left[minutes].mkdir(parents=True)
        os.utime(left[minutes], (0, time.time() - minutes * 60))
    written = outcome(table.write, rows("a", 10), "save", "append")
    kept = [minutes for minutes, staging in left.items() if staging.exists()]
    shutil.rmtree(left[10], ignore_errors=True)
    return table, [written, kept]


def extensions_replaced():
    """As if the script had set spark.sql.extensions: the kit's rule is gone, and its protocol is left."""
    spark.conf.set("spark.sql.optimizer.excludedRules", "flintwheel.kit.write.TableCreation$1")
    try:
        return new_table("append", "parquet")
    finally:
        spark.conf.unset("spark.sql.optimizer.excludedRules")


def own_committer():
    table = Table(is_registered=False)
    table.write(rows("old", 2), "save", "append")
    key = "spark.sql.parquet.output.committer.class"
    spark.conf.set(key, "org.apache.hadoop.mapreduce.lib.output.PartialFileOutputCommitter")
    try:
        write = Paused(lambda frame: table.write(frame, "save", "overwrite"), "a", 10)
        return table, [sorted(set(table.staging())), write.finish()]
    finally:
        spark.conf.unset(key)


for case in sys.argv[2:]:
    name, *arguments = case.split()
    spark.conf.set("spark.sql.sources.partitionOverwriteMode", "static")
    try:
        table, outcomes = globals()[name](*arguments)
        result = {"outcomes": outcomes, "rows": table.counts(), "home": str(table.home)}
    except Exception as error:
        result = {"error": f"{error!r} {error}"}
    print("result", json.dumps({"case": case, **result}), flush=True)
