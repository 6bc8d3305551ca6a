"""Runs an overwrite so that the old rows stay until the new ones are complete.

Spark deletes a table, a named partition or a directory before it computes what is to replace it. Here its
own analyzed command is pointed at a staging folder instead, so casts, buckets, options and refusals stay
Spark's. Dynamic overwrites, and those that go through a Hive SerDe, are staged by Spark already.
"""

from __future__ import annotations

from typing import Any

from .jvm import Jvm, StatementError, items, kind_of
from .staging import Staging
from .work import Work


class Overwrites:
    def __init__(self, jvm: Jvm, spark: Any, work: Work) -> None:
        self.jvm = jvm
        self.spark = spark
        self.work = work

    def perform(self, plan: Any) -> Any:
        """Takes any analyzed write."""
        kind = kind_of(plan)
        if kind == "InsertIntoHadoopFsRelationCommand" and deletes_first(plan):
            self.overwrite_files(plan)
        elif kind == "InsertIntoDataSourceDirCommand" and plan.overwrite():
            self.overwrite_directory(plan)
        elif kind == "InsertIntoDataSourceCommand" and plan.overwrite():
            self.overwrite_other_store(plan)
        else:
            return self.execute(plan)
        return self.spark.emptyDataFrame()

    def execute(self, plan: Any) -> Any:
        return self.jvm.Dataset.ofRows(self.spark, plan)

    def overwrite_other_store(self, command: Any) -> None:
        """JDBC and its like have no folder to stage in, so the rows wait on the executors."""
        computed = self.execute(command.query()).localCheckpoint().logicalPlan()
        try:
            self.work.raise_if_cancelled()
            self.execute(command.copy(command.logicalRelation(), computed, True))
        finally:
            computed.rdd().unpersist(False)

    def overwrite_directory(self, command: Any) -> None:
        storage = command.storage()
        path = self.jvm.Path(storage.locationUri().get())
        file_system = self.file_system_of(path, storage.properties())
        target = str(file_system.makeQualified(path).toString())
        staging = Staging(self.jvm, file_system, self.parent_of(target), target)
        staged = storage.copy(
            self.jvm.Option.apply(self.jvm.Path(staging.new).toUri()),
            storage.inputFormat(),
            storage.outputFormat(),
            storage.serde(),
            storage.compressed(),
            storage.properties(),
        )
        self.fill(staging, command.copy(staged, command.provider(), command.query(), True))
        staging.swap([target], {staging.new: target})
        staging.remove()
        self.spark.sharedState().cacheManager().recacheByPath(self.spark, path, file_system)

    def overwrite_files(self, command: Any) -> None:
        file_system = self.file_system_of(command.outputPath(), command.options())
        layout = Layout(self.jvm, self.spark, command, file_system)
        if command.ifPartitionNotExists() and layout.registered:
            self.execute(command)
            return
        target = layout.place_of(layout.prefix)
        is_in_root = layout.prefix and f"{target}/".startswith(f"{layout.root}{layout.prefix}/")
        parent = layout.root if is_in_root else self.parent_of(target)
        staging = Staging(self.jvm, file_system, parent, target)
        self.fill(staging, self.pointed_at(command, staging.new))

        written = staging.folders(layout.depth)
        if not written and layout.named is not None:
            # No rows for a partition that is named in full: it is there afterwards, and empty.
            written = [layout.named]
        incoming = {staging.new + folder: layout.place_of(folder) for folder in written}
        for source in incoming:
            file_system.mkdirs(self.jvm.Path(source))
        old_places = [place for _spec, place in layout.registered.values()]
        staging.swap([layout.root + layout.prefix, *old_places, *incoming.values()], incoming)
        file_system.mkdirs(command.outputPath())
        if layout.depth and staging.exists(f"{staging.new}/_SUCCESS"):
            file_system.create(self.jvm.Path(f"{layout.root}/_SUCCESS"), True).close()
        layout.register(written)
        staging.remove()

        for index in items(command.fileIndex().toList()):
            index.refresh()
        self.spark.sharedState().cacheManager().recacheByPath(self.spark, command.outputPath(), file_system)
        for table in items(command.catalogTable().toList()):
            self.jvm.CommandUtils.updateTableStats(self.spark, table)

    def pointed_at(self, command: Any, folder: str) -> Any:
        """The same write, to a folder that the catalog knows nothing of."""
        nothing = self.jvm.Option.empty()
        return command.copy(
            self.jvm.Path(folder),
            command.staticPartitions(),
            False,
            command.partitionColumns(),
            command.bucketSpec(),
            command.fileFormat(),
            command.options(),
            command.query(),
            command.mode(),
            nothing,
            nothing,
            command.outputColumnNames(),
        )

    def fill(self, staging: Staging, command: Any) -> None:
        with staging.filling():
            self.execute(command)
            self.work.raise_if_cancelled()

    def file_system_of(self, path: Any, options: Any) -> Any:
        return path.getFileSystem(self.spark.sessionState().newHadoopConfWithOptions(options))

    def parent_of(self, folder: str) -> str:
        parent = self.jvm.Path(folder).getParent()
        if parent is None:
            raise StatementError(f"{folder} is the root of its file system. Overwrite a folder in it.")
        return str(parent.toString())


def deletes_first(command: Any) -> bool:
    return command.mode().name() == "Overwrite" and not command.dynamicPartitionOverwrite()


class Layout:
    """The partitions that an overwrite covers. Each is known by its usual folder, such as `/a=1/b=2`."""

    def __init__(self, jvm: Jvm, spark: Any, command: Any, file_system: Any) -> None:
        self.jvm = jvm
        self.spark = spark
        self.root = str(file_system.makeQualified(command.outputPath()).toString())
        columns, static = command.partitionColumns(), command.staticPartitions()
        self.depth: int = columns.size()
        self.prefix = "".join(
            "/" + jvm.ExternalCatalogUtils.getPartitionPathString(name, static.apply(name))
            for name in (column.name() for column in items(columns))
            if static.contains(name)
        )
        is_named = 0 < self.depth == static.size()
        self.named = "/" + jvm.PartitioningUtils.getPathFragment(static, columns) if is_named else None
        self.table = self.tracking_table(command)
        # Each one's spec, and where it really is.
        self.registered: dict[str, tuple[Any, str]] = {}
        if self.table is None:
            return
        catalog = spark.sessionState().catalog()
        for partition in items(catalog.listPartitions(self.table.identifier(), jvm.Option.apply(static))):
            folder = jvm.PartitioningUtils.getPathFragment(partition.spec(), self.table.partitionSchema())
            place = file_system.makeQualified(jvm.Path(partition.location())).toString()
            self.registered[f"/{folder}"] = (partition.spec(), place)

    def tracking_table(self, command: Any) -> Any:
        """The table, if the catalog keeps its partitions."""
        if not self.depth or not self.spark.sessionState().conf().manageFilesourcePartitions():
            return None
        tables = items(command.catalogTable().toList())
        return next((table for table in tables if table.tracksPartitionsInCatalog()), None)

    def place_of(self, folder: str) -> str:
        return self.registered[folder][1] if folder in self.registered else self.root + folder

    def register(self, written: list[str]) -> None:
        """Adds the partitions that are new, and drops those that got no rows."""
        if self.table is None:
            return
        jvm, name, kept = self.jvm, self.table.identifier(), set(written)
        added = [
            jvm.Tuple2(jvm.PartitioningUtils.parsePathFragment(folder[1:]), jvm.Option.empty())
            for folder in written
            if folder not in self.registered
        ]
        dropped = [spec for folder, (spec, _place) in self.registered.items() if folder not in kept]
        if added:
            jvm.AddPartitions(name, jvm.PythonUtils.toSeq(added), True).run(self.spark)
        if dropped:
            # If they exist, without purging, and leaving the files, which are gone already.
            jvm.DropPartitions(name, jvm.PythonUtils.toSeq(dropped), True, False, True).run(self.spark)
