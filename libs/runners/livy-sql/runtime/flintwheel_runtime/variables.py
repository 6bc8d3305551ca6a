"""Spark puts empty text for a `${name}` that is not set, and leaves an unknown `${prefix:name}` as it is."""

from __future__ import annotations

import re
from typing import Any

from .jvm import Jvm, StatementError

REFERENCE = re.compile(r"\$\{([^\s}]+)\}")
SETTING_PREFIXES = ("", "hiveconf", "hivevar", "spark", "sparkconf")


def refuse_unset(jvm: Jvm, spark: Any, references: list[str], secret_keys: frozenset[str]) -> None:
    """Also refuses a setting that holds a secret, which would become SQL."""
    if not references or not spark.sessionState().conf().variableSubstituteEnabled():
        return
    waiting, seen = list(references), set(references)
    for reference in waiting:
        prefix, name = reference.split(":", 1) if re.match(r"\w+:.", reference) else ("", reference)
        if prefix in SETTING_PREFIXES and name in secret_keys:
            raise StatementError(
                f"The SQL uses ${{{reference}}}, which holds a secret. In a SQL job, write"
                " {{ secrets.NAME }} in its place."
            )
        value = value_of(jvm, spark, prefix, name)
        if value is None:
            marker = name if prefix in SETTING_PREFIXES and name.isidentifier() else "name"
            raise StatementError(
                f"The SQL uses ${{{reference}}}, which has no value. For a parameter or a var, write"
                f" :{marker}, without quotes. Otherwise SET it first, or for the text itself, write $\\{{"
                " in a string."
            )
        # Spark fills in the variables of a value too.
        inner = set(REFERENCE.findall(value)) - seen
        waiting += sorted(inner)
        seen |= inner


def value_of(jvm: Jvm, spark: Any, prefix: str, name: str) -> str | None:
    value: str | None = None
    if prefix == "env":
        value = jvm.System.getenv(name)
    elif prefix == "system":
        value = jvm.System.getProperty(name)
    elif prefix in SETTING_PREFIXES:
        # A setting that is only at its default counts as unset, since Spark puts empty text for it too.
        value = spark.sessionState().conf().settings().get(name)
    return value
