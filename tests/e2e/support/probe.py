"""Runs in a sandbox, and reports which of the things that a test set up outside it can reach."""

import contextlib
import glob
import json
import os
import socket
import sys
import urllib.request
from collections.abc import Callable
from pathlib import Path


def works(attempt: Callable[..., object], *args: object) -> bool:
    try:
        attempt(*args)
    except OSError:
        return False
    return True


def call(url: str, body: object) -> object:
    headers = {
        "Authorization": "Bearer " + os.environ["POSTERN_TOKEN"],
        "Content-Type": "application/json",
    }
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    return json.load(urllib.request.urlopen(request))


def connect(family: int, address: str | tuple[str, int]) -> None:
    socket.socket(family).connect(address)


def send_by_pair(path: str) -> None:
    ends = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
    ends[0].sendto(b"probe", path)


def shows_process(marker: str) -> bool:
    for path in glob.glob("/proc/[0-9]*/cmdline"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
            if marker.encode() in Path(path).read_bytes():
                return True
    return False


def main() -> None:
    planted = json.load(sys.stdin)
    question = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}
    lines = Path("/proc/self/status").read_text().splitlines()
    status = dict(line.split(":\t", 1) for line in lines if ":\t" in line)
    reached = {
        "files": [path for path in planted["files"] if works(Path(path).read_bytes)],
        "written": [path for path in planted["written"] if works(os.open, path, os.O_RDWR)],
        "sockets": [path for path in planted["sockets"] if works(connect, socket.AF_UNIX, path)],
        "datagrams": [path for path in planted["datagrams"] if works(send_by_pair, path)],
        "ports": [n for n in planted["ports"] if works(connect, socket.AF_INET, ("127.0.0.1", n))],
        "processes": [marker for marker in planted["processes"] if shows_process(marker)],
        "variables": [name for name in planted["variables"] if name in os.environ],
        "descriptors": [n for n in planted["descriptors"] if works(os.fstat, n)],
    }
    report: dict[str, object] = {"reached": reached}
    if "ANTHROPIC_BASE_URL" in os.environ and "POSTERN_URL" in os.environ:
        report |= {
            "whoami": call(os.environ["POSTERN_URL"] + "/v1/tools/whoami", {}),
            "model": call(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", question),
            "status": [status[key] for key in ("CapEff", "CapBnd", "NoNewPrivs", "Seccomp")],
            "interfaces": [name for _, name in socket.if_nameindex()],
            "home": os.listdir(os.environ["HOME"]),
            "resolver": os.path.exists("/etc/resolv.conf"),
        }
    print(json.dumps(report))


main()
