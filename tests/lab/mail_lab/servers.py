"""Starting and stopping a lab."""

from __future__ import annotations

import contextlib
import imaplib
import json
import os
import random
import re
import secrets
import shutil
import signal
import smtplib
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from . import dovecot
from .base import HOST, TIMEOUT, USERS, Lab, LabError, mail_owner, program, run, write_json

# Ports are handed out in this order, counting up from the base port.
ENDPOINTS = {
    "imap": "imaps",
    "imap_starttls": "imap",
    "smtp": "smtps",
    "smtp_starttls": "smtp",
    "imap_plain": "imap",
    "smtp_plain": "smtp",
    "smtp_basic": "smtps",
    "smtp_expired": "smtps",
    "smtp_misnamed": "smtps",
}
DOVECOT_ENDPOINTS = ("imap", "imap_starttls")
# Below the ephemeral range, so an outgoing connection cannot take a picked port.
BASE_PORTS = range(23000, 25000, 10)


def claim_ports(base: int | None) -> dict[str, socket.socket]:
    """Listens on a block of ports. Those that stay open keep other labs off the whole block."""
    for first in random.sample(BASE_PORTS, len(BASE_PORTS)) if base is None else [base]:
        with contextlib.suppress(OSError, OverflowError), contextlib.ExitStack() as opened:
            sockets = {
                name: opened.enter_context(socket.create_server((HOST, port)))
                for port, name in enumerate(ENDPOINTS, first)
            }
            opened.pop_all()
            return sockets
    raise LabError(f"cannot get {len(ENDPOINTS)} free ports from {base or BASE_PORTS.start} up")


def make_certificates(tls: Path) -> None:
    """Creates a CA, a certificate for localhost and two bad ones, then discards the CA's key."""
    if (tls / "server.pem").exists():
        return
    common = """req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes
        -days 825 -addext subjectKeyIdentifier=hash"""
    authority = """-subj /CN=lab-ca -keyout ca.key -out ca.pem
        -addext basicConstraints=critical,CA:TRUE -addext keyUsage=critical,keyCertSign"""
    server = f"""-subj /CN=localhost -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key
        -addext basicConstraints=CA:FALSE -addext extendedKeyUsage=serverAuth
        -addext subjectAltName=DNS:localhost,IP:{HOST} -addext authorityKeyIdentifier=keyid"""
    misnamed = """-subj /CN=mail.example.net -key server.key -out misnamed.pem -CA ca.pem
        -CAkey ca.key -addext subjectAltName=DNS:mail.example.net"""
    for options in (authority, server, misnamed):
        run("openssl", *common.split(), *options.split(), cwd=tls)
    request = "req -new -config /dev/null -subj /CN=localhost -key server.key -out expired.csr"
    expired = "x509 -req -in expired.csr -out expired.pem -CA ca.pem -CAkey ca.key -days 0"
    for command in (request, expired):
        run("openssl", *command.split(), cwd=tls)
    (tls / "ca.key").unlink()


def prepare(root: Path, ports: dict[str, int]) -> Lab:
    """Writes the lab's files. Mail, password and CA survive a restart."""
    for name in ("etc/faults", "etc/users"):
        shutil.rmtree(root / name, ignore_errors=True)
    for name in ("etc/faults", "etc/users", "tls", "log", "run", "sent", "mail"):
        (root / name).mkdir(parents=True, exist_ok=True)
    root.chmod(root.stat().st_mode | 0o011)
    owner = mail_owner()
    os.chown(root / "mail", owner.pw_uid, owner.pw_gid)
    make_certificates(root / "tls")
    password = root / "etc/password"
    if not password.exists():
        password.write_text(secrets.token_hex(12))
    info: dict[str, Any] = {
        name: f"{scheme}://localhost:{ports[name]}" for name, scheme in ENDPOINTS.items()
    }
    info.update(
        ca_file=str(root / "tls/ca.pem"),
        password=password.read_text(),
        users=list(USERS),
        sent_dir=str(root / "sent"),
    )
    lab = Lab(root, info)
    (root / "etc/dovecot.conf").write_text(dovecot.config(lab))
    dovecot.write_oauth_key(lab)
    return lab


def running(root: Path) -> list[int]:
    """Recorded pids, other than ours, that still run this lab's files."""
    pids = []
    for record in (root / "etc").glob("*.pid"):
        with contextlib.suppress(OSError, ValueError):
            pid = int(record.read_text())
            if os.fsencode(f"{root}/etc/") in Path(f"/proc/{pid}/cmdline").read_bytes():
                pids.append(pid)
    return [pid for pid in pids if pid != os.getpid()]


def spawn(
    root: Path, name: str, command: list[str], descriptors: Sequence[int] = ()
) -> subprocess.Popen[bytes]:
    with (root / f"log/{name}.log").open("ab") as log:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            pass_fds=descriptors,
            env={**os.environ, "LAB_SPACE": " "},
        )
    (root / f"etc/{name}.pid").write_text(str(process.pid))
    return process


def check_dovecot(lab: Lab) -> None:
    with lab.imap(USERS[0]) as client:
        if client.select("INBOX")[0] != "OK":
            raise LabError("cannot open INBOX")


def check_smtp(lab: Lab) -> None:
    with smtplib.SMTP_SSL(
        HOST, lab.port("smtp"), "lab", timeout=TIMEOUT, context=lab.tls()
    ) as client:
        client.login(USERS[0], lab.info["password"])


def wait_for(
    lab: Lab, name: str, process: subprocess.Popen[bytes], check: Callable[[Lab], None]
) -> None:
    deadline = time.monotonic() + TIMEOUT
    while True:
        try:
            return check(lab)
        except (OSError, imaplib.IMAP4.error, LabError) as error:
            if process.poll() is not None or time.monotonic() > deadline:
                log = lab.root / f"log/{name}.log"
                raise LabError(f"{name} did not start ({error}); see {log}") from None
            time.sleep(0.02)


def up(root: Path, base_port: int | None, owner_pid: int | None) -> None:
    if running(root):
        raise LabError(f"a lab is already up in {root}")
    # The path goes unquoted into configuration files and Unix socket names.
    if not re.fullmatch(r"[\w./+-]{1,70}", str(root), re.ASCII):
        raise LabError("DIR must be at most 70 letters, digits and . / + - _")
    sockets = claim_ports(base_port)
    lab = prepare(root, {name: sock.getsockname()[1] for name, sock in sockets.items()})
    for name in DOVECOT_ENDPOINTS:
        sockets.pop(name).close()
    descriptors = {name: sock.fileno() for name, sock in sockets.items()}
    settings = root / "etc/smtp.json"
    write_json(settings, {"info": lab.info, "sockets": descriptors, "owner": owner_pid})
    try:
        imap = spawn(root, "dovecot", [program("dovecot"), "-F", "-c", f"{root}/etc/dovecot.conf"])
        command = [sys.executable, sys.argv[0], "serve-smtp", str(settings)]
        smtp = spawn(root, "smtp", command, list(descriptors.values()))
        for sock in sockets.values():
            sock.close()
        wait_for(lab, "dovecot", imap, check_dovecot)
        wait_for(lab, "smtp", smtp, check_smtp)
    except BaseException:
        down(root)
        raise
    write_json(root / "lab.json", lab.info)


def down(root: Path) -> None:
    for signum in (signal.SIGTERM, signal.SIGKILL):
        for pid in running(root):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(pid, signum)
        deadline = time.monotonic() + 10
        while running(root) and time.monotonic() < deadline:
            time.sleep(0.02)
    for record in [*(root / "etc").glob("*.pid"), root / "lab.json"]:
        record.unlink(missing_ok=True)


def serve_smtp(settings_file: Path) -> None:
    """Serves until it is stopped, or until the lab's owner ends."""
    # Imported here because they are slow to load, and no other command needs them.
    import asyncio

    from . import submission

    settings = json.loads(settings_file.read_text())
    lab = Lab(settings_file.parent.parent, settings["info"])
    sockets = {name: socket.socket(fileno=fd) for name, fd in settings["sockets"].items()}

    async def serve() -> None:
        servers = await submission.start(lab, sockets)
        while not settings["owner"] or Path(f"/proc/{settings['owner']}").exists():
            await asyncio.sleep(1)
        down(lab.root)
        for server in servers:
            server.close()

    asyncio.run(serve())
