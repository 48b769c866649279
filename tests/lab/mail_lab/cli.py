"""A throwaway mail provider on loopback: IMAP and SMTP."""

from __future__ import annotations

import argparse
import imaplib
import sys
from pathlib import Path

from . import corpus, dovecot, postfix, servers
from .base import FAULTS, USERS, Lab, LabError, is_user


def user_name(text: str) -> str:
    if not is_user(text):
        raise argparse.ArgumentTypeError("give a lower-case address, such as user1@example.com")
    return text


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="lab", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, per_user: bool = True) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.add_argument("root", metavar="DIR", type=lambda text: Path(text).resolve())
        if per_user:
            sub.add_argument("--user", type=user_name)
        return sub

    sub = command("up", "start the servers", per_user=False)
    sub.add_argument("--base-port", type=int, metavar="N")
    sub.add_argument("--owner", type=int, metavar="PID", help="stop when this process ends")
    command("down", "stop the servers", per_user=False)
    command("postfix", "add Postfix to a lab that is up", per_user=False)
    sub = command("deliver", "append raw messages over IMAP")
    sub.add_argument("--folder", default="INBOX")
    sub.add_argument("files", metavar="FILE", nargs="+", type=Path)
    command("fill", "write generated messages into INBOX").add_argument("count", type=int)
    command("maildir", "write them into a new Maildir at DIR").add_argument("count", type=int)
    command("fault", "switch SMTP behaviour").add_argument("mode", choices=FAULTS)
    sub = command("without", "switch off IMAP capabilities for a user")
    sub.add_argument("names", metavar="NAME", nargs="+", help=", ".join(dovecot.OPTIONAL))
    command("drop", "close a user's IMAP connections")
    command("renumber", "change a folder's UIDVALIDITY and UIDs").add_argument("folder")
    command("imap", "run IMAP commands").add_argument("lines", metavar="COMMAND", nargs="+")
    commands.add_parser("serve-smtp").add_argument("settings", type=Path)  # Run by `up`.
    return parser.parse_args()


def change(lab: Lab, args: argparse.Namespace) -> None:
    user = args.user or USERS[0]
    match args.command:
        case "deliver":
            dovecot.deliver(lab, user, args.folder, (file.read_bytes() for file in args.files))
        case "fill":
            corpus.fill(lab, user, args.count)
        case "fault":
            lab.set_fault(args.mode, args.user)
        case "without":
            dovecot.switch_off(lab, user, args.names)
        case "drop":
            dovecot.drop_connections(lab, user)
        case "renumber":
            dovecot.renumber(lab, user, args.folder)
        case "imap":
            sys.stdout.buffer.write(dovecot.converse(lab, user, args.lines))


def main() -> None:
    args = parse_arguments()
    try:
        match args.command:
            case "up":
                servers.up(args.root, args.base_port, args.owner)
                print(args.root / "lab.json")
            case "down":
                servers.down(args.root)
            case "postfix":
                postfix.start(Lab.load(args.root))
            case "maildir":
                corpus.maildir(args.root, args.user or USERS[0], args.count)
            case "serve-smtp":
                servers.serve_smtp(args.settings)
            case _:
                change(Lab.load(args.root), args)
    except (LabError, OSError, imaplib.IMAP4.error) as error:
        sys.exit(f"lab: {error}")
