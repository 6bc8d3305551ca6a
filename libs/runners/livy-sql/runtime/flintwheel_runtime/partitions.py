"""What the `PARTITION (…)` of a statement names."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import unquote

from .date_forms import UNLIKE_PRINTED_DATE, UNLIKE_PRINTED_TIMESTAMP, mismatch, use_a_var
from .jvm import Jvm, StatementError, items, kind_of, quoted_name
from .targets import Targets

# Of a table whose catalog does not list its partitions.
SAMPLED_ROWS = 1000
# Spark's own plan, and Delta's.
DYNAMIC_OVERWRITES = ("OverwritePartitionsDynamic", "DeltaDynamicPartitionOverwriteCommand")


class Partitions:
    def __init__(self, jvm: Jvm, spark: Any, parsed: Any) -> None:
        self.jvm = jvm
        self.spark = spark
        self.targets = Targets(jvm, spark)
        while kind_of(parsed) == "UnresolvedWith":
            parsed = parsed.child()
        self.plan = self.targets.with_name(parsed)

    def named(self) -> list[tuple[str, str | None]]:
        """Each column that is given a value, in lower case, with that value."""
        kind = kind_of(self.plan)
        if kind == "InsertIntoStatement":
            pairs = items(self.plan.partitionSpec())
            return [(pair._1().lower(), pair._2().get()) for pair in pairs if pair._2().isDefined()]
        if kind in ("AddPartitions", "DropPartitions"):
            specs = items(self.plan.parts())
        elif kind == "TruncatePartition":
            specs = [self.plan.partitionSpec()]
        else:
            return []
        return [(pair._1().lower(), pair._2()) for spec in specs for pair in items(spec.spec())]

    def covers_all_of(self, analyzed: Any) -> bool:
        """Whether a dynamic overwrite of a table such as Iceberg's leaves no partition column to its rows."""
        if kind_of(analyzed) not in DYNAMIC_OVERWRITES:
            return False
        named = {column for column, _value in self.named()}
        return all(
            # Buckets divide a partition, as they do in a table of files.
            transform.name() == "bucket"
            or all(".".join(field.fieldNames()).lower() in named for field in transform.references())
            for transform in analyzed.table().table().partitioning()
        )

    def refuse_misfit_dates(self, sql: str) -> None:
        """A date names no partition of a column that holds `20261230`, so the old rows would stay."""
        for column, value in self.named():
            # The parser has made text of every value, so only the SQL shows that it was a date.
            day = re.match(r"\d{4}-\d\d-\d\d", value or "")
            literal = day and re.search(rf"\b(DATE|TIMESTAMP)\w*\s*['\"]{day[0]}", sql, re.IGNORECASE)
            if literal:
                self.refuse_misfit(column, "date" if day and day[0] == value else "timestamp")

    def refuse_misfit(self, column: str, type_name: str) -> None:
        name = ".".join(map(quoted_name, self.targets.name_in(self.plan.table())))
        table = self.spark.table(name)
        types = {field.name().lower(): field.dataType().typeName() for field in items(table.schema())}
        if types.get(column) in ("integer", "long"):
            raise StatementError(f"{column} holds whole numbers, which no {type_name} matches. {use_a_var()}")
        if types.get(column) != "string":
            return
        misread = UNLIKE_PRINTED_DATE if type_name == "date" else UNLIKE_PRINTED_TIMESTAMP
        for value in self.values_of(table, column):
            if re.search(misread, value):
                raise mismatch(column, value, type_name, can_convert=False)

    def values_of(self, table: Any, column: str) -> list[str]:
        jvm = self.jvm
        leaf = table.queryExecution().analyzed().collectLeaves().head()
        kind = kind_of(leaf)
        listed = [leaf.tableMeta()] if kind == "HiveTableRelation" else []
        if kind == "LogicalRelation":
            listed = [
                each for each in items(leaf.catalogTable().toList()) if each.tracksPartitionsInCatalog()
            ]
        if not listed or listed[0].partitionColumnNames().isEmpty():
            sample = table.limit(SAMPLED_ROWS).selectExpr(jvm.PythonUtils.toSeq([quoted_name(column)]))
            return [row.getString(0) or "" for row in sample.distinct().collectAsList()]
        catalog = self.spark.sessionState().catalog()
        folders = catalog.listPartitionNames(listed[0].identifier(), jvm.Option.empty()).mkString("/")
        pairs = (folder.partition("=") for folder in folders.split("/"))
        return [unquote(value) for key, _, value in pairs if key.lower() == column]
