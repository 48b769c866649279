"""Prints, as JSON, what Python's email package reads in the files 0.eml to N-1.eml of a folder."""

import email
import email.policy
import json
import sys
from pathlib import Path


def people(header):
    # Raw UTF-8 in an address (RFC 6532) comes back as surrogates.
    return "|".join(
        f"{person.display_name}<{person.addr_spec}>"
        .encode("utf-8", "surrogateescape").decode("utf-8")
        for person in (header.addresses if header else [])
    )


def describe(path):
    mail = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
    return {
        "subject": str(mail["subject"] or ""),
        "people": [people(mail[name]) for name in ("from", "to", "cc", "bcc")],
        "text": mail.get_body(("plain",)).get_content().replace("\r\n", "\n"),
        "files": [
            [
                part["content-disposition"].params.get("filename", ""),
                part.get_content_type(),
                part.get_payload(decode=True).hex(),
            ]
            for part in mail.iter_attachments()
        ],
        "defects": [repr(defect) for part in mail.walk() for defect in part.defects],
    }


folder, count = Path(sys.argv[1]), int(sys.argv[2])
json.dump([describe(folder / f"{number}.eml") for number in range(count)], sys.stdout)
