"""Prints a mail as JSON, as read by a parser that shares no code with Postern's."""

import base64
import email
import email.policy
import json
import sys

with open(sys.argv[1], "rb") as file:
    message = email.message_from_binary_file(file, policy=email.policy.default)


def people(name):
    found = message[name].addresses if message[name] else []
    return [{"name": person.display_name, "address": person.addr_spec} for person in found]


html = message.get_body(("html",))

print(json.dumps({
    "headers": [name.lower() for name in message.keys()],
    **{name: people(name) for name in ("from", "to", "cc")},
    "subject": message["Subject"] or "",
    "in_reply_to": (message["In-Reply-To"] or "").strip(),
    "references": (message["References"] or "").split(),
    "text": message.get_body(("plain",)).get_content().replace("\r\n", "\n"),
    "html": html.get_content().replace("\r\n", "\n") if html else None,
    "parts": [part.get_content_type() for part in message.walk()],
    "attachments": [
        {
            "filename": part.get_filename(),
            "content_type": part.get_content_type(),
            "base64": base64.b64encode(part.get_payload(decode=True)).decode(),
        }
        for part in message.iter_attachments()
    ],
}))
