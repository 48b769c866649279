"""Checks that each folder includes only what docs/architecture.md allows it."""

import re
import sys
from pathlib import Path

MAY_INCLUDE = {
    "policy": ("policy/",),
    "connectors": ("connectors/", "policy/values/"),
    "web": ("web/", "policy/values/"),
    "gateway": ("gateway/", "web/", "connectors/", "policy/"),
}
# Headers that only some folders may use.
ONLY_IN = {
    "sqlite3.h": ("gateway/base/", "gateway/mirror/"),
    "gmime/": ("connectors/mime/reader/",),
    "gumbo.h": ("connectors/mime/reader/",),
    "poppler": ("connectors/mime/",),
    "libical/": ("connectors/ical/worker/",),
    # The dashboard builds on the rest. Only what opens the listeners knows of it.
    "gateway/admin/": ("gateway/admin/", "gateway/control/serving.cpp"),
    "gateway/owner/": ("gateway/owner/", "gateway/admin/", "gateway/control/serving.cpp"),
}
IMPURE = re.compile(r"(unistd\.h|fcntl\.h|sys/.*|.*stream|filesystem|thread|random)$")
MOST_ASIO_FILES = 10


def main() -> None:
    problems = []
    with_asio = set()
    for layer, allowed in MAY_INCLUDE.items():
        for path in sorted(Path(layer).rglob("*.[ch]pp")):
            for bracket, name in re.findall(r'^#include (["<])(.*?)[">]', path.read_text(), re.M):
                homes = [home for start, home in ONLY_IN.items() if name.startswith(start)]
                if (
                    (bracket == '"' and not name.startswith(allowed))
                    or any(not str(path).startswith(home) for home in homes)
                    or (layer == "policy" and IMPURE.match(name))
                ):
                    problems.append(f"{path} may not include {name}")
                if name.startswith(("boost/asio", "boost/beast")):
                    with_asio.add(path)
    if len(with_asio) > MOST_ASIO_FILES or any(path.suffix == ".hpp" for path in with_asio):
        problems.append(f"Asio and Beast belong in at most {MOST_ASIO_FILES} .cpp files")
    if problems:
        sys.exit("\n".join(problems))


main()
