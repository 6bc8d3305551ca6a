"""Iceberg and Delta commit by themselves, and refuse a write that another has overtaken."""

from __future__ import annotations

import re

from .jvm import causes_of

CONFLICT = re.compile(
    r"org\.apache\.iceberg\.exceptions\.(CommitFailedException|ValidationException: "
    r"(Found (new )?conflicting|Missing required files to delete|Cannot commit, (missing|found new)))"
    r"|io\.delta\.exceptions\.(Concurrent\w+|MetadataChanged|ProtocolChanged)Exception"
)


def is_commit_conflict(error: BaseException) -> bool:
    """Such a write has changed nothing, so it can be computed again."""
    return any(CONFLICT.match(cause.toString()) for cause in causes_of(error))
