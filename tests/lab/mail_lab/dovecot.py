"""Dovecot's configuration, and what tests do to it from outside."""

from __future__ import annotations

import base64
import functools
import grp
import imaplib
import os
import re
import time
from collections.abc import Iterable

from .base import HOST, Lab, LabError, mail_owner, run, write_atomically

SPECIAL_FOLDERS = ("Sent", "Drafts", "Archive", "Trash", "Junk")
CAPABILITIES = ("CONDSTORE", "MOVE", "IDLE", "SPECIAL-USE", "UIDPLUS", "LITERAL+", "ESEARCH")
OPTIONAL = (*CAPABILITIES, "FOLDERS", "TOP-LEVEL")
ALWAYS = "IMAP4rev1 SASL-IR ID ENABLE NAMESPACE UNSELECT CHILDREN LIST-EXTENDED"
NO_SUCH_USER = 68  # doveadm's exit status when it finds nobody to kick.


@functools.cache
def is_old() -> bool:
    """Whether this is Dovecot 2.3. Version 2.4 words many settings differently."""
    return run("dovecot", "--version").startswith("2.3.")


def folder_settings(key: str, value: str) -> list[str]:
    """A user's setting for each special folder, whose name replaces {} in the value."""
    mailbox, prefix = "namespace/inbox/mailbox", "" if is_old() else "mailbox_"
    return [f"{mailbox}/{name}/{prefix}{key}={value.format(name)}" for name in SPECIAL_FOLDERS]


def special_uses() -> list[str]:
    """Given per user, because a user's settings can add to the configuration but not empty it."""
    return folder_settings("special_use", "\\{}")


def settings_of_2_3(lab: Lab, account: list[str]) -> str:
    root = lab.root
    (root / "etc/oauth2.conf").write_text(
        "introspection_mode = local\n"
        f"local_validation_key_dict = fs:posix:prefix={root}/etc/keys/\n"
        "username_attribute = sub\n"
    )
    fields = " ".join(account).replace("%{user}", "%u")
    return f"""
        ssl_cert = <{root}/tls/server.pem
        ssl_key = <{root}/tls/server.key
        mail_location = maildir:~/Maildir
        import_environment = $import_environment LAB_SPACE
        passdb {{
          driver = oauth2
          mechanisms = xoauth2
          args = {root}/etc/oauth2.conf
          override_fields = nodelay=y
        }}
        passdb {{
          driver = static
          mechanisms = none plain login
          args = password={lab.info["password"]} nodelay=y
        }}
        userdb {{
          driver = passwd-file
          args = {root}/etc/users/%u
          default_fields = {fields}
        }}
        userdb {{
          driver = static
          args = {fields} {" ".join(special_uses())}
        }}
        service imap-login {{
          service_count = 0
        }}"""


def settings_of_2_4(lab: Lab, account: list[str]) -> str:
    def block(fields: list[str]) -> str:
        return "fields {\n" + "".join(f.replace("=", " = ", 1) + "\n" for f in fields) + "}"

    root = lab.root
    return f"""dovecot_config_version = 2.4.0
        dovecot_storage_version = 2.4.0
        ssl_server_cert_file = {root}/tls/server.pem
        ssl_server_key_file = {root}/tls/server.key
        mail_driver = maildir
        mail_path = ~/Maildir
        import_environment {{
          LAB_SPACE = %{{env:LAB_SPACE}}
        }}
        oauth2 {{
          introspection_mode = local
          username_attribute = sub
          oauth2_local_validation {{
            dict fs {{
              fs posix {{
                prefix = {root}/etc/keys/
              }}
            }}
          }}
        }}
        passdb static {{
          password = {lab.info["password"]}
          {block(["nodelay=y"])}
        }}
        userdb passwd-file {{
          passwd_file_path = {root}/etc/users/%{{user}}
          {block(account)}
        }}
        userdb static {{
          {block(account + special_uses())}
        }}
        service imap-login {{
          restart_request_count = unlimited
        }}"""


def config(lab: Lab) -> str:
    root, owner = lab.root, mail_owner()
    home = [f"home={root}/mail/%{{user}}"]
    if os.geteuid() != 0:
        privileges = f"""
            default_login_user = {owner.pw_name}
            default_internal_user = {owner.pw_name}
            default_internal_group = {grp.getgrgid(owner.pw_gid).gr_name}
            service anvil {{
              chroot =
            }}
            service imap-login {{
              chroot =
            }}"""
    else:
        privileges = """
            service auth {
              user = root
            }"""
        if not all(path.stat().st_mode & 0o001 for path in root.parents):
            # The mail owner cannot walk down to the lab, so start it inside.
            home = ["home=/%{user}", f"chroot={root}/mail"]
            privileges += f"\nvalid_chroot_dirs = {root}/mail\nmail_temp_dir = /"
    account = [f"uid={owner.pw_uid}", f"gid={owner.pw_gid}", *home]
    mailboxes = "".join(f"mailbox {name} {{\nauto = subscribe\n}}\n" for name in SPECIAL_FOLDERS)
    return f"""{(settings_of_2_3 if is_old() else settings_of_2_4)(lab, account)}
        base_dir = {root}/run
        state_dir = {root}/run/state
        log_path = {root}/log/dovecot.log
        protocols = imap
        listen = {HOST}
        ssl = required
        auth_mechanisms = plain login xoauth2
        auth_failure_delay = 0
        first_valid_uid = 1
        mail_save_crlf = yes
        mail_fsync = never
        mail_max_userip_connections = 100
        default_vsz_limit = 1G
        {privileges}
        service anvil {{
          unix_listener anvil-auth-penalty {{
            mode = 0
          }}
        }}
        service imap-login {{
          process_min_avail = 1
          inet_listener imaps {{
            port = {lab.port("imap")}
          }}
          inet_listener imap {{
            port = {lab.port("imap_starttls")}
          }}
        }}
        namespace inbox {{
          inbox = yes
          separator = /
          {mailboxes}
        }}
        """


def write_oauth_key(lab: Lab) -> None:
    """Lets Dovecot check the tokens of bearer.py by itself."""
    folder = lab.root / "etc/keys/default/HS256"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "default").write_bytes(base64.b64encode(lab.info["password"].encode()))


def doveadm(lab: Lab, *arguments: str, also_fine: int = 0) -> None:
    run("doveadm", "-c", str(lab.root / "etc/dovecot.conf"), *arguments, also_fine=also_fine)


def drop_connections(lab: Lab, user: str) -> None:
    force = ["-f"] if is_old() else []
    doveadm(lab, "kick", *force, user, also_fine=NO_SUCH_USER)


def switch_off(lab: Lab, user: str, missing: list[str]) -> None:
    """Takes effect at the user's next login."""
    if unknown := set(missing) - set(OPTIONAL):
        raise LabError(f"cannot switch off {', '.join(unknown)}; choose from {', '.join(OPTIONAL)}")
    offered = [name for name in CAPABILITIES if name not in missing]
    fields = [f"imap_capability={ALWAYS} {' '.join(offered)}"]
    if "SPECIAL-USE" not in missing:
        fields += special_uses()
    if "FOLDERS" in missing:
        fields += folder_settings("auto", "no")
    if "TOP-LEVEL" in missing:
        fields += ["namespace/inbox/prefix=INBOX.", "namespace/inbox/separator=."]
    # Spaces part the fields of a passwd-file, so those inside one are written as a variable.
    extra = " ".join("userdb_" + field.replace(" ", "%{env:LAB_SPACE}") for field in fields)
    path = lab.root / "etc/users" / user
    if path.exists():
        time.sleep(1.1)  # Dovecot looks at a file that it knows once a second.
    write_atomically(path, f"{user}:::::::{extra}\n".encode())


def renumber(lab: Lab, user: str, folder: str) -> None:
    """Gives the folder another UIDVALIDITY, and its messages other UIDs."""
    with lab.imap(user) as client:
        client.select(quoted_name(folder))
        validity = int(client.untagged_responses["UIDVALIDITY"][0])  # type: ignore[arg-type]
        client.uid("MOVE", "1:*", quoted_name(folder))
    doveadm(lab, "mailbox", "update", "-u", user, "--uid-validity", str(validity + 1000), folder)


def converse(lab: Lab, user: str, commands: list[str]) -> bytes:
    """Runs IMAP commands as a second client would. Returns the answers to the last one."""
    answers = b""
    with lab.imap(user) as client:
        for command in commands:
            client.send(f"lab {command}\r\n".encode())
            answers = b""
            while (line := client.readline()) and not line.startswith(b"lab "):
                answers += line
            if not line.startswith(b"lab OK"):
                raise LabError(f"{command}: {line.decode().strip()}")
    return answers


def quoted_name(folder: str) -> str:
    """A folder name in the modified UTF-7 of RFC 3501 section 5.1.3."""

    def shift(match: re.Match[str]) -> str:
        encoded = base64.b64encode(match[0].encode("utf-16-be"), b"+,")
        return f"&{encoded.decode().rstrip('=')}-"

    name = re.sub(r"[^ -~]+", shift, folder.replace("&", "&-"))
    return '"' + re.sub(r'["\\]', r"\\\g<0>", name) + '"'


def append(client: imaplib.IMAP4, folder: str, message: bytes, flags: str) -> None:
    # IMAP4.append would rewrite line endings.
    client.literal = message  # type: ignore[assignment]
    status, detail = client.xatom("APPEND", quoted_name(folder), f"({flags})")
    if status != "OK":
        raise LabError(f"cannot append to {folder}: {detail}")


def deliver(lab: Lab, user: str, folder: str, messages: Iterable[bytes], flags: str = "") -> None:
    with lab.imap(user) as client:
        client.create(quoted_name(folder))  # Answers NO if the folder exists.
        for message in messages:
            append(client, folder, message, flags)
