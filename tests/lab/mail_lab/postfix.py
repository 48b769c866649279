"""Postfix, as a submission server that can deliver to one Maildir and nowhere else.

Debian's package is unpacked and not installed, since it would displace the machine's mail server.
"""

from __future__ import annotations

import os
import re
import shutil
import smtplib
import socket
import tempfile
from pathlib import Path

from . import servers
from .base import HOST, TIMEOUT, USERS, Lab, LabError, mail_owner, program, run, write_json

UNPACKED = Path(__file__).resolve().parents[3] / "build-postfix"
# Postfix has no user of its own here. As Dovecot's, it may ask Dovecot to check a login.
OWNER = "dovecot"
QUEUES = "incoming active deferred bounce defer trace corrupt flush hold private public".split()


def download(folder: Path) -> None:
    """Postfix, and those of its libraries that this system lacks."""
    plan = run("apt-get", "install", "--simulate", "--no-install-recommends", "postfix")
    run("apt-get", "download", "postfix", *re.findall(r"^Inst (lib\S+)", plan, re.M), cwd=folder)


def unpack() -> None:
    if UNPACKED.exists():
        return
    with tempfile.TemporaryDirectory(prefix="build-", dir=UNPACKED.parent) as name:
        scratch = Path(name)
        try:
            download(scratch)
        except LabError:
            run("apt-get", "update")
            download(scratch)
        for package in scratch.glob("*.deb"):
            run("dpkg-deb", "--extract", str(package), str(scratch / "files"))
        if not UNPACKED.exists():
            (scratch / "files").rename(UNPACKED)


def main_settings(lab: Lab) -> str:
    root, reader = lab.root, mail_owner()
    return f"""
        compatibility_level = 3.6
        daemon_directory = {UNPACKED}/usr/lib/postfix/sbin
        meta_directory = {root}/etc/postfix
        shlib_directory = no
        queue_directory = {root}/postfix/queue
        data_directory = {root}/postfix/data
        maillog_file = {root}/log/postfix.log
        maillog_file_prefixes = {root}
        import_environment = MAIL_CONFIG LD_LIBRARY_PATH LANG=C
        mail_owner = {OWNER}
        setgid_group = mail
        myhostname = lab.example.com
        inet_interfaces = {HOST}
        inet_protocols = ipv4
        mynetworks = {HOST}
        mydestination =
        relay_domains =
        alias_maps =
        local_recipient_maps =
        smtpd_peername_lookup = no
        smtp_dns_support_level = disabled
        smtpd_tls_wrappermode = yes
        smtpd_tls_security_level = encrypt
        smtpd_tls_chain_files = {root}/tls/server.key, {root}/tls/server.pem
        smtpd_sasl_auth_enable = yes
        smtpd_sasl_type = dovecot
        smtpd_sasl_path = {root}/run/auth-client
        smtpd_relay_restrictions = permit_sasl_authenticated, reject
        in_flow_delay = 0
        default_transport = virtual
        virtual_mailbox_domains = static:all
        virtual_mailbox_base = {root}/postfix/delivered
        virtual_mailbox_maps = static:Maildir/
        virtual_uid_maps = static:{reader.pw_uid}
        virtual_gid_maps = static:{reader.pw_gid}
        """


def services(port: int) -> str:
    """There is no SMTP client among them, so nothing can be relayed."""
    return f"""
        {HOST}:{port} inet n - n - - smtpd
        cleanup unix n - n - 0 cleanup
        qmgr unix n - n 300 1 qmgr
        tlsmgr unix - - n 1000? 1 tlsmgr
        rewrite unix - - n - - trivial-rewrite
        bounce unix - - n - 0 bounce
        defer unix - - n - 0 bounce
        trace unix - - n - 0 bounce
        proxymap unix - - n - - proxymap
        virtual unix - n n - - virtual
        postlog unix-dgram n - n - 1 postlogd
        """


def prepare(lab: Lab, port: int) -> None:
    state = lab.root / "postfix"
    for name in ("data", *(f"queue/{queue}" for queue in QUEUES)):
        (state / name).mkdir(0o700, parents=True, exist_ok=True)
        shutil.chown(state / name, OWNER)
    (state / "queue/pid").mkdir(exist_ok=True)
    (state / "delivered").mkdir(exist_ok=True)
    shutil.chown(state / "delivered", mail_owner().pw_uid)
    folder = lab.root / "etc/postfix"
    folder.mkdir(exist_ok=True)
    for name, text in (("main.cf", main_settings(lab)), ("master.cf", services(port))):
        # To Postfix, an indented line continues the one before.
        (folder / name).write_text("".join(line.strip() + "\n" for line in text.splitlines()))
        os.utime(folder / name, (0, 0))  # It waits until a fresh file has cooled down.


def check(lab: Lab) -> None:
    port = lab.port("postfix")
    with smtplib.SMTP_SSL(HOST, port, "lab", timeout=TIMEOUT, context=lab.tls()) as client:
        client.login(USERS[0], lab.info["password"])


def start(lab: Lab) -> None:
    if os.geteuid() != 0:
        raise LabError("Postfix starts only as root")
    if "postfix" in lab.info:
        raise LabError(f"Postfix is already up in {lab.root}")
    unpack()
    # The lab's block has ten ports, and this is the last.
    port = lab.port("imap") + len(servers.ENDPOINTS)
    socket.create_server((HOST, port)).close()
    prepare(lab, port)
    lab.info.update(
        postfix=f"smtps://localhost:{port}",
        postfix_inbox=str(lab.root / "postfix/delivered/Maildir"),
        postfix_queue=str(lab.root / "postfix/queue"),
    )
    programs = UNPACKED / "usr/lib/postfix"
    libraries = ":".join(map(str, [programs, *UNPACKED.glob("usr/lib/*-linux-*")]))
    command = [program("env"), f"LD_LIBRARY_PATH={libraries}", f"{programs}/sbin/master"]
    master = servers.spawn(lab.root, "postfix", [*command, "-c", f"{lab.root}/etc/postfix"])
    servers.wait_for(lab, "postfix", master, check)
    write_json(lab.root / "lab.json", lab.info)
