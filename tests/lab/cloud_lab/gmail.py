"""Starts Gmail's IMAP and SMTP servers, and lets tests steer them."""

from __future__ import annotations

import asyncio
import logging
import re
import socket
import threading
import warnings
from dataclasses import asdict
from functools import partial
from typing import Any

from aiosmtpd.smtp import SMTP, AuthResult, Envelope, Session
from mail_lab import submission
from mail_lab.base import HOST

from . import gmail_imap
from .gmail_account import ALL, REFUSAL, SENT, Gmail, Mail
from .web import Answer, Cloud, Request

NOT_ACCEPTED = "535 5.7.8 Username and Password not accepted."


class Submission:
    def __init__(self, gmail: Gmail) -> None:
        self.gmail = gmail

    def authenticate(
        self, server: SMTP, session: Session, envelope: Envelope, method: str, data: Any
    ) -> AuthResult:
        user = data.login.decode()
        if why := self.gmail.check_password(user, data.password.decode()):
            words = f"534 5.7.9 {why}." if "required" in why else NOT_ACCEPTED
            return AuthResult(success=False, handled=False, message=words)
        return AuthResult(success=True, auth_data=user)

    async def auth_XOAUTH2(self, server: SMTP, arguments: list[str]) -> AuthResult:
        response = await server.challenge_auth("")
        user, _ = self.gmail.check_token(response if isinstance(response, bytes) else b"")
        if user:
            return AuthResult(success=True, auth_data=user)
        empty = await server.challenge_auth(REFUSAL, encode_to_b64=False) == b""
        words = NOT_ACCEPTED if empty else "501 5.5.2 Cannot Decode response"
        return AuthResult(success=False, handled=False, message=words)

    async def handle_DATA(self, server: SMTP, session: Session, envelope: Envelope) -> str:
        user = str(session.auth_data)
        with self.gmail.cloud.lock:
            self.gmail.accounts[user].add(envelope.original_content or b"", {SENT}, {"\\Seen"})
        submission.record(self.gmail.cloud.lab, user, envelope)
        return "250 2.0.0 OK - gsmtp"


def subject_of(mail: Mail) -> str:
    match = re.search(rb"^Subject: ([^\r\n]*)", mail.raw, re.MULTILINE)
    return match[1].decode(errors="replace") if match else ""


def steer(gmail: Gmail, request: Request, address: str) -> Answer:
    """Sets fields of the Account, and answers with them all and its `mails`.

    `deliver` is a list of {raw, labels, flags, age or arrived}.
    `relabel` maps subjects to their new labels, and `reflag` to their new flags.
    """
    account, changes = gmail.accounts[address], request.json()
    for new in changes.pop("deliver", []):
        labels, flags = set(new.get("labels", ["\\Inbox"])), set(new.get("flags", []))
        added = account.add(new["raw"].encode(), labels, flags, new.get("age", 0))
        added.arrived = new.get("arrived", added.arrived)
    for subject, labels in changes.pop("relabel", {}).items():
        [mail] = [mail for mail in account.mails if subject_of(mail) == subject]
        account.relabel(mail, {ALL, *labels})
    for subject, flags in changes.pop("reflag", {}).items():
        [mail] = [mail for mail in account.mails if subject_of(mail) == subject]
        account.set_flags(mail, set(flags))
    for name, value in changes.items():
        setattr(account, name, type(getattr(account, name))(value))
    mails = [
        {
            "subject": subject_of(mail),
            "labels": sorted(mail.labels - {ALL}),
            "flags": sorted(mail.flags),
            "downloads": mail.downloads,
        }
        for mail in account.mails
    ]
    return Answer(200, {**asdict(account), "mails": mails})


async def serve(gmail: Gmail, imap: socket.socket, smtp: socket.socket) -> None:
    hooks, tls = Submission(gmail), gmail.cloud.tls
    # aiosmtpd counts only STARTTLS as TLS, and warns of a login without it.
    warnings.filterwarnings("ignore", "Requiring AUTH")
    logging.getLogger("mail.log").disabled = True
    protocol = partial(
        SMTP,
        hooks,
        hostname="localhost",
        enable_SMTPUTF8=True,
        authenticator=hooks.authenticate,
        auth_required=True,
        auth_require_tls=False,
    )
    await asyncio.get_running_loop().create_server(protocol, sock=smtp, ssl=tls)
    server = await asyncio.start_server(
        lambda reader, writer: gmail_imap.Session(gmail, reader, writer).serve(), sock=imap, ssl=tls
    )
    await server.serve_forever()


def install(cloud: Cloud) -> None:
    gmail = Gmail(cloud)
    imap, smtp = socket.create_server((HOST, 0)), socket.create_server((HOST, 0))
    imap.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    cloud.info["gmail_imap"] = f"imaps://localhost:{imap.getsockname()[1]}"
    cloud.info["gmail_smtp"] = f"smtps://localhost:{smtp.getsockname()[1]}"
    cloud.route("POST", "/lab/gmail/(.+)", partial(steer, gmail))
    threading.Thread(target=asyncio.run, args=[serve(gmail, imap, smtp)], daemon=True).start()
