"""Dates as they are written in notes, and as they are typed in commands, where "last tuesday" also counts.

A date that could mean two days is refused, never guessed.
"""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple

from memfiles.errors import UsageError

MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NAMED_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_STEPS = {"last": -1, "this": 0, "next": 1}
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10}
_SECOND = timedelta(seconds=1)

_CLOCK = (
    r"(?:t|,? (?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)? ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$"
)
_LEADING_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_ORDINAL_ENDING = r"(?<=\d)(?:st|nd|rd|th)\b(?: of)?"
_DISTANCE = r"(?P<ahead>in )?(?P<count>\w+)[ .](?P<unit>second|minute|hour|day|week|month|year)s?(?P<ago>[ .]ago)?"

# A start, and the first moment after the end.
_Span = tuple[datetime, datetime]


class NotADateError(ValueError):
    """A text that doesn't even have the form of a date."""


class NotAPeriodError(UsageError):
    """An argument that doesn't even have the form of a date or a period."""


class Period(NamedTuple):
    """The first and the last second of what was named, as stamps."""

    first: str
    last: str


def stamp(moment: datetime) -> str:
    """Return a time in the form in which it is stored, compared and printed."""
    in_utc = moment.astimezone(UTC)
    return in_utc.replace(microsecond=0, tzinfo=None).isoformat() + "Z"


def stamp_of_seconds(seconds: int) -> str:
    """Return the stamp of a time as git counts it."""
    return stamp(datetime.fromtimestamp(seconds, UTC))


def read_stamp(text: str) -> str:
    """Return a written date or time as a stamp. Raises ValueError with the cause and the fix."""
    moment, _ = _read_moment(text)
    return stamp(moment)


def read_period(text: str, now: datetime) -> Period:
    """Return the period that an argument names. Raises UsageError.

    Words count days in the zone of `now`. A written date is a UTC day, as it is in a note.
    """
    words = " ".join(text.lower().split())
    try:
        span = _distance_from_now(words, now) or _named_span(words, now) or _partial_date(words, now)
        start, end = span or _written_span(text)
        return Period(stamp(start), stamp(end - _SECOND))
    except NotADateError as error:
        raise NotAPeriodError(f'{error}, or as in "last tuesday" or "3 days ago"') from None
    except (ValueError, OverflowError) as error:
        raise UsageError(str(error)) from None


def _read_moment(text: str) -> tuple[datetime, bool]:
    """Return the moment, which is taken as UTC unless it names a zone, and whether it has a time of day."""
    written = " ".join(text.lower().split())
    clock = re.search(_CLOCK, written)
    if clock:
        written = written[: clock.start()]
    year, month, day = _read_day(re.sub(_LEADING_WEEKDAY, "", written), text)
    try:
        moment = datetime(year, month, day, tzinfo=UTC)
        if clock:
            moment = _at_time(moment, clock).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError(f"{text} is not on the calendar; correct the date") from None
    return moment, bool(clock)


def _read_day(written: str, text: str) -> tuple[int, int, int]:
    """Return the year, the month and the day. `text` is the date as it was typed, for messages."""
    if re.fullmatch(r"\d{8}", written):
        return int(written[:4]), int(written[4:6]), int(written[6:])
    parts = re.findall(r"[^\s,./年月日-]+", re.sub(_ORDINAL_ENDING, "", written))
    # Y is a year, M is a month's name, and N is the number of a day or of a month.
    form = "".join(map(_part_type, parts))
    if form == "YNN":
        year, month, day = map(int, parts)
        return year, month, day
    if form == "NNY":
        one, other, year = map(int, parts)
        if one != other and max(one, other) <= 12:
            readings = f"{year}-{one:02}-{other:02} or {year}-{other:02}-{one:02}"
            raise ValueError(f"{text} could mean {readings}; write the one you mean")
        month, day = sorted((one, other))
        return year, month, day
    if sorted(form) == ["M", "N", "Y"]:
        by_type = dict(zip(form, parts, strict=True))
        return int(by_type["Y"]), _name_number(by_type["M"], MONTHS), int(by_type["N"])
    raise NotADateError(f"{text[:40]} is not a date; write it as YYYY-MM-DD")


def _part_type(part: str) -> str:
    if part.isdecimal() and len(part) == 4:
        return "Y"
    if part.isdecimal() and len(part) <= 2:
        return "N"
    if _name_number(part, MONTHS):
        return "M"
    return "?"


def _name_number(word: str, names: Sequence[str]) -> int:
    """Return which name, counting from 1, a word of three letters or more is the start of. 0 is none."""
    for number, name in enumerate(names, 1):
        if len(word) >= 3 and name.startswith(word):
            return number
    return 0


def _at_time(day: datetime, clock: re.Match[str]) -> datetime:
    hour = int(clock["hour"])
    if clock["half"]:
        hour %= 12
    if clock["half"] == "pm":
        hour += 12
    minute = int(clock["minute"])
    second = int(clock["second"] or 0)
    offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    if clock["sign"] == "-":
        offset = -offset
    return day.replace(hour=hour, minute=minute, second=second, tzinfo=timezone(offset))


def _written_span(text: str) -> _Span:
    moment, has_time = _read_moment(text)
    if has_time:
        return moment, moment + _SECOND
    return _whole_day(moment)


def _distance_from_now(words: str, now: datetime) -> _Span | None:
    """Read `3 days ago` or `in an hour`."""
    match = re.fullmatch(_DISTANCE, words)
    if not match or bool(match["ahead"]) == bool(match["ago"]):
        return None
    if match["count"].isdecimal():
        count = int(match["count"])
    elif match["count"] in _COUNTS:
        count = _COUNTS[match["count"]]
    else:
        return None
    if match["ago"]:
        count = -count
    unit = match["unit"]
    if unit == "year":
        return _same_day_in_month(now, 12 * count)
    if unit == "month":
        return _same_day_in_month(now, count)
    moment = now + timedelta(**{f"{unit}s": count})
    if unit in ("day", "week"):
        return _whole_day(moment)
    return moment, moment + _SECOND


def _named_span(words: str, now: datetime) -> _Span | None:
    """Read `now`, `yesterday`, `friday` or `last week`."""
    if words == "now":
        return now, now + _SECOND
    if words in _NAMED_DAYS:
        return _whole_day(now + timedelta(days=_NAMED_DAYS[words]))
    which, _, name = words.rpartition(" ")
    if which and which not in _STEPS:
        return None
    weekday = _name_number(name, _WEEKDAYS)
    if weekday:
        days = _days_to_weekday(which, weekday, now.isoweekday())
        return _whole_day(now + timedelta(days=days))
    if not which:
        return None
    step = _STEPS[which]
    if name == "week":
        monday = _midnight(now) + timedelta(weeks=step, days=-now.weekday())
        return monday, monday + timedelta(weeks=1)
    if name == "month":
        return _whole_month(now, step)
    if name == "year":
        january = _midnight(now).replace(year=now.year + step, month=1, day=1)
        return january, january.replace(year=january.year + 1)
    return None


def _days_to_weekday(which: str, weekday: int, today: int) -> int:
    """Return how many days from today the `last`, `this` or `next` such weekday is. A bare one is the latest."""
    days_since = (today - weekday) % 7
    if which == "this":
        return weekday - today
    if which == "next":
        return 7 - days_since
    if which == "last" and days_since == 0:
        return -7
    return -days_since


def _partial_date(words: str, now: datetime) -> _Span | None:
    """Read a month (`2026-03`, `March 2026`, `March`), or a day of this year (`1 May`)."""
    if re.fullmatch(r"\d{4}-\d\d", words):
        first_day, _ = _read_moment(f"{words}-01")
        return _whole_month(first_day)
    match = re.fullmatch(r"(?P<month>[a-z]+)(?: (?P<year>\d{4}))?", words)
    if match:
        month = _name_number(match["month"], MONTHS)
        year = int(match["year"] or now.year)
        if month:
            return _whole_month(datetime(year, month, 1, tzinfo=UTC))
    match = re.fullmatch(r"\d\d?[a-z]{0,2} ([a-z]+)|([a-z]+) \d\d?[a-z]{0,2}", words)
    if match and _name_number(match[1] or match[2], MONTHS):
        return _written_span(f"{words} {now.year}")
    return None


def _midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)


def _whole_day(moment: datetime) -> _Span:
    start = _midnight(moment)
    return start, start + timedelta(days=1)


def _whole_month(moment: datetime, months_later: int = 0) -> _Span:
    years_later, month = divmod(moment.month - 1 + months_later, 12)
    start = _midnight(moment).replace(year=moment.year + years_later, month=month + 1, day=1)
    in_next_month = start + timedelta(days=32)
    return start, in_next_month.replace(day=1)


def _same_day_in_month(now: datetime, months_later: int) -> _Span:
    """Return today's date in another month, or the last day of a month that is too short."""
    start, end = _whole_month(now, months_later)
    same_day = start + timedelta(days=now.day - 1)
    return _whole_day(min(same_day, end - _SECOND))
