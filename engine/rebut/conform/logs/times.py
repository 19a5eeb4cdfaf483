"""Logged times, as nanoseconds."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from functools import cached_property
from typing import Any

from rebut.conform.logs.source import Malformed
from rebut.model.spelling import MILLISECONDS

MILLISECOND, SECOND = 10**6, 10**9
UNIX_TIMES_FROM = 10**9 * SECOND  # September 2001: no trace has run for so long

_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
_ZONED_EPOCH = _EPOCH.replace(tzinfo=UTC)
_AMOUNT = re.compile(r"(-?[0-9]{1,25}(?:\.[0-9]{1,25})?) ?(ms|s|m|h|d)?")
_CLOCK = r"(?:[ ,T]+(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([AP]M)? ?(Z|UTC|[+-]\d\d:?\d\d)?)?"
_DATE = re.compile(r"(\d{4}|\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d?)" + _CLOCK, re.IGNORECASE)


def duration(text: str) -> int | None:
    """A number of seconds, or a number and a unit."""
    amount = _AMOUNT.fullmatch(text)
    return round(Fraction(amount[1]) * MILLISECONDS[amount[2] or "s"] * MILLISECOND) if amount else None


class Clock:
    """Reads the times of one log. `everything` gives them all, to tell the days from the months."""

    def __init__(self, pattern: str = "", everything: Callable[[], Iterable[Any]] = tuple) -> None:
        self._pattern, self._everything = pattern, everything

    def read(self, value: Any) -> int:
        """A number is in seconds, unless it is so large that it must be a Unix time in a finer unit."""
        if type(value) is int:
            return _rescaled(value * SECOND)
        text = str(value).strip()
        try:
            if self._pattern:
                return _since_epoch(datetime.strptime(text, self._pattern))
            if text[4:5] == "-":
                with suppress(ValueError):
                    return _since_epoch(datetime.fromisoformat(text))
            if type(value) is float:
                return _rescaled(round(value * 10**6) * 1000)
            if (amount := duration(text)) is not None:
                return _rescaled(amount) if text[-1].isdigit() else amount
            return _since_epoch(self._local(text))
        except (ValueError, OverflowError):
            fix = "Use ISO 8601 or a number of seconds, or give `time_format` in a `mapping`."
            raise Malformed(f"`{text[:40]}` is not a time that Rebut can read.", fix) from None

    def _local(self, text: str) -> datetime:
        """A date as a spreadsheet writes it."""
        if not (parts := _DATE.fullmatch(text)):
            raise ValueError(text)
        first, separator, second, third, hour, minute, seconds, fraction, half, zone = parts.groups("")
        if len(first) == 4:
            year, month, day = first, second, third
        else:
            day_first = separator == "." or self._day_first
            if day_first is None:
                fix = 'Give `time_format = "%d/%m/%Y %H:%M"`, or the like, in a `mapping`.'
                raise Malformed(f"`{text}` could have its day or its month first.", fix)
            year, month, day = (third, second, first) if day_first else (third, first, second)
        hours = int(hour or 0) % 12 + 12 * (half.upper() == "PM") if half else int(hour or 0)
        clock = (
            f"{hours:02}:{minute or '00'}:{seconds or '00'}.{fraction or 0}{'Z' if zone.isalpha() else zone}"
        )
        return datetime.fromisoformat(f"{year.rjust(3, '0').rjust(4, '2')}-{month:0>2}-{day:0>2}T{clock}")

    @cached_property
    def _day_first(self) -> bool | None:
        """Either will do where all the dates are one."""
        dates = set()
        for parts in filter(None, (_DATE.fullmatch(str(value).strip()) for value in self._everything())):
            if len(parts[1]) < 4 and max(int(parts[1]), int(parts[3])) > 12:
                return int(parts[1]) > 12
            dates.add(parts.group(1, 3, 4))
        return True if len(dates) == 1 else None


def _since_epoch(moment: datetime) -> int:
    return (moment - (_ZONED_EPOCH if moment.tzinfo else _EPOCH)) // _MICROSECOND * 1000


def _rescaled(nanoseconds: int) -> int:
    while nanoseconds >= 100 * UNIX_TIMES_FROM:
        nanoseconds //= 1000
    return nanoseconds
