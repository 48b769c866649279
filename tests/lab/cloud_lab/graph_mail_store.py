"""An Exchange mailbox: its folders and messages, and what its owner does to them in Outlook."""

from __future__ import annotations

import base64
import secrets
import time
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from email.message import EmailMessage
from typing import Any

from .graph import error

WELL_KNOWN = {
    "archive": "Archive",
    "deleteditems": "Deleted Items",
    "drafts": "Drafts",
    "inbox": "Inbox",
    "junkemail": "Junk Email",
    "outbox": "Outbox",
    "sentitems": "Sent Items",
}
RECOVERABLE = "AQMkRecoverable="  # Where deleted messages stay, still found by an immutable id.


def new_id(prefix: str) -> str:
    return prefix + base64.urlsafe_b64encode(secrets.token_bytes(47)).decode()


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def parsed(raw: bytes) -> EmailMessage:
    mail = message_from_bytes(raw, policy=policy.default)
    assert isinstance(mail, EmailMessage)
    return mail


def addresses(mail: EmailMessage, *names: str) -> list[str]:
    fields = (value for name in names for value in mail.get_all(name, []))
    return [person.addr_spec for value in fields for person in value.addresses]


@dataclass
class Folder:
    name: str
    parent: str = ""
    well_known: str = ""
    searches: bool = False  # A search folder, which shows all the mail.
    id: str = field(default_factory=lambda: new_id("AQMk"))


@dataclass
class Mail:
    id: str
    raw: bytes
    folder: str
    arrived: str = field(default_factory=now)
    read: bool = False
    flagged: bool = False
    draft: bool = False
    categories: list[str] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)
    changes: int = 0  # Of anything but `read`.
    passing_id: str = field(default_factory=lambda: new_id("AAMk"))  # Another after each move.

    def move(self, folder: str) -> None:
        self.folder, self.passing_id = folder, new_id("AAMk")
        self.changes += 1


class Store:
    def __init__(self) -> None:
        made = (Folder(name, well_known=known) for known, name in WELL_KNOWN.items())
        self.folders = {folder.id: folder for folder in made}
        self.mails: dict[str, Mail] = {}
        self.sent: list[dict[str, Any]] = []
        self.late = False  # Delta links show no changes yet.
        self.repeats = False  # A delta tells of each message that is there as removed too.

    def add(self, raw: bytes, folder: str, **more: Any) -> Mail:
        mail = Mail(new_id(f"AAkA{len(self.mails):08}"), raw, folder, **more)
        self.mails[mail.id] = mail
        return mail

    def folder(self, name_or_id: str) -> Folder:
        for folder in self.folders.values():
            if name_or_id in (folder.id, folder.well_known):
                return folder
        raise error(404, "ErrorItemNotFound", "The folder was not found in the store.")

    def children(self, parent: str) -> list[Folder]:
        return [folder for folder in self.folders.values() if folder.parent == parent]

    def inside(self, folder: Folder) -> list[Mail]:
        return [mail for mail in self.mails.values() if folder.searches or mail.folder == folder.id]

    def at(self, path: str) -> Folder:
        """Makes what is missing. A level is a well-known name or a name, with | for a slash."""
        parent = ""
        for level in (level.replace("|", "/") for level in path.split("/")):
            named = [f for f in self.children(parent) if level in (f.well_known, f.name)]
            folder = named[0] if named else Folder(level, parent)
            self.folders[folder.id], parent = folder, folder.id
        return folder

    def steer(self, wish: dict[str, Any]) -> Any:
        """Does one thing, and tells what `folder` then holds and what has been sent.

        `deliver` (texts, with `arrived`), `rename`, `searches` and `destroy` act on `folder`.
        `change` acts on its mail that holds those words, with `read`, `flagged`, `categories`,
        `replace` (two texts), `send`, `move` or `delete`. `late` and `repeats` set the Store's own.
        """
        folder = self.at(wish.get("folder", "inbox"))
        for text in wish.get("deliver", []):
            self.add(text.encode(), folder.id, arrived=wish.get("arrived") or now())
        folder.name = wish.get("rename", folder.name)
        folder.searches = wish.get("searches", folder.searches)
        if wish.get("destroy"):
            del self.folders[folder.id]
        vars(self).update({name: wish[name] for name in ("late", "repeats") if name in wish})
        if "change" in wish:
            (mail,) = [m for m in self.inside(folder) if wish["change"].encode() in m.raw]
            self.change(mail, wish)
        held = [{**vars(mail), "raw": mail.raw.decode()} for mail in self.inside(folder)]
        return {"mails": held, "sent": self.sent}

    def change(self, mail: Mail, wish: dict[str, Any]) -> None:
        mail.read = wish.get("read", mail.read)
        mail.flagged = wish.get("flagged", mail.flagged)
        mail.categories = wish.get("categories", mail.categories)
        mail.changes += bool({"flagged", "categories", "replace"} & set(wish))
        if "replace" in wish:
            mail.raw = mail.raw.replace(*(text.encode() for text in wish["replace"]))
        if wish.get("send"):
            mail.draft = False
            mail.move(self.folder("sentitems").id)
        if "move" in wish:
            mail.move(self.at(wish["move"]).id)
        if wish.get("delete"):
            mail.move(RECOVERABLE)
