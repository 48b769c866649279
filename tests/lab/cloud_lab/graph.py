"""What all of Microsoft Graph has in common: tokens, errors, pages, delta links and throttling.

A module adds its resources below /v1.0 like this:

    graph = Graph.of(cloud)
    graph.route("GET", "/me/events/([^/]+)", "Calendars.ReadWrite", handler)

The handler gets a Call and the pattern's groups. It returns or raises an Answer, such as
`error(...)` or `graph.page(...)`. Later pages are served without it. A delta handler starts with
`graph.delta_state(call)` and ends with `graph.page(call, changes, delta=state)`.

POST /lab/graph/ADDRESS steers one mailbox, and answers with `log`, `peak` and `early` (see Box).
It takes `page_size`, `aliases`, `expire_deltas` (true), `clear_log` (true) and `faults`, which
replaces the list of Faults.
"""

from __future__ import annotations

import re
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .web import Answer, Cloud, Request

AT_ONCE = 4
MOST_BYTES = 4 << 20


def error(status: int, code: str, message: str, **headers: str) -> Answer:
    inner = {"request-id": secrets.token_hex(16)}
    return Answer(
        status, {"error": {"code": code, "message": message, "innerError": inner}}, headers
    )


def not_found() -> Answer:
    return error(404, "ErrorItemNotFound", "The specified object was not found in the store.")


def throttled(seconds: int, why: str = "Application is over its request limit.") -> Answer:
    return error(429, "ApplicationThrottled", why, **{"Retry-After": str(seconds)})


@dataclass
class Call(Request):
    """A request that has been let in. Its `path` lacks the /v1.0."""

    user: str
    prefer: dict[str, str]  # Names in lower case, values without quotes.

    @property
    def immutable(self) -> bool:
        return self.prefer.get("idtype") == "ImmutableId"


@dataclass
class Fault:
    """Befalls `times` requests whose "METHOD /path?query" has a match, after `skip` of them.

    Before acting: "throttle" (429, with `seconds` as Retry-After), "unavailable" (503), "refuse"
    (`status` and `code`), "hang-up", "slow" (for `seconds`), "empty" (a 200 without a body).
    After acting: "hang-up-after", "fail-after" (504).
    On a page: "empty-page" (no items, and a link to them), "foreign-link" (to another host name of
    this server), "endless" (a link to itself), "repeating" (itself under ever new links),
    "no-link", "no-items" (nor a link).
    """

    kind: str
    match: str = ""
    times: int = 1
    skip: int = 0
    seconds: float = 1
    status: int = 403
    code: str = "ErrorAccessDenied"


@dataclass
class Box:
    aliases: list[str] = field(default_factory=list)
    page_size: int = 1000  # The most, whatever is asked for.
    faults: list[Fault] = field(default_factory=list)
    log: list[str] = field(default_factory=list)  # "METHOD /path?query STATUS", not encoded.
    peak: int = 0  # The most requests at once.
    early: int = 0  # Requests that came before a Retry-After had passed.
    inside: int = 0
    quiet_until: float = 0
    pages: dict[str, tuple[list[Any], int, str]] = field(default_factory=dict)  # By $skiptoken.
    deltas: dict[str, Any] = field(default_factory=dict)  # By $deltatoken.

    def take_fault(self, line: str) -> Fault:
        for fault in self.faults:
            if fault.times > 0 and re.search(fault.match, line):
                fault.skip -= 1
                if fault.skip < 0:
                    fault.times -= 1
                    return fault
        return Fault("")


def preferences(request: Request) -> dict[str, str]:
    pairs = (part.partition("=") for part in request.headers.get("Prefer", "").split(","))
    return {name.strip().lower(): value.strip().strip('"') for name, _, value in pairs}


class Graph:
    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        self.boxes: defaultdict[str, Box] = defaultdict(Box)
        self.pause = threading.Condition(cloud.lock)

    @staticmethod
    def of(cloud: Cloud) -> Graph:
        graph: Graph = vars(cloud).setdefault("graph", Graph(cloud))
        return graph

    def route(self, method: str, pattern: str, scope: str, handler: Callable[..., Answer]) -> None:
        """`scope` names, with spaces between them, the permissions of which one is needed."""

        def serve(request: Request, *groups: str) -> Answer:
            claims = self.cloud.bearer_of(request)
            granted = claims["scope"].split() if claims else []
            if not claims or any(name.startswith("https://outlook.") for name in granted):
                return error(401, "InvalidAuthenticationToken", "The token is not valid.")
            fields = {**vars(request), "path": request.path.removeprefix("/v1.0")}
            call = Call(**fields, user=claims["sub"], prefer=preferences(request))

            def act() -> Answer:
                if not {name.rpartition("/")[2] for name in granted} & set(scope.split()):
                    return error(403, "ErrorAccessDenied", "Access is denied.")
                if len(call.body) > MOST_BYTES:
                    return error(413, "RequestEntityTooLarge", "The request is too large.")
                return self.turn(call) if "$skiptoken" in call.query else handler(call, *groups)

            return self.admit(call, act)

        self.cloud.route(method, rf"(?i)/v1\.0{pattern}", serve)

    def admit(self, call: Call, act: Callable[[], Answer]) -> Answer:
        box = self.boxes[call.user]
        query = "&".join(f"{name}={value}" for name, value in call.query.items())
        line = f"{call.method} {call.path}?{query}".removesuffix("?")
        box.inside += 1
        box.peak = max(box.peak, box.inside)
        try:
            if time.monotonic() < box.quiet_until:
                box.early += 1
                answer = throttled(1)
            elif box.inside > AT_ONCE:
                answer = throttled(1, "Application is over its MailboxConcurrency limit.")
            else:
                answer = self.suffer(call, box.take_fault(line), act)
        except Answer as raised:
            answer = raised
        finally:
            box.inside -= 1
        box.log.append(f"{line} {answer.status}")
        return answer

    def suffer(self, call: Call, fault: Fault, act: Callable[[], Answer]) -> Answer:
        match fault.kind:
            case "throttle":
                self.boxes[call.user].quiet_until = time.monotonic() + fault.seconds
                return throttled(int(fault.seconds))
            case "unavailable":
                return error(503, "ServiceUnavailable", "The service is unavailable.")
            case "refuse":
                return error(fault.status, fault.code, "The request was refused.")
            case "hang-up":
                return Answer(0)
            case "empty":
                return Answer(200)
            case "slow":
                self.pause.wait(fault.seconds)  # Lets other requests in.
        answer = act()
        match fault.kind:
            case "hang-up-after":
                return Answer(0)
            case "fail-after":
                return error(504, "UnknownError", "The gateway timed out.")
            case "no-items":
                return Answer(200, {"value": []})
            case "empty-page" | "endless":
                token = secrets.token_urlsafe()
                page = {"value": [], "@odata.nextLink": self.link(call, "$skiptoken", token)}
                later = page if fault.kind == "endless" else answer.body
                self.boxes[call.user].pages[token] = ([later], 0, "")
                return Answer(200, page)
            case "repeating":
                return self.cut(call, answer.body["value"], -1, "")
            case "foreign-link" | "no-link":
                for name in {"@odata.nextLink", "@odata.deltaLink"} & set(answer.body):
                    link = answer.body.pop(name)
                    if fault.kind == "foreign-link":
                        answer.body[name] = link.replace("localhost", "127.0.0.1")
        return answer

    def link(self, call: Call, name: str, token: str) -> str:
        return f"{self.cloud.url}/v1.0{call.path}?{name}={token}"

    def page(self, call: Call, items: list[Any], delta: Any = None) -> Answer:
        """The first page. With `delta`, the last one has a delta link that stands for it."""
        box, link = self.boxes[call.user], ""
        if delta is not None:
            token = secrets.token_urlsafe()
            box.deltas[token] = delta
            link = self.link(call, "$deltatoken", token)
        size = int(call.prefer.get("odata.maxpagesize") or call.query.get("$top") or 10)
        return self.cut(call, items, min(size, box.page_size), link)

    def cut(self, call: Call, items: list[Any], size: int, delta_link: str) -> Answer:
        """A negative size gives all the items on every page."""
        page, rest = (items, items) if size < 0 else (items[:size], items[size:])
        body: dict[str, Any] = {"value": page}
        if len(items) > size:
            token = secrets.token_urlsafe()
            self.boxes[call.user].pages[token] = (rest, size, delta_link)
            body["@odata.nextLink"] = self.link(call, "$skiptoken", token)
        elif delta_link:
            body["@odata.deltaLink"] = delta_link
        return Answer(200, body)

    def turn(self, call: Call) -> Answer:
        if not (rest := self.boxes[call.user].pages.get(call.query["$skiptoken"])):
            return error(410, "SyncStateNotFound", "The sync state generation is not found.")
        items, size, delta_link = rest
        # Size 0 marks a page that is ready made.
        return self.cut(call, items, size, delta_link) if size else Answer(200, dict(items[0]))

    def delta_state(self, call: Call) -> Any:
        """What was given to page() for this delta link. None in a first round."""
        if "$deltatoken" not in call.query:
            return None
        if len(call.query) > 1:
            raise error(400, "ErrorInvalidUrlQuery", "Options belong to the first request.")
        if (state := self.boxes[call.user].deltas.get(call.query["$deltatoken"])) is None:
            raise error(410, "SyncStateNotFound", "The sync state generation is not found.")
        return state

    def me(self, call: Call) -> Answer:
        user = {"id": call.user.encode().hex(), "mail": call.user, "userPrincipalName": call.user}
        return Answer(200, user)

    def control(self, request: Request, address: str) -> Answer:
        box, changes = self.boxes[address], request.json()
        told = {"log": list(box.log), "peak": box.peak, "early": box.early}
        if changes.pop("expire_deltas", False):
            box.deltas.clear()
        if changes.pop("clear_log", False):
            box.log.clear()
        if "faults" in changes:
            changes["faults"] = [Fault(**fault) for fault in changes["faults"]]
        vars(box).update(changes)
        return Answer(200, told)


def install(cloud: Cloud) -> None:
    graph = Graph.of(cloud)
    graph.route("GET", "/me", "User.Read", graph.me)
    cloud.route("POST", "/lab/graph/([^/]+)", graph.control)
