"""Outlook's events and series, after Graph's reference for event and patternedRecurrence."""

from __future__ import annotations

import re
import secrets
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, timezone
from itertools import count
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from .graph import error

Fields = dict[str, Any]

DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
INDEXES = {"first": 0, "second": 1, "third": 2, "fourth": 3, "last": -1}
WINDOWS_ZONES = {
    "W. Europe Standard Time": "Europe/Berlin",
    "Pacific Standard Time": "America/Los_Angeles",
}
CUSTOM_ZONE = "tzone://Microsoft/Custom"  # Only desktop Outlook makes one. Here it is Berlin's.
NEEDED = {
    "daily": set(),
    "weekly": {"daysOfWeek", "firstDayOfWeek"},
    "absoluteMonthly": {"dayOfMonth"},
    "relativeMonthly": {"daysOfWeek"},
    "absoluteYearly": {"dayOfMonth", "month"},
    "relativeYearly": {"daysOfWeek", "month"},
    "noEnd": {"startDate"},
    "endDate": {"startDate", "endDate"},
    "numbered": {"startDate", "numberOfOccurrences"},
}
DEFAULTS: Fields = {
    "subject": "",
    "body": {"contentType": "html", "content": ""},
    "location": {"displayName": ""},
    "attendees": [],
    "isAllDay": False,
    "isOnlineMeeting": False,
    "onlineMeeting": None,
    "isReminderOn": False,
    "reminderMinutesBeforeStart": 15,
    "recurrence": None,
    "sensitivity": "normal",
    "showAs": "busy",
}
WRITABLE = {*DEFAULTS, "start", "end"}


def require(holds: Any, message: str, code: str = "ErrorInvalidRequest") -> None:
    if not holds:
        raise error(400, code, message)


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(WINDOWS_ZONES.get(name, name))
    except (ZoneInfoNotFoundError, ValueError):
        raise error(400, "TimeZoneNotSupportedException", "No such time zone.") from None


def moment(when: Fields) -> datetime:
    name = "Europe/Berlin" if when["timeZone"] == CUSTOM_ZONE else when["timeZone"]
    return datetime.fromisoformat(when["dateTime"]).replace(tzinfo=zone_named(name))


def period(pattern: Fields, first: date, number: int) -> list[date]:
    """The dates in the day, week, month or year that is so many intervals after the first."""
    steps, kind = number * pattern["interval"], pattern["type"]
    if kind == "daily":
        return [first + timedelta(steps)]
    if kind == "weekly":
        begin = first - timedelta((first.weekday() - DAYS.index(pattern["firstDayOfWeek"])) % 7)
        week = (begin + timedelta(7 * steps + day) for day in range(7))
        return [day for day in week if DAYS[day.weekday()] in pattern["daysOfWeek"]]
    year, month = divmod(first.year * 12 + first.month - 1 + steps, 12)
    if kind.endswith("Yearly"):
        year, month = first.year + steps, pattern["month"] - 1
    days = [date(year, month + 1, day + 1) for day in range(monthrange(year, month + 1)[1])]
    if kind.startswith("absolute"):
        return days[: pattern["dayOfMonth"]][-1:]
    fitting = [day for day in days if DAYS[day.weekday()] in pattern["daysOfWeek"]]
    return [fitting[INDEXES[pattern.get("index", "first")]]]


def check(fields: Fields) -> None:
    require("start" in fields and "end" in fields, "An event needs a start and an end.")
    start, end = moment(fields["start"]), moment(fields["end"])
    require(start <= end, "The end is before the start.")
    if fields["isAllDay"]:
        midnights = start.time() == end.time() == datetime.min.time()
        require(midnights and start < end and start.tzinfo == end.tzinfo, "Use two midnights.")
    for guest in fields["attendees"]:
        require(guest["type"] in ("required", "optional", "resource"), "No such attendee type.")
    if recurrence := fields["recurrence"]:
        for part in (recurrence["pattern"], recurrence["range"]):
            require(part["type"] in NEEDED and NEEDED[part["type"]] <= set(part), "Incomplete.")
        require(recurrence["pattern"]["interval"] > 0, "The interval must be positive.")
        require(recurrence["range"]["startDate"] == str(start.date()), "Not the start's date.")


def new_etag() -> Fields:
    return {"@odata.etag": f'W/"{secrets.token_urlsafe(8)}"'}


@dataclass
class Event:
    """A single event or a series. An occurrence goes by its original date."""

    calendar: str
    fields: Fields
    id: str = field(default_factory=lambda: f"AAk/{secrets.token_urlsafe()}=")
    exceptions: dict[str, Fields] = field(default_factory=dict)  # What each has of its own.
    cancelled: list[str] = field(default_factory=list)

    def dates(self, last: date) -> Iterator[str]:
        pattern, limits = (self.fields["recurrence"][key] for key in ("pattern", "range"))
        first, left = date.fromisoformat(limits["startDate"]), -1
        if limits["type"] == "numbered":
            left = limits["numberOfOccurrences"]
        if limits["type"] == "endDate":
            last = min(last, date.fromisoformat(limits["endDate"]))
        for day in (day for number in count() for day in period(pattern, first, number)):
            if day > last or left == 0:
                return
            if day >= first:
                left -= 1
                if str(day) not in self.cancelled:
                    yield str(day)

    def whole(self, day: str = "") -> Fields:
        """The event, or its occurrence of that day."""
        if not day:
            kind = "seriesMaster" if self.fields["recurrence"] else "singleInstance"
            return {**self.fields, "id": self.id, "type": kind}
        shift = date.fromisoformat(day) - moment(self.fields["start"]).date()
        times = {
            key: {**self.fields[key], "dateTime": f"{moment(self.fields[key]) + shift:%FT%T}"}
            for key in ("start", "end")
        }
        return {
            **self.fields,
            **times,
            "id": f"{self.id}~{day}",
            "type": "exception" if day in self.exceptions else "occurrence",
            "seriesMasterId": self.id,
            "recurrence": None,
            "iCalUId": self.fields["iCalUId"] + day.encode().hex(),
            "originalStart": f"{moment(times['start']).astimezone(timezone.utc):%FT%TZ}",
            **self.exceptions.get(day, {}),
        }

    def between(self, start: datetime, end: datetime) -> list[Fields]:
        days = [""]
        if self.fields["recurrence"]:
            days = sorted({*self.dates(end.date() + timedelta(1)), *self.exceptions})
        every = map(self.whole, days)
        return [one for one in every if moment(one["start"]) < end and moment(one["end"]) > start]

    def change(self, day: str, changes: Fields) -> None:
        """A series holds its exceptions (MS-OXOCAL 2.2.1.44), so it changes with each."""
        check({**self.whole(day), **changes})
        if not day:
            self.fields |= {**changes, **new_etag()}
            if {"start", "end", "recurrence"} & set(changes):
                self.exceptions, self.cancelled = {}, []
            return
        to = str(moment(changes["start"]).date()) if "start" in changes else day
        others = set(self.dates(date.fromisoformat(max(day, to)))) - {day}
        crosses = any(min(day, to) <= other <= max(day, to) for other in others)
        require(not crosses, "It crosses another occurrence.", "ErrorOccurrenceCrossingBoundary")
        self.exceptions[day] = {**self.exceptions.get(day, {}), **changes, **new_etag()}
        self.fields |= new_etag()


def shown(fields: Fields, prefer: dict[str, str]) -> Fields:
    """In the zone and with the kind of body that were asked for."""
    out, name = dict(fields), prefer.get("outlook.timezone", "UTC")
    out["originalStartTimeZone"] = fields["start"]["timeZone"]
    for key in ("start", "end"):
        time = moment(fields[key])
        time = time if fields["isAllDay"] else time.astimezone(zone_named(name))
        out[key] = {"dateTime": f"{time:%FT%T}.0000000", "timeZone": name}
    text = fields["body"]["content"]
    if fields["body"]["contentType"] == "html":
        text = re.sub("<[^>]*>", "", text)
    out["bodyPreview"] = text[:255]
    if prefer.get("outlook.body-content-type") == "text":
        out["body"] = {"contentType": "text", "content": text}
    return out
