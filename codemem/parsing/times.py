"""A time as people type it, as the span that it stands for. Days begin at local midnight."""

import re
from datetime import date, datetime, time, timedelta

_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_SECONDS_IN = {"second": 1, "minute": 60, "hour": 3_600}
_AGO = re.compile(rf"(?:(\d{{1,5}}|an?)[ .]?|(last) )({'|'.join([*_DAYS_IN, *_SECONDS_IN])})s?(?:[ .]ago)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_MONTH = re.compile(r"(\d{4})-(\d\d)")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

Span = tuple[int, int]
"""Its first and last Unix millisecond."""


def span_of(text: str, now: datetime) -> Span | None:
    """None if it is no time. `now` is local."""
    try:
        return _span(" ".join(text.lower().split()), now)
    except (ValueError, OverflowError, OSError):  # Such as the 30th of February.
        return None


def _span(text: str, now: datetime) -> Span | None:
    today = now.date()
    if text in ("today", "yesterday"):
        return _days(today - timedelta(text == "yesterday"))
    if (weekday := text.removeprefix("last ")) in _WEEKDAYS:
        return _days(today - timedelta((today.weekday() - _WEEKDAYS.index(weekday) - 1) % 7 + 1))
    if ago := _AGO.fullmatch(text):
        count, unit = int(ago[1]) if ago[1] and ago[1].isdigit() else 1, ago[3]
        if unit in _DAYS_IN:
            return _days(today - timedelta(count * _DAYS_IN[unit]))
        return _instant(now - timedelta(seconds=count * _SECONDS_IN[unit]))
    if _YEAR.fullmatch(text):
        return _days(date(int(text), 1, 1))[0], _days(date(int(text), 12, 31))[1]
    if month := _MONTH.fullmatch(text):
        first = date(int(month[1]), int(month[2]), 1)
        return _days(first)[0], _days((first + timedelta(31)).replace(day=1))[0] - 1
    if _DAY.fullmatch(text):
        return _days(date.fromisoformat(text))
    if _DAY.match(text) and text[10] in "t ":
        return _instant(datetime.fromisoformat(text.upper()))
    return _instant(now) if text == "now" else None


def _days(day: date) -> Span:
    first, following = (_instant(datetime.combine(each, time()))[0] for each in (day, day + timedelta(1)))
    return first, following - 1


def _instant(moment: datetime) -> Span:
    return round(moment.timestamp() * 1000), round(moment.timestamp() * 1000)
