"""Generated mail, for benchmarks and large tests."""

from __future__ import annotations

import base64
import itertools
import os
import random
import textwrap
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.utils import formatdate
from pathlib import Path

from . import pdf
from .base import Lab, LabError, mail_owner

COMMON_WORDS = """the to and a of I you in for is we that it on this with be have can will are
    at as if please our by from not meeting team next week project thanks review update time
    plan report call draft budget customer today release schedule question contract notes order
    design travel office agenda feedback deadline proposal estimate delivery quarter""".split()
ENDINGS = "s ed ing ly tion ment".split()
FIRST_NAMES = "Ada Ben Chloe Dev Elena Femi Greta Hiro Ines Jonas Kira Luis Mara Noor Omar".split()
LAST_NAMES = "Abbott Berg Costa Diaz Evans Fischer Gupta Haddad Ito Jensen Kim Lopez".split()
FILE_NAMES = "minutes report contract statement offer".split()
TWO_YEARS = 730 * 24 * 3600


@dataclass
class Thread:
    subject: str
    people: list[str]
    message_ids: list[str] = field(default_factory=list)
    quote: str = ""


class Corpus:
    """Seeded mail. Only the dates depend on the day it is generated."""

    def __init__(self, user: str) -> None:
        self.user = user
        self.rng = rng = random.Random(f"lab {user}")
        # No v or z in these syllables, so they never spell a planted word.
        syllables = [c + v for c in "bcdfghklmnprstw" for v in "aeiou"]
        stems = ("".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(100_000))
        rare = (stem + ending for stem in stems for ending in ("", rng.choice(ENDINGS)))
        self.words = list(dict.fromkeys([*COMMON_WORDS, *rare]))
        self.zipf = list(itertools.accumulate(1 / (n + 1) for n in range(len(self.words))))
        self.people = [
            f"{first} {last} <{first.lower()}.{last.lower()}@{last.lower()}.example>"
            for first, last in itertools.product(FIRST_NAMES, LAST_NAMES)
        ]
        self.threads: list[Thread] = []

    def phrase(self, length: int) -> str:
        return " ".join(self.rng.choices(self.words, cum_weights=self.zipf, k=length))

    def paragraph(self) -> str:
        lines = [self.phrase(11) for _ in range(self.rng.randint(2, 8))]
        return "\n".join(lines).capitalize() + "."

    def thread(self) -> Thread:
        if self.threads and self.rng.random() < 0.45:
            return self.rng.choice(self.threads[-25:])
        subject = f"{self.rng.choice(COMMON_WORDS[28:]).title()} {self.phrase(4)}"
        self.threads.append(Thread(subject, self.rng.sample(self.people, self.rng.randint(1, 4))))
        return self.threads[-1]

    def attachment(self, number: int, planted: list[str]) -> tuple[str, str, bytes] | None:
        """Its type, name and content. One mail in twenty has a document, and some a picture."""
        if number % 20 == 7:
            lines = [self.phrase(11) for _ in range(self.rng.randint(20, 200))] + planted
            name = f"{self.rng.choice(FILE_NAMES)}-{number}"
            if number % 40 == 7:
                return "application/pdf", f"{name}.pdf", pdf.document(lines)
            return "text/plain", f"{name}.txt", "\n".join(lines).encode()
        if self.rng.random() < 0.04:
            noise = self.rng.randbytes(self.rng.randint(4_000, 70_000))
            return "image/png", f"photo-{number}.png", noise
        return None

    def body(self, paragraphs: list[str], number: int, attached: list[str]) -> str:
        """The Content-Type header and everything after it."""

        def multipart(kind: str, *parts: str) -> str:
            boundary = f"=_{kind}_{number}"
            inner = "".join(f"--{boundary}\n{part}\n" for part in parts)
            header = f'Content-Type: multipart/{kind}; boundary="{boundary}"'
            return f"{header}\n\n{inner}--{boundary}--\n"

        body = "Content-Type: text/plain; charset=utf-8\n\n" + "\n\n".join(paragraphs) + "\n"
        if self.rng.random() < 0.65:
            style = "margin:0 0 12px;font-family:Arial,sans-serif;font-size:14px;color:#222"
            escaped = (p.replace("<", "&lt;").replace(">", "&gt;") for p in paragraphs)
            markup = "".join(f'<p style="{style}">\n{p}</p>\n' for p in escaped)
            html = f"Content-Type: text/html; charset=utf-8\n\n<html><body>\n{markup}</body></html>"
            body = multipart("alternative", body, html)
        if file := self.attachment(number, attached):
            kind, name, content = file
            attachment = (
                f"Content-Type: {kind}\nContent-Transfer-Encoding: base64\n"
                f'Content-Disposition: attachment; filename="{name}"\n\n'
            )
            body = multipart("mixed", body, attachment + base64.encodebytes(content).decode())
        return body

    def message(self, number: int, date: int, planted: list[str], attached: list[str]) -> bytes:
        thread = self.thread()
        sender = self.rng.choice(thread.people)
        message_id = f"<fill-{number}.{self.user}>"
        headers = {
            "Return-Path": sender.split()[-1],
            "Received": f"from relay.example.net by mx.example.com;\n {formatdate(date)}",
            "Date": formatdate(date),
            "From": sender,
            "To": self.user,
            "Cc": ",\n ".join(person for person in thread.people if person != sender),
            "Subject": ("Re: " if thread.message_ids else "") + thread.subject,
            "Message-ID": message_id,
            "In-Reply-To": "".join(thread.message_ids[-1:]),
            "References": "\n ".join(thread.message_ids),
            "MIME-Version": "1.0",
        }
        own = [self.paragraph() for _ in range(self.rng.randint(1, 12))]
        extra = [f"Please see the {word} before Friday." for word in planted]
        paragraphs = ["Hello,", *own, *extra, f"Regards,\n{sender.split()[0]}", thread.quote]
        thread.message_ids.append(message_id)
        thread.quote = f"{sender} wrote:\n" + textwrap.indent(own[0], "> ")
        head = "".join(f"{name}: {value}\n" for name, value in headers.items() if value)
        text = head + self.body([p for p in paragraphs if p], number, attached)
        return text.replace("\n", "\r\n").encode()

    def generate(self, count: int) -> Iterator[tuple[int, bytes]]:
        """Yield (date, message), oldest first."""
        midnight = int(time.time()) // 86400 * 86400
        dates = sorted(self.rng.sample(range(midnight - TWO_YEARS, midnight), count))
        carriers = {
            "zeppelin": set(self.rng.sample(range(count), min(20, count))),
            "invoice": set(self.rng.sample(range(count), count // 10)),
            "voucher": set(self.rng.sample(range(count), count // 5)),
        }
        # Twenty PDFs and twenty text files, spread over the years.
        documents = [range(first, count, 40) for first in (7, 27)]
        zebras = {n for kind in documents for n in self.rng.sample(kind, min(20, len(kind)))}
        for number, date in enumerate(dates):
            planted = [word for word, numbers in carriers.items() if number in numbers]
            attached = ["The zebra is on loan."] if number in zebras else []
            yield date, self.message(number, date, planted, attached)

    def write(self, count: int, folders: list[Path]) -> Iterator[Path]:
        """Deal the messages out to those Maildir folders in turn, and yield each file."""
        for number, (date, data) in enumerate(self.generate(count)):
            flags = "" if number >= count - 50 or number % 20 == 0 else "S"
            name = f"{date}.fill{number}.lab,S={len(data)},W={len(data)}:2,{flags}"
            path = folders[number % len(folders)] / "cur" / name
            path.write_bytes(data)
            os.utime(path, (date, date))
            yield path


def maildir(root: Path, user: str, count: int) -> None:
    archive = root / ".Archive"
    for folder, part in itertools.product((root, archive), ("cur", "new", "tmp")):
        (folder / part).mkdir(parents=True)
    for _ in Corpus(user).write(count, [root] * 6 + [archive]):
        pass


def fill(lab: Lab, user: str, count: int) -> None:
    inbox, owner = lab.root / "mail" / user / "Maildir", mail_owner()
    if count < 1:
        raise LabError("N must be at least 1")
    if any(inbox.glob("cur/*.fill*")):
        raise LabError(f"the INBOX of {user} is already filled")
    with lab.imap(user) as client:
        client.select("INBOX")  # Makes the Maildir.
    for path in Corpus(user).write(count, [inbox]):
        os.chown(path, owner.pw_uid, owner.pw_gid)
    with lab.imap(user) as client:
        client.select("INBOX")  # Have Dovecot assign UIDs now, not during a test.
