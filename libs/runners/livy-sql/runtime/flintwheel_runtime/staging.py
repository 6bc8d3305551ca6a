"""A hidden folder that takes new files until they are complete, and then trades them for the old ones."""

from __future__ import annotations

import contextlib
import hashlib
import uuid
from collections.abc import Iterator
from typing import Any

from .jvm import Jvm, StatementError, describe

# The job kit's folders, which lie in a table's own.
BATCH_STAGING = ".flintwheel-write-"


class Staging:
    """Paths are qualified, and all on one file system."""

    def __init__(self, jvm: Jvm, file_system: Any, parent: str, target: str) -> None:
        self.path = jvm.Path
        self.file_system = file_system
        self.target = target
        # One name for each target, so that what a lost driver left goes with the next success.
        digest = hashlib.sha256(target.encode()).hexdigest()[:16]
        self.shared = f"{parent.rstrip('/')}/.flintwheel-overwrite-{digest}"
        self.own = f"{self.shared}/{uuid.uuid4()}"
        self.new = f"{self.own}/new"
        self.old = f"{self.own}/old"

    @contextlib.contextmanager
    def filling(self) -> Iterator[None]:
        """For the code that writes to `new`. If it fails, nothing is left."""
        self.file_system.mkdirs(self.path(self.old))
        try:
            yield
            if not self.exists(self.old):
                raise StatementError(
                    f"Another writer has removed {self.own}, so nothing was replaced. Run it again."
                )
        except Exception:
            with contextlib.suppress(Exception):
                self.delete(self.own)
                self.file_system.delete(self.path(self.shared), False)
            raise

    def swap(self, outgoing: list[str], incoming: dict[str, str]) -> None:
        """Sets the outgoing folders aside, and moves each incoming one from `new` to its place."""
        outgoing, incoming = self.around_running_writes(outgoing, incoming)
        done: list[tuple[str, str]] = []
        moves = [(folder, f"{self.old}/{index}") for index, folder in enumerate(sorted(set(outgoing)))]
        try:
            for source, place in [*moves, *sorted(incoming.items(), key=lambda move: move[1])]:
                if source in incoming or self.exists(source):
                    self.move(source, place)
                    done.append((source, place))
        except Exception as error:
            with contextlib.suppress(Exception):
                for source, place in reversed(done):
                    self.move(place, source)
            # Kept, since a rename on an object store may have failed halfway.
            raise StatementError(
                f"The new files could not take the place of the old: {describe(error)}\n"
                f"Run it again. Any old files that are not back in their place are in {self.old}."
            ) from error

    def around_running_writes(
        self, outgoing: list[str], incoming: dict[str, str]
    ) -> tuple[list[str], dict[str, str]]:
        """A target in which a batch job is staging its files stays, and what else it holds is swapped."""
        names = self.names_in(self.target) if self.exists(self.target) else []
        others = [name for name in names if not name.startswith(BATCH_STAGING)]
        if others == names:
            return outgoing, incoming
        outgoing = [folder for folder in outgoing if folder != self.target]
        outgoing += [f"{self.target}/{name}" for name in others]
        if incoming.get(self.new) == self.target:
            incoming = {f"{self.new}/{name}": f"{self.target}/{name}" for name in self.names_in(self.new)}
        return outgoing, incoming

    def names_in(self, folder: str) -> list[str]:
        return [status.getPath().getName() for status in self.file_system.listStatus(self.path(folder))]

    def remove(self) -> None:
        # The write has succeeded, and the next one removes what this cannot.
        with contextlib.suppress(Exception):
            self.delete(self.shared)

    def folders(self, depth: int) -> list[str]:
        """Those that lie so deep in `new`, as `/a=1/b=2`."""
        found = [""]
        for _ in range(depth):
            found = [
                f"{folder}/{status.getPath().getName()}"
                for folder in found
                for status in self.file_system.listStatus(self.path(self.new + folder))
                if status.isDirectory() and "=" in status.getPath().getName()
            ]
        return found

    def move(self, source: str, place: str) -> None:
        # Onto a folder that exists, a rename would move into it.
        if self.exists(place):
            raise StatementError(f"{place} is in the way.")
        self.file_system.mkdirs(self.path(place).getParent())
        if not self.file_system.rename(self.path(source), self.path(place)):
            raise StatementError(f"{source} could not be renamed.")

    def exists(self, path: str) -> bool:
        return bool(self.file_system.exists(self.path(path)))

    def delete(self, path: str) -> None:
        self.file_system.delete(self.path(path), True)
