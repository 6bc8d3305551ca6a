"""Text that holds a date in another form than Spark's, and what to tell its owner."""

from __future__ import annotations

import contextlib
from datetime import datetime

from .jvm import StatementError

# Patterns for both Python and Java. Text with fewer than four digits, such as 'n/a', is no date in any form.
HAS_DIGITS = r"(\D*\d){4}"
UNREAD_AS_DATE = r"^(?!\s*\d{4}(-\d\d?(-\d\d?([ T].*)?)?)?\s*$)" + HAS_DIGITS
TIME_OF_DAY = r"[ T]\d\d?(:\d\d?(:\d\d?(\.\d*)?\s*([+-][\d:]+|Z|[A-Z]{2}[\w/+:-]+)?)?)?"
UNREAD_AS_TIMESTAMP = rf"^(?!\s*\d{{4}}(-\d\d?(-\d\d?({TIME_OF_DAY})?)?)?\s*$)" + HAS_DIGITS
# IN and the set operations turn the date into text instead, so there only one spelling matches.
UNLIKE_PRINTED_DATE = r"^(?!\d{4}-\d\d-\d\d$)" + HAS_DIGITS
UNLIKE_PRINTED_TIMESTAMP = r"^(?!\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d*[1-9])?$)" + HAS_DIGITS
# A month parameter, or a date in quotes, is text. Spark compares it with other text as it stands.
ISO_TEXT = r"\d{4}-\d\d(-\d\d)?"
COMPACT_TEXT = r"^(19|20)\d\d/?(0[1-9]|1[0-2])(/?[0-3]\d)?$"

FORMS = (
    *("%Y%m", "%Y%m%d", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%Y%m%d_%H", "%Y%m%dT%H%M%S"),
    *(
        "%Y/%m",
        "%Y/%m/%d",
        "%Y/%m/%d/%H",
        "%Y_%m_%d",
        "%Y.%m.%d",
        "%d.%m.%Y",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d-%m-%Y",
    ),
    *("%Y-%m-%d", "%Y-%m-%d-%H", "%Y-%m-%dT%H", "%Y-%m-%dT%H:%MZ", "%Y-%m-%dT%H:%M:%SZ"),
)


def mismatch(column: str | None, text: str, type_name: str, can_convert: bool = True) -> StatementError:
    """`column` holds `text`, and is compared with that type. Without it, the text is a constant."""
    shown, cast = f"'{text[:40]}'", "to_date" if type_name == "date" else "to_timestamp"
    if column is None:
        return StatementError(
            f"The text {shown} is compared with a {type_name}, and would match nothing. Use the parameter"
            f" itself, as in :date, or convert the text with {cast}(text, format)."
        )
    return StatementError(
        f"{column} holds text such as {shown}, which no {type_name} matches. "
        + use_a_var(form_of(text), type_name)
        + (f" Or convert it with {cast}({column}, format)." if can_convert else "")
    )


def use_a_var(form: str = "%Y%m%d", type_name: str = "date") -> str:
    var, parameter = ("slot", "hour") if "%H" in form else ("day", "date")
    if type_name == "month":
        var, parameter = "period", "month"
    return f"Declare the var {var}: \"{{{{ {parameter} | date: '{form}' }}}}\", and write :{var}."


def form_of(text: str) -> str:
    for form in FORMS:
        with contextlib.suppress(ValueError):
            if datetime.strptime(text, form).strftime(form) == text:
                return form
    return "%Y%m%d"
