"""What a statement writes, read from Spark's own parse of it, so that writers can take turns."""

from __future__ import annotations

import re
from typing import Any

from .jvm import Jvm, items, kind_of, quoted_name

CHANGES_A_TABLE = re.compile(
    r"(Create|Replace)Table(AsSelect)?|(Drop|Rename|Repair|Truncate|Update|MergeInto|DeleteFrom)Table"
    r"|(Add|Drop|Rename|Recover|Truncate)Partitions?|LoadData|SetTableLocation"
)
FILE_FORMATS = ("avro", "csv", "delta", "json", "orc", "parquet", "text")


class Targets:
    """A target is a table's full name or a location: two names may share their files."""

    def __init__(self, jvm: Jvm, spark: Any) -> None:
        self.jvm = jvm
        self.spark = spark

    def written_by(self, plan: Any) -> list[str]:
        kind = kind_of(plan)
        if kind in ("UnresolvedWith", "Union"):
            return sorted({key for child in items(plan.children()) for key in self.written_by(child)})
        if kind == "InsertIntoDir":
            return [self.location(self.jvm.Path(plan.storage().locationUri().get()))]
        if kind in ("InsertIntoStatement", "OverwriteByExpression"):
            return self.keys_of(self.name_in(plan.table()))
        if kind == "PlanWithUnresolvedIdentifier" or CHANGES_A_TABLE.fullmatch(kind):
            return self.keys_of(self.name_in(plan))
        return []

    def name_in(self, plan: Any) -> list[str]:
        """The table that a command is about is its first leaf."""
        while kind_of(plan) != "PlanWithUnresolvedIdentifier" and plan.children().nonEmpty():
            plan = plan.children().head()
        kind = kind_of(plan)
        if kind == "PlanWithUnresolvedIdentifier":
            text = self.spark.sql(f"SELECT {plan.identifierExpr().sql()}").head().getString(0)
            return items(self.spark.sessionState().sqlParser().parseMultipartIdentifier(text))
        return items(plan.nameParts() if kind == "UnresolvedIdentifier" else plan.multipartIdentifier())

    def with_name(self, plan: Any) -> Any:
        """The command behind `IDENTIFIER(…)`, or the plan as it is."""
        if kind_of(plan) != "PlanWithUnresolvedIdentifier":
            return plan
        # Later releases of Spark 3.5 keep the query outside the builder, in a third field.
        query = [plan.children()] if plan.productArity() == 3 else []
        return plan.planBuilder().apply(self.jvm.PythonUtils.toSeq(self.name_in(plan)), *query)

    def keys_of(self, name: list[str]) -> list[str]:
        if len(name) == 2 and name[0].lower() in FILE_FORMATS and "/" in name[1]:
            return [self.location(self.jvm.Path(name[1]))]
        # INSERT prefers a temporary view of that name, and CREATE TABLE ignores it.
        return self.behind_view(name) + self.of_table(name)

    def of_table(self, name: list[str]) -> list[str]:
        state = self.spark.sessionState()
        catalogs = state.catalogManager()
        parts = [part.lower() for part in name]
        if len(parts) == 1:
            parts = [*catalogs.currentNamespace(), *parts]
        if not catalogs.isCatalogRegistered(parts[0]) or len(name) == 1:
            parts = [catalogs.currentCatalog().name(), *parts]
        if parts[0] != "spark_catalog" or len(parts) != 3:
            return [".".join(parts)]
        table = self.jvm.TableIdentifier(parts[2], self.jvm.Option.apply(parts[1]))
        keys = [".".join(parts[1:])]
        if state.catalog().tableExists(table):
            uri = state.catalog().getTableMetadata(table).storage().locationUri()
            keys += [self.location(self.jvm.Path(found)) for found in items(uri.toList())]
        return keys

    def behind_view(self, name: list[str]) -> list[str]:
        catalog = self.spark.sessionState().catalog()
        if catalog.getRawLocalOrGlobalTempView(self.jvm.PythonUtils.toSeq(name)).isEmpty():
            return []
        view = self.spark.table(".".join(map(quoted_name, name)))
        keys: list[str] = []
        for leaf in items(view.queryExecution().analyzed().collectLeaves()):
            if kind_of(leaf) == "HiveTableRelation":
                keys.append(self.location(self.jvm.Path(leaf.tableMeta().location())))
            elif kind_of(leaf) == "LogicalRelation" and kind_of(leaf.relation()) == "HadoopFsRelation":
                keys += [self.location(path) for path in items(leaf.relation().location().rootPaths())]
        return keys

    def location(self, path: Any) -> str:
        file_system = path.getFileSystem(self.spark.sessionState().newHadoopConf())
        return str(file_system.makeQualified(path).toString())
