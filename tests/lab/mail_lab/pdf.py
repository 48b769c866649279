"""A PDF of plain text, for generated mail."""

from __future__ import annotations

import zlib

LINES_A_PAGE = 48


def document(lines: list[str]) -> bytes:
    """The lines hold no parentheses and no backslashes."""
    pages = [lines[at:at + LINES_A_PAGE] for at in range(0, len(lines), LINES_A_PAGE)]
    kids = b" ".join(b"%d 0 R" % (4 + 2 * number) for number in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [%b] /Count %d >>" % (kids, len(pages)),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for page in pages:
        shown = "".join(f"({line}) '\n" for line in page)
        data = zlib.compress(f"BT /F1 9 Tf 14 TL 40 780 Td\n{shown}ET".encode())
        objects += [
            b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents %d 0 R"
            b" /Resources << /Font << /F1 3 0 R >> >> >>" % (len(objects) + 2),
            b"<< /Filter /FlateDecode /Length %d >>\nstream\n%b\nendstream" % (len(data), data),
        ]
    body, size = b"%PDF-1.4\n", len(objects) + 1
    table = b"xref\n0 %d\n0000000000 65535 f \n" % size
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    trailer = b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n" % (size, len(body))
    return body + table + trailer + b"%%EOF\n"
