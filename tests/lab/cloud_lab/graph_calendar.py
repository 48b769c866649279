"""Graph's calendars. POST /lab/graph-calendar/ADDRESS acts as Outlook would, and tells nobody:

    {"calendar": {"name", "owner"}}         adds a calendar
    {"add": [event, ...], "to": name}       adds events, which may have read-only properties
    {"subject", "day", "change": {...}}     changes an event or its occurrence; null deletes

It answers with `events` as they are stored, and with whom Graph has `mailed`.
"""

from __future__ import annotations

import secrets
from datetime import date, datetime
from typing import Any

from .graph import Call, Graph, error, not_found
from .graph_calendar_events import (
    DEFAULTS,
    WRITABLE,
    Event,
    Fields,
    check,
    new_etag,
    require,
    shown,
)
from .web import Answer, Cloud, Request

READ, WRITE = "Calendars.Read Calendars.ReadWrite", "Calendars.ReadWrite"
ON_REQUEST = {"originalStart", "cancelledOccurrences", "exceptionOccurrences"}
READ_ONLY = """id type bodyPreview isCancelled isOrganizer organizer responseStatus iCalUId
    originalStartTimeZone transactionId seriesMasterId"""
PROPERTIES = WRITABLE | ON_REQUEST | set(READ_ONLY.split())
ANSWERS = {
    "accept": ("accepted", "ACCEPTED"),
    "tentativelyAccept": ("tentativelyAccepted", "TENTATIVE"),
    "decline": ("declined", "DECLINED"),
}


def guests(fields: Fields) -> list[str]:
    return [guest["emailAddress"]["address"] for guest in fields.get("attendees", [])]


def selected(call: Call, fields: Fields) -> Fields:
    names = set(call.query.get("$select", "").split(",")) - {""}
    require(names <= PROPERTIES, "No such property.", "RequestBroker--ParseUri")
    names = {"id", "@odata.etag", *(names or PROPERTIES - ON_REQUEST)}
    return {name: value for name, value in shown(fields, call.prefer).items() if name in names}


def span(call: Call) -> tuple[datetime, datetime]:
    require({"startDateTime", "endDateTime"} <= set(call.query), "A span is needed.")
    start, end = (datetime.fromisoformat(call.query[f"{key}DateTime"]) for key in ("start", "end"))
    return start, end


def written(call: Call, *more: str) -> Fields:
    require(call.headers["Content-Type"] == "application/json", "It must be JSON.")
    body: Fields = call.json()
    require(set(body) <= {*WRITABLE, *more}, "A property cannot be written.")
    return body


class Mailbox:
    def __init__(self, graph: Graph, address: str) -> None:
        self.graph, self.address = graph, address
        self.calendars: dict[str, Fields] = {}
        self.events: dict[str, Event] = {}
        self.mailed: list[str] = []
        self.add_calendar("Calendar")

    def add_calendar(self, name: str, owner: str = "") -> None:
        self.calendars[f"{name}="] = {
            "id": f"{name}=",
            "name": name,
            "canEdit": True,
            "isDefaultCalendar": not self.calendars,
            "owner": {"address": owner or self.address},
        }

    def add(self, calendar: str, given: Fields) -> Event:
        made = {
            "iCalUId": secrets.token_hex(20).upper(),
            "isOrganizer": True,
            "organizer": {"emailAddress": {"address": self.address}},
            "responseStatus": {"response": "none"},
        }
        event = Event(calendar, {**DEFAULTS, **made, **given, **new_etag()})
        check(event.fields)
        self.events[event.id] = event
        return event

    def remove(self, event: Event, day: str) -> None:
        if day:
            event.cancelled.append(day)
            event.exceptions.pop(day, None)
            event.fields |= new_etag()
        else:
            del self.events[event.id]

    def within(self, calendar: str) -> list[Event]:
        if calendar not in self.calendars:
            raise not_found()
        return [event for event in self.events.values() if event.calendar == calendar]

    def find(self, call: Call, calendar: str, name: str) -> tuple[Event, str]:
        series, _, day = name.partition("~")
        event = self.events.get(series)
        if not event or not call.immutable or event.calendar != calendar:
            raise not_found()
        if day and day not in event.dates(date.fromisoformat(day)):
            raise not_found()
        if call.headers.get("If-Match") not in (None, event.whole(day)["@odata.etag"]):
            raise error(412, "ErrorIrresolvableConflict", "The change key does not match.")
        return event, day

    def everyone(self, event: Event, day: str) -> list[str]:
        """Who hears of a change to it."""
        parts = [event.whole(day), *([] if day else event.exceptions.values())]
        names = (guest for part in parts for guest in guests(part))
        return list(dict.fromkeys(names)) if event.fields["isOrganizer"] else []

    def tell(self, old: list[str], new: list[str]) -> None:
        for guest in dict.fromkeys(new + old):
            self.mailed.append(f"{'REQUEST' if guest in new else 'CANCEL'} {guest}")

    def list_calendars(self, call: Call) -> Answer:
        return self.graph.page(call, sorted(self.calendars.values(), key=lambda one: one["id"]))

    def list_events(self, call: Call, calendar: str) -> Answer:
        return self.graph.page(call, [selected(call, one.whole()) for one in self.within(calendar)])

    def delta(self, call: Call, calendar: str) -> Answer:
        require("$select" not in call.query, "A delta of a calendar view takes no $select.")
        start, end, known = self.graph.delta_state(call) or (*span(call), {})
        view: dict[str, Fields] = {}
        for event in self.within(calendar):
            if inside := event.between(start, end):
                view |= {one["id"]: one for one in (event.whole(), *inside)}
        now = {name: one["@odata.etag"] for name, one in view.items()}
        items = [selected(call, view[name]) for name in now if now[name] != known.get(name)]
        items += [{"id": name, "@removed": {"reason": "deleted"}} for name in set(known) - set(now)]
        return self.graph.page(call, items, delta=(start, end, now))

    def get(self, call: Call, calendar: str, name: str) -> Answer:
        event, day = self.find(call, calendar, name)
        fields = event.whole(day)
        if fields["recurrence"]:
            fields["cancelledOccurrences"] = [f"OID.{event.id}.{one}" for one in event.cancelled]
        if fields["recurrence"] and call.query.get("$expand") == "exceptionOccurrences":
            others = map(event.whole, event.exceptions)
            fields["exceptionOccurrences"] = [selected(call, other) for other in others]
        return Answer(200, selected(call, fields))

    def instances(self, call: Call, calendar: str, name: str) -> Answer:
        event, _ = self.find(call, calendar, name)
        require(event.fields["recurrence"], "It is not a series.")
        return self.graph.page(call, [selected(call, one) for one in event.between(*span(call))])

    def create(self, call: Call, calendar: str) -> Answer:
        body = written(call, "transactionId")
        for event in self.within(calendar):
            if event.fields.get("transactionId", "") == body.get("transactionId"):
                return Answer(201, selected(call, event.whole()))
        event = self.add(calendar, body)
        self.tell([], guests(body))
        return Answer(201, selected(call, event.whole()))

    def update(self, call: Call, calendar: str, name: str) -> Answer:
        event, day = self.find(call, calendar, name)
        body, old = written(call), self.everyone(event, day)
        event.change(day, {**body, "isOnlineMeeting": False} if "body" in body else body)
        self.tell(old, self.everyone(event, day))
        return Answer(200, selected(call, event.whole(day)))

    def delete(self, call: Call, calendar: str, name: str) -> Answer:
        event, day = self.find(call, calendar, name)
        self.tell(self.everyone(event, day), [])
        self.remove(event, day)
        return Answer(204)

    def respond(self, call: Call, calendar: str, name: str, action: str) -> Answer:
        event, day = self.find(call, calendar, name)
        require(not event.fields["isOrganizer"], "The organizer cannot respond.")
        response, word = ANSWERS[action]
        if call.json().get("sendResponse", True):
            organizer = event.fields["organizer"]["emailAddress"]["address"]
            self.mailed.append(f"REPLY {organizer} {word} {call.json().get('comment', '')}".strip())
        if action == "decline":
            self.remove(event, day)
        else:
            event.change(day, {"responseStatus": {"response": response}})
        return Answer(202)

    def control(self, asked: Fields) -> Answer:
        if "calendar" in asked:
            self.add_calendar(**asked["calendar"])
        for given in asked.get("add", []):
            self.add(asked.get("to", "Calendar") + "=", given)
        for event in list(self.events.values()):
            if event.fields["subject"] != asked.get("subject"):
                continue
            if asked["change"] is None:
                self.remove(event, asked.get("day", ""))
            else:
                event.change(asked.get("day", ""), asked["change"])
        events = [
            {**event.fields, "exceptions": event.exceptions, "cancelled": event.cancelled}
            for event in self.events.values()
        ]
        return Answer(200, {"events": events, "mailed": self.mailed})


def install(cloud: Cloud) -> None:
    graph = Graph.of(cloud)
    boxes: dict[str, Mailbox] = {}

    def box_of(address: str) -> Mailbox:
        return boxes.setdefault(address, Mailbox(graph, address))

    def route(method: str, pattern: str, handler: Any) -> None:
        def serve(call: Call, *groups: str) -> Any:
            return handler(box_of(call.user), call, *groups)

        graph.route(method, f"/me/calendars{pattern}", READ if method == "GET" else WRITE, serve)

    def control(request: Request, address: str) -> Answer:
        return box_of(address).control(request.json())

    event = "/([^/]+)/events/([^/]+)"
    route("GET", "", Mailbox.list_calendars)
    route("GET", "/([^/]+)/calendarView/delta", Mailbox.delta)
    route("GET", "/([^/]+)/events", Mailbox.list_events)
    route("POST", "/([^/]+)/events", Mailbox.create)
    route("GET", event, Mailbox.get)
    route("PATCH", event, Mailbox.update)
    route("DELETE", event, Mailbox.delete)
    route("GET", f"{event}/instances", Mailbox.instances)
    route("POST", f"{event}/({'|'.join(ANSWERS)})", Mailbox.respond)
    cloud.route("POST", "/lab/graph-calendar/([^/]+)", control)
