from datetime import datetime, timedelta, timezone

import pytest

from memfiles.errors import UsageError
from memfiles.notes.dates import read_period

TUESDAY = datetime(2026, 3, 31, 15, 0, tzinfo=timezone(timedelta(hours=2)))


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("2026-03-14", "2026-03-14T00:00:00", "2026-03-14T23:59:59"),
        ("2026-03-14T09:30:00Z", "2026-03-14T09:30:00", "2026-03-14T09:30:00"),
        ("Last Tuesday", "2026-03-23T22:00:00", "2026-03-24T21:59:59"),
        ("monday", "2026-03-29T22:00:00", "2026-03-30T21:59:59"),
        ("next tue", "2026-04-06T22:00:00", "2026-04-07T21:59:59"),
        ("yesterday", "2026-03-29T22:00:00", "2026-03-30T21:59:59"),
        ("2 hours ago", "2026-03-31T11:00:00", "2026-03-31T11:00:00"),
        ("a month ago", "2026-02-27T22:00:00", "2026-02-28T21:59:59"),
        ("in 2 weeks", "2026-04-13T22:00:00", "2026-04-14T21:59:59"),
        ("last week", "2026-03-22T22:00:00", "2026-03-29T21:59:59"),
        ("last year", "2024-12-31T22:00:00", "2025-12-31T21:59:59"),
        ("February 2024", "2024-02-01T00:00:00", "2024-02-29T23:59:59"),
        ("1 May", "2026-05-01T00:00:00", "2026-05-01T23:59:59"),
    ],
)
def test_dates_as_people_type_them(text, first, last):
    assert read_period(text, TUESDAY) == (first + "Z", last + "Z")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("03/04/2026", "2026-03-04 or 2026-04-03"), ("whenever", "last tuesday"), ("2026-13", "not on the calendar")],
)
def test_nothing_is_guessed(text, cause):
    with pytest.raises(UsageError, match=cause):
        read_period(text, TUESDAY)
