"""What Gmail holds for one person: messages that have labels, and the folders that show them."""

from __future__ import annotations

import base64
import json
import time
from collections import defaultdict
from dataclasses import dataclass, field

from mail_lab import bearer

from .web import Cloud

SCOPE = "https://mail.google.com/"
# The challenge that tells of a refused token.
REFUSAL = base64.b64encode(
    json.dumps({"status": "400", "schemes": "Bearer", "scope": SCOPE}).encode()
).decode()
ALL, INBOX, SENT, STARRED = "\\All", "\\Inbox", "\\Sent", "\\Starred"
SET_ASIDE = {"\\Trash", "\\Spam"}
# Each system label's folder, and its attribute in LIST.
SYSTEM = {
    ALL: ("All Mail", "\\All"),
    "\\Draft": ("Drafts", "\\Drafts"),
    "\\Important": ("Important", "\\Important"),
    SENT: ("Sent Mail", "\\Sent"),
    "\\Spam": ("Spam", "\\Junk"),
    STARRED: ("Starred", "\\Flagged"),
    "\\Trash": ("Trash", "\\Trash"),
}


@dataclass(eq=False)
class Mail:
    number: int
    raw: bytes
    arrived: float
    labels: set[str] = field(default_factory=set)  # With ALL, unless it is set aside.
    flags: set[str] = field(default_factory=set)
    uids: dict[str, int] = field(default_factory=dict)  # By label.
    modseq: int = 0
    downloads: int = 0  # Of its bytes, in whole or in part.


@dataclass
class Account:
    prefix: str = "[Gmail]"
    hidden: list[str] = field(default_factory=list)  # Labels that are not shown in IMAP.
    daily_limit: int = 2_500_000_000
    other_connections: int = 0
    two_step: bool = False  # The lab's password then counts as the account's own.
    expiries: int = 0  # Raising it ends the sessions, as the end of their token does.
    throttled: bool = False  # Each answer then says so.
    commands: int = 0
    logins: int = 0  # Refused ones too.
    downloaded: int = 0
    connections: int = 0
    most_connections: int = 0

    def __post_init__(self) -> None:
        self.own_labels: set[str] = set()
        self.mails: list[Mail] = []
        self.folders: defaultdict[str, dict[int, Mail]] = defaultdict(dict)
        self.last_uid: defaultdict[str, int] = defaultdict(int)
        self.validities: defaultdict[str, int] = defaultdict(lambda: len(self.validities) + 1)
        self.modseq = 1000  # One for the whole account.

    def listed(self) -> dict[str, str]:
        """Labels by the names of their folders."""
        names = {f"{self.prefix}/{name}": label for label, (name, _) in SYSTEM.items()}
        names |= {"INBOX": INBOX} | {label: label for label in self.own_labels}
        return {name: label for name, label in names.items() if label not in self.hidden}

    def add(self, raw: bytes, labels: set[str], flags: set[str], age: float = 0) -> Mail:
        mail = Mail(1_800_000_000_000_000_000 + self.modseq, raw, time.time() - age, flags=flags)
        self.mails.append(mail)
        self.relabel(mail, labels | {ALL} | ({STARRED} if "\\Flagged" in flags else set()))
        return mail

    def relabel(self, mail: Mail, labels: set[str]) -> None:
        """Spam and Trash take all other labels. A mail without any is deleted."""
        labels = labels & SET_ASIDE or labels
        self.own_labels |= {label for label in labels if not label.startswith("\\")}
        for label in mail.labels - labels:
            del self.folders[label][mail.uids.pop(label)]
        for label in labels - mail.labels:
            self.last_uid[label] += 1
            mail.uids[label] = self.last_uid[label]
            self.folders[label][mail.uids[label]] = mail
        mail.labels = labels
        self.modseq += 1
        mail.modseq = self.modseq
        if not labels:
            self.mails.remove(mail)

    def copy(self, mail: Mail, label: str) -> None:
        self.relabel(mail, mail.labels - SET_ASIDE | {label, ALL})

    def expunge(self, mail: Mail, label: str) -> None:
        """By default that archives it. It stays in All Mail and in Sent."""
        mail.flags.discard("\\Deleted")
        if label not in (ALL, SENT):
            self.relabel(mail, mail.labels - {label})

    def set_flags(self, mail: Mail, flags: set[str]) -> None:
        mail.flags = flags
        self.relabel(mail, mail.labels - {STARRED} | ({STARRED} if "\\Flagged" in flags else set()))


class Gmail:
    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        self.accounts: defaultdict[str, Account] = defaultdict(Account)

    def check_token(self, response: bytes) -> tuple[str, str]:
        """The user and the token, or nothing."""
        user, token = bearer.read_xoauth2(response)
        claims = self.cloud.claims(token)
        valid = claims and claims["sub"] == user and SCOPE in claims["scope"].split()
        return (user, token) if valid else ("", "")

    def check_password(self, user: str, password: str) -> str:
        """Why it is refused, or nothing."""
        if password != self.cloud.lab.info["password"]:
            return "Invalid credentials"
        return "Application-specific password required" if self.accounts[user].two_step else ""
