"""Dates as they are written in notes. A date that could mean two days is refused, never guessed."""

import re
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple

from memfiles.errors import UsageError

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)

_CLOCK = (
    r"(?:t|,? (?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)? ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$"
)
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "


class NotADateError(ValueError):
    """A text that doesn't even have the form of a date."""


class NotAPeriodError(UsageError):
    """The same, for what was typed in a command."""


def stamp(moment: datetime) -> str:
    """The form in which times are stored, compared and printed."""
    return moment.astimezone(UTC).replace(microsecond=0, tzinfo=None).isoformat() + "Z"


def stamp_of_seconds(seconds: int) -> str:
    """Return the stamp of a time as git counts it."""
    return stamp(datetime.fromtimestamp(seconds, UTC))


def read_stamp(text: str) -> str:
    """A written date or time as a stamp. Raises ValueError with the cause and the fix."""
    return stamp(read_moment(text)[0])


def read_moment(text: str) -> tuple[datetime, bool]:
    """The moment, in UTC unless it names a zone, and whether it has a time of day."""
    written = " ".join(text.lower().split())
    clock = re.search(_CLOCK, written)
    numbers = _day(re.sub(_WEEKDAY, "", written[: clock.start()] if clock else written), text)
    try:
        moment = datetime(*numbers, tzinfo=UTC)
        return (_at(moment, clock).astimezone(UTC), True) if clock else (moment, False)
    except (ValueError, OverflowError):
        raise ValueError(f"{text} is not on the calendar; correct the date") from None


def month_number(word: str) -> int | None:
    return next((number for number, name in enumerate(MONTHS, 1) if len(word) > 2 and name.startswith(word)), None)


def _day(written: str, text: str) -> tuple[int, int, int]:
    if compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", written):
        return int(compact[1]), int(compact[2]), int(compact[3])
    parts = re.findall(r"[^\s,./年月日-]+", re.sub(r"(?<=\d)(?:st|nd|rd|th)\b(?: of)?", "", written))
    numbers = [part for part in parts if part.isdecimal() and len(part) <= 4]
    years = [int(part) for part in numbers if len(part) == 4]
    rest = [int(part) for part in numbers if len(part) <= 2]
    months = [month for part in parts if (month := month_number(part))]
    if len(parts) == 3 and len(years) == 1:
        if len(months) == len(rest) == 1:
            return years[0], months[0], rest[0]
        if len(rest) == 2 and len(parts[0]) == 4:
            return years[0], rest[0], rest[1]
        if len(rest) == 2 and len(parts[2]) == 4:
            return years[0], *_month_and_day(years[0], rest[0], rest[1], text)
    raise NotADateError(f"{text[:40]} is not a date; write it as YYYY-MM-DD")


def _month_and_day(year: int, first: int, second: int, text: str) -> tuple[int, int]:
    if first != second and max(first, second) <= 12:
        readings = f"{year}-{first:02}-{second:02} or {year}-{second:02}-{first:02}"
        raise ValueError(f"{text} could mean {readings}; write the one you mean")
    return min(first, second), max(first, second)


def _at(day: datetime, clock: re.Match[str]) -> datetime:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "pm" else 0)
    offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    zone = timezone(-offset if clock["sign"] == "-" else offset)
    return day.replace(hour=hour, minute=int(clock["minute"]), second=int(clock["second"] or 0), tzinfo=zone)


# Dates as people type them in a command: everything a note may hold, and words such as "last tuesday".


_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NAMED_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_STEPS = {"last": -1, "this": 0, "next": 1}
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10}
_SECOND = timedelta(seconds=1)

_Span = tuple[datetime, datetime]


class Period(NamedTuple):
    """The first and the last second of what was named, as stamps."""

    first: str
    last: str


def read_period(text: str, now: datetime) -> Period:
    """Words count days in the zone of `now`. A written date is a UTC day, as it is in a note."""
    words = " ".join(text.lower().split())
    try:
        start, end = _distance(words, now) or _named(words, now) or _partial(words, now) or _written(text)
        return Period(stamp(start), stamp(end - _SECOND))
    except NotADateError as error:
        raise NotAPeriodError(f'{error}, or as in "last tuesday" or "3 days ago"') from None
    except (ValueError, OverflowError) as error:
        raise UsageError(str(error)) from None


def _written(text: str) -> _Span:
    moment, timed = read_moment(text)
    return (moment, moment + _SECOND) if timed else _whole_day(moment)


def _distance(words: str, now: datetime) -> _Span | None:
    match = re.fullmatch(r"(in )?(\w+)[ .](second|minute|hour|day|week|month|year)s?([ .]ago)?", words)
    if not match or bool(match[1]) == bool(match[4]):
        return None
    count = int(match[2]) if match[2].isdecimal() else _COUNTS.get(match[2])
    if count is None:
        return None
    count, unit = count if match[1] else -count, match[3]
    if unit in ("month", "year"):
        start, end = _month(now, count * (12 if unit == "year" else 1))
        return _whole_day(min(start + timedelta(days=now.day - 1), end - _SECOND))
    moment = now + timedelta(**{f"{unit}s": count})
    return _whole_day(moment) if unit in ("day", "week") else (moment, moment + _SECOND)


def _named(words: str, now: datetime) -> _Span | None:
    if words == "now":
        return now, now + _SECOND
    if words in _NAMED_DAYS:
        return _whole_day(now + timedelta(days=_NAMED_DAYS[words]))
    which, _, name = words.rpartition(" ")
    if which and which not in _STEPS:
        return None
    step = _STEPS.get(which, 0)
    monday = _whole_day(now)[0] - timedelta(days=now.weekday())
    if which and name == "week":
        return monday + timedelta(weeks=step), monday + timedelta(weeks=step + 1)
    if which and name == "month":
        return _month(now, step)
    if which and name == "year":
        january = _month(now, 1 - now.month + 12 * step)[0]
        return january, january.replace(year=january.year + 1)
    weekday = next((at for at, day in enumerate(_WEEKDAYS) if len(name) > 2 and day.startswith(name)), None)
    if weekday is None:
        return None
    back = (now.weekday() - weekday) % 7
    days = {"": -back, "last": -(back or 7), "next": 7 - back, "this": weekday - now.weekday()}[which]
    return _whole_day(now + timedelta(days=days))


def _partial(words: str, now: datetime) -> _Span | None:
    """A month (`2026-03`, `March 2026`, `March`), or a day of this year (`1 May`)."""
    if re.fullmatch(r"\d{4}-\d\d", words):
        return _month(read_moment(f"{words}-01")[0], 0)
    if (match := re.fullmatch(r"([a-z]+)(?: (\d{4}))?", words)) and (month := month_number(match[1])):
        return _month(datetime(int(match[2] or now.year), month, 1, tzinfo=UTC), 0)
    match = re.fullmatch(r"\d\d?[a-z]{0,2} ([a-z]+)|([a-z]+) \d\d?[a-z]{0,2}", words)
    if match and month_number(match[1] or match[2]):
        return _written(f"{words} {now.year}")
    return None


def _whole_day(moment: datetime) -> _Span:
    start = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    return start, start + timedelta(days=1)


def _month(moment: datetime, step: int) -> _Span:
    year, month = divmod(moment.year * 12 + moment.month - 1 + step, 12)
    start = _whole_day(moment)[0].replace(year=year, month=month + 1, day=1)
    return start, (start + timedelta(days=32)).replace(day=1)
