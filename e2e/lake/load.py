"""load.py STEP...: each step is `how:table:days:count:amount`. It prints what it reads after each."""

import sys

from pyspark.sql import SparkSession

# As Iceberg's own guide has it. This replaces the extensions that the job kit has set.
extensions = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"
spark = SparkSession.builder.config("spark.sql.extensions", extensions).getOrCreate()
spark.conf.set("spark.sql.sources.partitionOverwriteMode", "dynamic")

for step in sys.argv[1:]:
    how, table, days, count, amount = step.split(":")
    frame = spark.range(0, int(count), 1, 2).selectExpr(
        "id", f"{amount} AS amount", f"explode(split('{days}', ',')) AS day"
    )
    try:
        if how == "replace":
            frame.writeTo(table).createOrReplace()
        elif how == "save":
            frame.write.parquet(table)
        elif how == "partitions":
            frame.writeTo(table).overwritePartitions()
        else:
            frame.write.insertInto(table, overwrite=how == "overwrite")
        print("step", spark.table(table).count())
    except Exception as error:
        print("step", str(error).partition("so it was not run: ")[2].splitlines()[0])
