"""A lab's directory and settings."""

from __future__ import annotations

import imaplib
import json
import os
import pwd
import re
import shutil
import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
USERS = ("me@example.com", "other@example.com")
TIMEOUT = 30
FAULTS = (
    "none",
    "refuse-login",
    "smtp-disabled",
    "crowded",
    "tempfail",
    "reject",
    "reject-data",
    "drop-after-data",
    "hang-after-data",
    "file-in-sent",
)


class LabError(Exception):
    """A failure that is reported in one line, without a traceback."""


@dataclass(frozen=True)
class Lab:
    root: Path
    info: dict[str, Any]

    @classmethod
    def load(cls, root: Path) -> Lab:
        try:
            return cls(root, json.loads((root / "lab.json").read_text()))
        except FileNotFoundError:
            raise LabError(f"no lab is up in {root}") from None

    def port(self, endpoint: str) -> int:
        return int(self.info[endpoint].rpartition(":")[2])

    def tls(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.info["ca_file"])

    def imap(self, user: str) -> imaplib.IMAP4:
        client = imaplib.IMAP4_SSL(
            HOST, self.port("imap"), ssl_context=self.tls(), timeout=10 * TIMEOUT
        )
        client.login(user, self.info["password"])
        return client

    def fault_file(self, user: str | None) -> Path:
        return self.root / "etc/faults" / (user or "all")

    def set_fault(self, mode: str, user: str | None) -> None:
        if mode == "none":
            self.fault_file(user).unlink(missing_ok=True)
        else:
            write_atomically(self.fault_file(user), mode.encode())

    def fault(self, user: str) -> str:
        for path in (self.fault_file(user), self.fault_file(None)):
            try:
                return path.read_text()
            except FileNotFoundError:
                continue
        return "none"


def is_user(name: str) -> bool:
    return re.fullmatch(r"[a-z0-9][a-z0-9._-]*@[a-z0-9.-]+", name) is not None


def write_atomically(path: Path, data: bytes) -> None:
    draft = path.with_name(f".{path.name}.tmp")
    draft.write_bytes(data)
    draft.replace(path)


def write_json(path: Path, value: object) -> None:
    write_atomically(path, json.dumps(value, indent=2).encode() + b"\n")


def program(name: str) -> str:
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin:/usr/local/sbin")
    if found is None:
        raise LabError(f"{name} is not installed")
    return found


def run(name: str, *arguments: str, cwd: Path | None = None, also_fine: int = 0) -> str:
    done = subprocess.run([program(name), *arguments], cwd=cwd, capture_output=True)
    if done.returncode not in (0, also_fine):
        raise LabError(f"{name} failed: {done.stderr.decode().strip()}")
    return done.stdout.decode(errors="replace")


def mail_owner() -> pwd.struct_passwd:
    """Dovecot will not touch mail as root, so root's mail belongs to nobody."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
