"""Microsoft Graph's mail: folders, messages, delta queries, attachments and sending.

POST /lab/graph-mail/ADDRESS acts as the mailbox's owner would. See Store.steer.
"""

from __future__ import annotations

import base64
import binascii
import re
import secrets
from collections import defaultdict
from email import policy
from typing import Any

from .graph import MOST_BYTES, Call, Graph, error, not_found
from .graph_mail_store import RECOVERABLE, Folder, Mail, Store, addresses, parsed
from .web import Answer, Cloud, Request

MOST_FILTERED = 5000
LEAST_UPLOAD = 3_000_000
# Exchange stores a message as properties, and writes its MIME anew.
EXCHANGE_FIELDS = b"Content-Language: en-US\r\nX-MS-TNEF-Correlator:\r\n"


def selected(whole: dict[str, Any], select: str) -> dict[str, Any]:
    names = select.split(",") if select else list(whole)
    if unknown := set(names) - set(whole):
        raise error(400, "RequestBroker--ParseUri", f"Could not find a property named {unknown}.")
    return {name: value for name, value in whole.items() if name in ("id", "@odata.type", *names)}


def content_of(mail: Mail) -> dict[str, Any]:
    mime = parsed(mail.raw)
    body = mime.get_body()

    def people(name: str) -> list[Any]:
        return [{"emailAddress": {"address": address}} for address in addresses(mime, name)]

    return {
        "subject": str(mime["Subject"]),
        "body": {"contentType": "text", "content": body.get_payload() if body else ""},
        "from": next(iter(people("From")), None),
        **{f"{name}Recipients": people(name) for name in ("to", "cc", "bcc")},
    }


def described(call: Call, mail: Mail, select: str = "") -> dict[str, Any]:
    whole = {
        "id": mail.id if call.immutable else mail.passing_id,
        "changeKey": f"CQAA{mail.changes}",
        "parentFolderId": mail.folder,
        "receivedDateTime": mail.arrived,
        "isRead": mail.read,
        "isDraft": mail.draft,
        "categories": mail.categories,
        "flag": {"flagStatus": "flagged" if mail.flagged else "notFlagged"},
    }
    brief = select and set(select.split(",")) <= set(whole)
    return selected(whole if brief else whole | content_of(mail), select)


def json_of(call: Call, *allowed: str) -> dict[str, Any]:
    if call.headers.get("Content-Type") != "application/json" or set(call.json()) - set(allowed):
        raise error(400, "UnableToDeserializePostBody", "were unable to deserialize")
    return dict(call.json())


def mime_of(call: Call) -> bytes:
    if call.headers.get("Content-Type") != "text/plain":
        raise error(400, "UnableToDeserializePostBody", "were unable to deserialize")
    try:
        return base64.b64decode(call.body, validate=True)
    except binascii.Error:
        raise error(400, "ErrorMimeContentInvalidBase64String", "Invalid base64 string.") from None


def attach(mail: Mail, about: dict[str, Any], data: bytes) -> None:
    mime = parsed(mail.raw)
    maintype, _, subtype = about["contentType"].partition(";")[0].partition("/")
    cid = f"<{about['contentId']}>" if about["isInline"] else None
    disposition = "inline" if cid else "attachment"
    mime.add_attachment(
        data, maintype, subtype, filename=about["name"], cid=cid, disposition=disposition
    )
    mail.raw = mime.as_bytes(policy=policy.SMTP)
    mail.changes += 1


class GraphMail:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.stores: defaultdict[str, Store] = defaultdict(Store)
        self.uploads: dict[str, tuple[Mail, dict[str, Any], bytearray]] = {}

    def about(self, call: Call, folder: Folder) -> dict[str, Any]:
        whole = {
            **({"@odata.type": "#microsoft.graph.mailSearchFolder"} if folder.searches else {}),
            "id": folder.id,
            "displayName": folder.name,
            "childFolderCount": len(self.stores[call.user].children(folder.id)),
        }
        return selected(whole, call.query.get("$select", ""))

    def folder(self, call: Call, name: str) -> Answer:
        return Answer(200, self.about(call, self.stores[call.user].folder(name)))

    def children(self, call: Call, name: str) -> Answer:
        store = self.stores[call.user]
        parent = store.folder(name).id if name else ""
        children = store.children(parent)
        if call.method == "GET":
            return self.graph.page(call, [self.about(call, folder) for folder in children])
        folder = Folder(json_of(call, "displayName")["displayName"], parent)
        if folder.name.lower() in (other.name.lower() for other in children):
            return error(409, "ErrorFolderExists", "A folder with that name already exists.")
        store.folders[folder.id] = folder
        return Answer(201, self.about(call, folder))

    def delta(self, call: Call, name: str) -> Answer:
        store = self.stores[call.user]
        mails = store.inside(store.folder(name))[::-1]
        state = self.graph.delta_state(call)
        if state and store.late:
            return self.graph.page(call, [], delta=state)
        query, before = state or (call.query, {})
        if "$filter" in query:
            if not (bound := re.fullmatch(r"receivedDateTime ge (\S+)", query["$filter"])):
                return error(400, "ErrorInvalidUrlQuery", "The '$filter' is not supported.")
            mails = [mail for mail in mails if mail.arrived >= bound[1]][:MOST_FILTERED]
        changes, after = [], {}
        for mail in mails:
            told = described(call, mail, query.get("$select", ""))
            after[told["id"]] = (mail.changes, mail.read)
            changed, read = before.get(told["id"], (None, None))
            if changed != mail.changes:
                changes.append(told)
            elif read != mail.read:
                changes.append(described(call, mail, "isRead,parentFolderId"))
        gone = [told["id"] for told in changes if store.repeats] + list(set(before) - set(after))
        changes += [{"id": key, "@removed": {"reason": "deleted"}} for key in gone]
        return self.graph.page(call, changes, delta=(query, after))

    def find(self, call: Call, key: str) -> Mail:
        mails = self.stores[call.user].mails
        found = mails.get(key) or next((m for m in mails.values() if m.passing_id == key), None)
        if not found:
            raise not_found()
        return found

    def get(self, call: Call, key: str) -> Answer:
        mail = self.find(call, key)
        told = described(call, mail, call.query.get("$select", ""))
        if call.query.get("$expand", "").startswith("attachments"):
            files = parsed(mail.raw).iter_attachments()
            told["attachments"] = [{"name": f.get_filename(), "size": len(str(f))} for f in files]
        return Answer(200, told)

    def value(self, call: Call, key: str) -> Answer:
        return Answer(200, self.find(call, key).raw, {"Content-Type": "text/plain"})

    def patch(self, call: Call, key: str) -> Answer:
        mail = self.find(call, key)
        wish = json_of(call, "isRead", "flag", "categories", "singleValueExtendedProperties")
        mail.read = wish.pop("isRead", mail.read)
        mail.categories = wish.get("categories", mail.categories)
        if "flag" in wish:
            mail.flagged = {"flagged": True, "notFlagged": False}[wish["flag"]["flagStatus"]]
        for one in wish.get("singleValueExtendedProperties", []):
            mail.properties[one["id"]] = one["value"]
        mail.changes += bool(wish)
        return Answer(200, described(call, mail))

    def move(self, call: Call, key: str) -> Answer:
        mail = self.find(call, key)
        mail.move(self.stores[call.user].folder(json_of(call, "destinationId")["destinationId"]).id)
        return Answer(201, described(call, mail))

    def delete(self, call: Call, key: str) -> Answer:
        mail = self.find(call, key)
        if mail.folder == RECOVERABLE:
            return error(403, "ErrorCannotDeleteObject", "Object cannot be deleted.")
        mail.move(RECOVERABLE)
        return Answer(204)

    def create(self, call: Call) -> Answer:
        store, raw = self.stores[call.user], EXCHANGE_FIELDS + mime_of(call)
        draft = store.add(raw, store.folder("drafts").id, read=True, draft=True)
        return Answer(201, described(call, draft))

    def add_file(self, call: Call, key: str) -> Answer:
        about = json_of(
            call, "@odata.type", "name", "contentType", "contentBytes", "contentId", "isInline"
        )
        attach(self.find(call, key), about, base64.b64decode(about["contentBytes"]))
        return Answer(201, {"id": secrets.token_urlsafe()})

    def begin_upload(self, call: Call, key: str) -> Answer:
        about = json_of(call, "AttachmentItem")["AttachmentItem"]
        if about["size"] < LEAST_UPLOAD:
            return error(400, "ErrorAttachmentSizeShouldNotBeLessThanMinimumSize", "Too small.")
        token = secrets.token_urlsafe()
        self.uploads[token] = (self.find(call, key), about, bytearray())
        url = f"{self.graph.cloud.url}/api/v2.0/AttachmentSessions('1')?authtoken={token}"
        return Answer(201, {"uploadUrl": url, "nextExpectedRanges": ["0-"]})

    def upload(self, request: Request) -> Answer:
        if "Authorization" in request.headers:
            return error(401, "InvalidAudienceForResource", "The URL needs no token.")
        mail, about, data = self.uploads[request.query["authtoken"]]
        expected = f"bytes {len(data)}-{len(data) + len(request.body) - 1}/{about['size']}"
        if request.headers.get("Content-Range") != expected or len(request.body) > MOST_BYTES:
            return error(416, "InvalidRange", "That range is not the next.")
        data += request.body
        if len(data) < about["size"]:
            return Answer(200, {"nextExpectedRanges": [str(len(data))]})
        attach(mail, about, bytes(data))
        return Answer(201)

    def send_draft(self, call: Call, key: str) -> Answer:
        draft = self.find(call, key)
        answer = self.send(call, draft.raw)
        if answer.status == 202:
            draft.move(RECOVERABLE)
        return answer

    def send(self, call: Call, raw: bytes = b"") -> Answer:
        store, raw = self.stores[call.user], raw or mime_of(call)
        mime = parsed(raw)
        senders, recipients = addresses(mime, "From"), addresses(mime, "To", "Cc", "Bcc")
        if not set(map(str.lower, senders)) <= {call.user, *self.graph.boxes[call.user].aliases}:
            return error(403, "ErrorSendAsDenied", "The user may not send as that account.")
        if not recipients:
            return error(400, "ErrorInvalidRecipients", "At least one recipient is not valid.")
        head, gap, body = raw.partition(b"\r\n\r\n")
        head = re.sub(rb"(?im)^Bcc:.*\n([ \t].*\n)*", b"", head)
        delivered = (head + gap + body).decode()
        store.sent.append({"mail_from": senders[0], "rcpt_to": recipients, "raw": delivered})
        store.add(EXCHANGE_FIELDS + raw, store.folder("sentitems").id, read=True)
        return Answer(202)

    def control(self, request: Request, address: str) -> Answer:
        return Answer(200, self.stores[address].steer(request.json()))


def install(cloud: Cloud) -> None:
    graph = Graph.of(cloud)
    double = GraphMail(graph)
    read, write = "Mail.Read Mail.ReadWrite", "Mail.ReadWrite"
    children, message = "/me/mailFolders(?:/([^/]+)/childFolders)?", "/me/messages/([^/]+)"
    graph.route("GET", children, read, double.children)
    graph.route("POST", children, write, double.children)
    graph.route("GET", "/me/mailFolders/([^/]+)", read, double.folder)
    graph.route("GET", "/me/mailFolders/([^/]+)/messages/delta", read, double.delta)
    graph.route("GET", message, read, double.get)
    graph.route("GET", rf"{message}/\$value", read, double.value)
    graph.route("PATCH", message, write, double.patch)
    graph.route("POST", f"{message}/move", write, double.move)
    graph.route("DELETE", message, write, double.delete)
    graph.route("POST", "/me/messages", write, double.create)
    graph.route("POST", f"{message}/attachments", write, double.add_file)
    graph.route("POST", f"{message}/attachments/createUploadSession", write, double.begin_upload)
    cloud.route("PUT", "/api/v2.0/AttachmentSessions.*", double.upload)
    graph.route("POST", f"{message}/send", "Mail.Send", double.send_draft)
    graph.route("POST", "/me/sendMail", "Mail.Send", double.send)
    cloud.route("POST", "/lab/graph-mail/([^/]+)", double.control)
