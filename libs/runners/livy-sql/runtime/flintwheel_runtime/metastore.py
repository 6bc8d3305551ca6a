"""Joins a context to the cluster's metastore, whatever Livy says.

Unless livy.repl.enable-hive-context is true, Livy forces an in-memory catalog on its Spark session,
and tables would end with the context. The SparkContext takes a second session as readily as the first.
"""

from __future__ import annotations

from typing import Any

CATALOG_SETTING = "spark.sql.catalogImplementation"


def root_session_of(gateway: Any) -> Any:
    """The session that all others are made from."""
    livys = gateway.entry_point.sparkSession()
    spark = gateway.jvm.org.apache.spark
    context, sessions = livys.sparkContext(), spark.sql.SparkSession
    if (
        has_metastore(livys)
        or not names_a_metastore(context.hadoopConfiguration())
        or not spark.util.Utils.classIsLoadable("org.apache.spark.sql.hive.HiveExternalCatalog")
    ):
        return livys
    context.conf().set(CATALOG_SETTING, "hive")
    sessions.clearActiveSession()
    sessions.clearDefaultSession()
    return sessions.builder().enableHiveSupport().getOrCreate()


def has_metastore(spark: Any) -> bool:
    return bool(spark.sparkContext().conf().get(CATALOG_SETTING, "in-memory") == "hive")


def names_a_metastore(hadoop_conf: Any) -> bool:
    """Told of none, Hive makes a Derby database in the driver's folder, which no other driver can share."""
    database = hadoop_conf.getTrimmed("javax.jdo.option.ConnectionURL", "")
    is_embedded = database.startswith("jdbc:derby:") and not database.startswith("jdbc:derby://")
    return bool(
        hadoop_conf.getTrimmed("hive.metastore.uris", "")
        # As for AWS Glue.
        or hadoop_conf.getTrimmed("hive.metastore.client.factory.class", "")
        or (database and not is_embedded)
    )
