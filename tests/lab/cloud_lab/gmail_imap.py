"""Gmail's IMAP server, from Google's "IMAP Extensions" and "OAuth 2.0 Mechanism".

A command that is not written exactly as one of COMMANDS gets BAD.
"""

from __future__ import annotations

import asyncio
import base64
import contextlib
import re
import time
from collections.abc import Iterable

from .gmail_account import ALL, REFUSAL, SYSTEM, Account, Gmail, Mail
from .gmail_parts import Part, quoted

COMMON = "IMAP4rev1 UNSELECT IDLE NAMESPACE QUOTA ID XLIST CHILDREN X-GM-EXT-1"
BEFORE_LOGIN = f"{COMMON} SASL-IR AUTH=XOAUTH2 AUTH=PLAIN"
AFTER_LOGIN = (
    f"{COMMON} UIDPLUS ENABLE MOVE CONDSTORE ESEARCH LIST-EXTENDED LIST-STATUS SPECIAL-USE"
)
MOST_CONNECTIONS = 15
OVER_LIMIT = "[OVERQUOTA] Account exceeded command or bandwidth limits."
NAME, UIDS = r'"((?:[^"\\]|\\.)*)"', r"([\d:,*]+)"
COMMANDS = {
    "NOOP": "announce",
    "NAMESPACE": "namespace",
    r'LIST "" "\*"(?: RETURN \(SPECIAL-USE\))?': "list_folders",
    r'LIST "" "\*" RETURN \(STATUS \(([A-Z ]+)\)\)': "list_status",
    rf"(SELECT|EXAMINE) {NAME}(?: \(CONDSTORE\))?": "select",
    f"CREATE {NAME}": "create",
    f"SUBSCRIBE {NAME}": "label_named",
    rf"UID FETCH {UIDS} \(([^()]*)\)(?: \(CHANGEDSINCE (\d+)\))?": "fetch",
    r"UID SEARCH (?:RETURN \((MIN|ALL)\) )?(SINCE|UID|X-GM-MSGID) (\S+)": "search",
    rf"UID STORE {UIDS} ([+-])FLAGS\.SILENT \((.*)\)": "store",
    rf"UID STORE {UIDS} \+X-GM-LABELS \((\\\w+)\)": "add_label",
    f"UID (COPY|MOVE) {UIDS} {NAME}": "transfer",
    f"UID EXPUNGE {UIDS}": "expunge",
}


class Refusal(Exception):
    """The tagged answer."""


def ranges(uids: Iterable[int]) -> str:
    runs: list[list[int]] = []
    for uid in uids:
        if runs and runs[-1][1] == uid - 1:
            runs[-1][1] = uid
        else:
            runs.append([uid, uid])
    return ",".join(f"{low}:{high}" if low < high else str(low) for low, high in runs)


class Session:
    def __init__(
        self, gmail: Gmail, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self.gmail, self.reader, self.writer = gmail, reader, writer
        self.account = Account()  # Nobody's, until the login.
        self.user = self.token = self.tag = self.label = ""
        self.expiries = 0
        self.writable = False
        self.view: list[int] = []  # The UIDs that the client has been told of.

    def say(self, line: str | bytes) -> None:
        data = (line.encode() if isinstance(line, str) else line) + b"\r\n"
        self.account.downloaded += len(data)
        self.writer.write(data)

    async def hear(self) -> str:
        return (await self.reader.readuntil(b"\r\n"))[:-2].decode()

    def check_life(self) -> None:
        expired = self.token and not self.gmail.cloud.claims(self.token)
        if expired or self.expiries != self.account.expiries:
            self.say("* BYE Session expired, please login again.")
            raise EOFError
        if self.account.downloaded > self.account.daily_limit:
            self.say(f"* BYE {OVER_LIMIT}")
            raise EOFError

    async def serve(self) -> None:
        self.say("* OK Gimap ready for requests from 127.0.0.1")
        with contextlib.suppress(EOFError, OSError), contextlib.closing(self.writer):
            while True:
                self.tag, _, command = (await self.hear()).partition(" ")
                self.check_life()
                self.account.commands += 1
                try:
                    await self.run(command)
                    self.say(f"{self.tag} OK Success{' [THROTTLED]' * self.account.throttled}")
                except Refusal as refusal:
                    self.say(f"{self.tag} {refusal}")
                await self.writer.drain()
        self.account.connections -= 1

    async def run(self, command: str) -> None:
        if command == "LOGOUT":
            self.say(f"* BYE LOGOUT Requested\r\n{self.tag} OK 73 good day (Success)")
            raise EOFError
        if command == "CAPABILITY":
            return self.say(f"* CAPABILITY {AFTER_LOGIN if self.user else BEFORE_LOGIN}")
        if not self.user:
            return await self.authenticate(command)
        if command == "IDLE":
            return await self.idle()
        if match := re.fullmatch(rf"APPEND {NAME} \((.*)\) \{{(\d+)\}}", command):
            return await self.append(*match.groups())
        if command.startswith("UID ") and not self.label:
            raise Refusal("BAD UID not allowed now.")
        for pattern, method in COMMANDS.items():
            if match := re.fullmatch(pattern, command):
                with self.gmail.cloud.lock:
                    getattr(self, method)(*match.groups())
                return None
        raise Refusal("BAD Could not parse command")

    async def authenticate(self, command: str) -> None:
        if command not in ("AUTHENTICATE XOAUTH2", "AUTHENTICATE PLAIN"):
            raise Refusal("BAD Unknown command")
        self.say("+ ")
        response, token = base64.b64decode(await self.hear()), ""
        if command.endswith("PLAIN"):
            _, user, password = response.decode().split("\0")
            if why := self.gmail.check_password(user, password):
                code = "ALERT" if "required" in why else "AUTHENTICATIONFAILED"
                raise Refusal(f"NO [{code}] {why} (Failure)")
        else:
            user, token = self.gmail.check_token(response)
            if not user:
                self.say(f"+ {REFUSAL}")
                if await self.hear():
                    raise Refusal("BAD Invalid SASL argument.")
                raise Refusal("NO [AUTHENTICATIONFAILED] Invalid credentials (Failure)")
        account = self.gmail.accounts[user]
        account.logins += 1
        if account.connections + account.other_connections >= MOST_CONNECTIONS:
            raise Refusal("NO [ALERT] Too many simultaneous connections. (Failure)")
        if account.downloaded > account.daily_limit:
            raise Refusal(f"NO {OVER_LIMIT} (Failure)")
        self.user, self.token, self.account, self.expiries = user, token, account, account.expiries
        account.connections += 1
        account.most_connections = max(account.most_connections, account.connections)
        self.say(f"* CAPABILITY {AFTER_LOGIN}")

    async def idle(self) -> None:
        self.say("+ idling")
        while True:
            with self.gmail.cloud.lock:
                self.check_life()
                self.announce()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(0.05):
                    if await self.hear() != "DONE":
                        raise Refusal("BAD Could not parse command")
                    return

    async def append(self, name: str, flags: str, size: str) -> None:
        label = self.label_named(name, "TRYCREATE")
        self.say("+ go ahead")
        raw = await self.reader.readexactly(int(size))
        await self.hear()
        with self.gmail.cloud.lock:
            self.account.add(raw, {label}, set(flags.split()))
            self.announce()

    def announce(self) -> None:
        """Tells of mail that came or went, but not of flags or labels."""
        now = self.account.folders[self.label]
        for number in range(len(self.view), 0, -1):
            if self.view[number - 1] not in now:
                del self.view[number - 1]
                self.say(f"* {number} EXPUNGE")
        if len(now) > len(self.view):
            self.view = list(now)
            self.say(f"* {len(now)} EXISTS")

    def namespace(self) -> None:
        self.say('* NAMESPACE (("" "/")) NIL NIL')

    def list_folders(self) -> None:
        self.say(f'* LIST (\\HasChildren \\Noselect) "/" "{self.account.prefix}"')
        for name, label in self.account.listed().items():
            attribute = f" {SYSTEM[label][1]}" if label in SYSTEM else ""
            self.say(f'* LIST (\\HasNoChildren{attribute}) "/" {quoted(name)}')

    def list_status(self, items: str) -> None:
        self.list_folders()
        for name, label in self.account.listed().items():
            status = {
                "MESSAGES": len(self.account.folders[label]),
                "UIDNEXT": self.account.last_uid[label] + 1,
                "UIDVALIDITY": self.account.validities[label],
                "HIGHESTMODSEQ": self.account.modseq,
            }
            told = " ".join(f"{item} {status[item]}" for item in items.split())
            self.say(f"* STATUS {quoted(name)} ({told})")

    def label_named(self, name: str, code: str = "NONEXISTENT") -> str:
        if label := self.account.listed().get(re.sub(r"\\(.)", r"\1", name)):
            return label
        raise Refusal(f"NO [{code}] Unknown Mailbox: {name} (Failure)")

    def create(self, name: str) -> None:
        if name in self.account.listed():
            raise Refusal(f"NO [ALREADYEXISTS] Duplicate folder name {name} (Failure)")
        self.account.own_labels.add(re.sub(r"\\(.)", r"\1", name))

    def select(self, verb: str, name: str) -> None:
        self.label, self.view = "", []
        self.label, self.writable = self.label_named(name), verb == "SELECT"
        self.view = list(self.account.folders[self.label])
        self.say(f"* OK [UIDVALIDITY {self.account.validities[self.label]}] UIDs valid.")
        self.say(f"* {len(self.view)} EXISTS")
        self.say(f"* OK [UIDNEXT {self.account.last_uid[self.label] + 1}] Predicted next UID.")
        self.say(f"* OK [HIGHESTMODSEQ {self.account.modseq}]")

    def chosen(self, uids: str, to_change: bool = False) -> list[tuple[int, Mail]]:
        """The messages, each with its sequence number."""
        if to_change and not self.writable:
            raise Refusal("NO [READ-ONLY] The folder is read-only (Failure)")
        uids = uids.replace("*", str(self.view[-1] if self.view else 1))
        spans = [sorted(map(int, span.split(":"))) for span in uids.split(",")]
        now = self.account.folders[self.label]
        return [
            (number, now[uid])
            for number, uid in enumerate(self.view, 1)
            if uid in now and any(span[0] <= uid <= span[-1] for span in spans)
        ]

    def item(self, mail: Mail, name: str) -> bytes:
        if match := re.fullmatch(r"BODY\.PEEK\[([\w.]*)\](?:<0\.(\d+)>)?", name):
            section, most = match.groups()
            data = Part(mail.raw).section(section) if section else mail.raw
            data = data[: int(most)] if most else data
            return f"BODY[{section}]{'<0>' if most else ''} {{{len(data)}}}\r\n".encode() + data
        # Gmail leaves out the label of the open folder.
        labels = sorted(mail.labels - {ALL, self.label})
        values: dict[str, object] = {
            "UID": mail.uids[self.label],
            "FLAGS": f"({' '.join(sorted(mail.flags))})",
            "INTERNALDATE": time.strftime('"%d-%b-%Y %H:%M:%S +0000"', time.gmtime(mail.arrived)),
            "RFC822.SIZE": len(mail.raw),
            "MODSEQ": f"({mail.modseq})",
            "X-GM-MSGID": mail.number,
            "X-GM-LABELS": f"({' '.join(map(quoted, labels))})",
        }
        if name == "BODYSTRUCTURE":
            values[name] = Part(mail.raw).structure()
        if name not in values:
            raise Refusal("BAD Could not parse command")
        return f"{name} {values[name]}".encode()

    def fetch(self, uids: str, items: str, since: str | None) -> None:
        names = [*items.split(), "MODSEQ"]
        for number, mail in self.chosen(uids):
            if mail.modseq > int(since or 0):
                mail.downloads += "BODY.PEEK" in items
                told = b" ".join(self.item(mail, name) for name in names)
                self.say(b"* %d FETCH (%s)" % (number, told))

    def search(self, brief: str | None, key: str, value: str) -> None:
        mails = [mail for _, mail in self.chosen(value if key == "UID" else "1:*")]
        if key == "SINCE":
            day = time.strptime(value, "%d-%b-%Y")[:3]
            mails = [mail for mail in mails if time.gmtime(mail.arrived)[:3] >= day]
        elif key == "X-GM-MSGID":
            mails = [mail for mail in mails if mail.number == int(value)]
        uids = [mail.uids[self.label] for mail in mails]
        if not brief:
            return self.say(" ".join(["* SEARCH", *map(str, uids)]))
        found = f" {brief} {ranges(uids[:1] if brief == 'MIN' else uids)}" if uids else ""
        return self.say(f'* ESEARCH (TAG "{self.tag}") UID{found}')

    def store(self, uids: str, sign: str, names: str) -> None:
        flags = set(names.split())
        for _, mail in self.chosen(uids, True):
            self.account.set_flags(mail, mail.flags | flags if sign == "+" else mail.flags - flags)
        self.expunge(uids)  # Auto-Expunge is on by default.

    def add_label(self, uids: str, label: str) -> None:
        for _, mail in self.chosen(uids, True):
            self.account.copy(mail, label)
        self.announce()

    def transfer(self, verb: str, uids: str, name: str) -> None:
        label = self.label_named(name, "TRYCREATE")
        for _, mail in self.chosen(uids, verb == "MOVE"):
            self.account.copy(mail, label)
            if verb == "MOVE" and self.label in mail.labels:
                self.account.expunge(mail, self.label)
        self.announce()

    def expunge(self, uids: str) -> None:
        for _, mail in self.chosen(uids, True):
            if "\\Deleted" in mail.flags:
                self.account.expunge(mail, self.label)
        self.announce()
