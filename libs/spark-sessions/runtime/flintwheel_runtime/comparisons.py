"""Finds the comparisons of an analyzed plan for which Spark has, unasked, converted text or a date."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from . import date_forms
from .jvm import Jvm, items

COMPARISONS = ("EqualTo", "EqualNullSafe", "LessThan", "LessThanOrEqual", "GreaterThan", "GreaterThanOrEqual")
WHOLE_NUMBERS = ("byte", "short", "integer", "long")
# Spark cuts '1.5' to 1, and makes NULL of '2026-12-30'.
UNREAD_AS_WHOLE_NUMBER = r"^\s*[+-]?\d*\.\d*[1-9]\d*\s*$|^\s*\d{4}-\d\d"


class Conversion(NamedTuple):
    """`text` is compared with a value of the type, which goes wrong if it matches `misread`."""

    text: Any
    type_name: str
    misread: str


class Comparisons:
    def __init__(self, jvm: Jvm) -> None:
        self.jvm = jvm
        self.cast_pattern = jvm.tree_pattern("CAST")
        self.written_cast = jvm.Cast.USER_SPECIFIED_CAST()

    def within(self, expression: Any) -> Iterator[Conversion]:
        """Leaves out those inside its subqueries."""
        waiting = [expression]
        while waiting:
            node = waiting.pop()
            if not node.containsPattern(self.cast_pattern):
                continue
            kind, children = node.nodeName(), items(node.children())
            if kind in COMPARISONS:
                yield from self.of_comparison(children)
            elif kind == "In":
                yield from self.as_text(children[:1], children[1:])
            elif kind == "InSubquery":
                for value, column in zip(children, self.columns_of(node.query().plan())):
                    yield from self.as_text([value], [column])
            waiting += children

    def of_set_operation(self, plan: Any) -> Iterator[Conversion]:
        for left, right in zip(self.columns_of(plan.left()), self.columns_of(plan.right())):
            yield from self.as_text([left], [right])

    def of_comparison(self, sides: list[Any]) -> Iterator[Conversion]:
        for side in sides:
            source, target = self.implicit_cast(side)
            if source != "string":
                continue
            if target == "date":
                yield Conversion(side.child(), target, date_forms.UNREAD_AS_DATE)
            elif target.startswith("timestamp"):
                yield Conversion(side.child(), "timestamp", date_forms.UNREAD_AS_TIMESTAMP)
            elif target in WHOLE_NUMBERS and side.foldable():
                yield Conversion(side.child(), "whole number", UNREAD_AS_WHOLE_NUMBER)

    def as_text(self, lefts: list[Any], rights: list[Any]) -> Iterator[Conversion]:
        """For sides that Spark compares as text, if any is text."""
        if lefts[0].dataType().typeName() != "string":
            return
        sides = [[(member, self.implicit_cast(member)[0]) for member in side] for side in (lefts, rights)]
        for side, other in (sides, reversed(sides)):
            printed = {source for _member, source in other}
            for member, source in side:
                if source.startswith(("date", "timestamp")):
                    continue
                text = member.child() if source == "string" else member
                if "date" in printed:
                    yield Conversion(text, "date", date_forms.UNLIKE_PRINTED_DATE)
                elif printed & {"timestamp", "timestamp_ntz"}:
                    yield Conversion(text, "timestamp", date_forms.UNLIKE_PRINTED_TIMESTAMP)

    def implicit_cast(self, expression: Any) -> tuple[str, str]:
        """The types that it converts from and to. Both are empty unless it is a cast that Spark has added."""
        if expression.nodeName() != "Cast" or expression.getTagValue(self.written_cast).isDefined():
            return "", ""
        return expression.child().dataType().typeName(), expression.dataType().typeName()

    def columns_of(self, plan: Any) -> list[Any]:
        """Its output, with the casts that Spark has put on top of it."""
        if plan.nodeName() != "Project":
            return items(plan.output())
        return [
            column.child()
            if column.nodeName() == "Alias" and self.implicit_cast(column.child())[0]
            else column.toAttribute()
            for column in items(plan.projectList())
        ]
