"""Checks the borders between folders that docs/architecture.md describes."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAY_INCLUDE = {
    "policy/": ("policy/",),
    "connectors/": ("connectors/", "policy/values/"),
    "web/": ("web/", "policy/values/"),
    "gateway/core/": ("gateway/", "connectors/", "policy/"),
    "gateway/": ("gateway/", "web/", "connectors/", "policy/"),
}
WIRING = "gateway/programs/postern/wiring/gateway.hpp"

# Headers that only some files may include.
ONLY_IN = {
    "sqlite3.h": ("gateway/base/sqlite.cpp",),
    "gmime/": ("connectors/mime/reader/",),
    "gumbo.h": ("connectors/mime/reader/",),
    "gsf/": ("connectors/mime/reader/",),
    "turbojpeg.h": ("connectors/mime/reader/",),
    "stb/": ("connectors/mime/reader/",),
    "poppler": ("connectors/mime/",),
    "libical/": ("connectors/ical/worker/",),
}
IMPURE = re.compile(r"(unistd\.h|fcntl\.h|sys/.*|.*stream|filesystem|thread|random)$")
MOST_ASIO_FILES = 10
MOST_CORE_LINES = 6000

# Names that only some of the gateway's files may use.
NAMED_ONLY_IN = {
    # What opens a connection.
    r"submit_(smtp|graph)|check_smtp|open_(imap|caldav|graph_\w+)|net::dial\w*"
    r"|mcp::(over_\w+|Session|find_authorization)|oauth::ask"
    r"|(smtp|imap)::\w+|graph::Client|connectors::discover|oauth::(redeem|refresh|poll|ask_for\w+)":
    ("gateway/core/egress/",),
    # The others are programs that talk to a gateway.
    r"Client::to_url": (
        "gateway/core/egress/",
        "gateway/frontends/cli/reach.cpp",
        "gateway/frontends/cli/relay.cpp",
        "gateway/programs/assistant/",
        "gateway/programs/postern/demo/",
    ),
    r"Keys|read_key": (
        "gateway/core/",
        "gateway/features/upkeep/",
        "gateway/frontends/cli/upkeep.cpp",
        WIRING,
    ),
    r"Gateway": ("gateway/programs/postern/",),
}
# Names that some files may not use. A tool writes only through the core, and a standing approval
# reads what an action does, never how it is drawn.
NEVER_IN = {
    r"gateway/features/.*tools\.cpp": r"Tx|sql::\w+|store::\w+",
    r"gateway/features/automation/": r"web::\w+",
}
COMMENT_OR_LITERAL = re.compile(
    r"""R"(\w*)\(.*?\)\1"|"(\\.|[^"\\])*"|'(\\.|[^'\\])'|//[^\n]*""", re.S
)

Files = dict[str, str]


def includes(text: str) -> list[tuple[str, str]]:
    return re.findall(r'^#include (["<])(.*?)[">]', text, re.M)


def folder_of(path: str) -> str:
    return path.rpartition("/")[0] + "/"


def features(files: Files) -> dict[str, str]:
    """The folder of each class that is a Feature."""
    return {
        name: folder_of(path)
        for path, text in files.items()
        for name in re.findall(r"^class (\w+)(?: final)? : public Feature\b", text, re.M)
    }


def registered(files: Files) -> list[str]:
    return re.findall(r"registry\.add<(\w+)>", files[WIRING])


def check_registration(files: Files) -> Iterator[str]:
    folders = features(files)
    known = {folders[name] for name in registered(files)} | {"gateway/features/registry/"}
    for folder in {folder_of(path) for path in files if path.startswith("gateway/features/")}:
        if not folder.startswith(tuple(known)):
            yield f"{folder} has no Feature that {WIRING} registers"
    for name in folders.keys() - registered(files):
        yield f"{WIRING} does not register {name}"


def check_includes(files: Files) -> Iterator[str]:
    layers = ["gateway/base/", "gateway/core/", "gateway/features/registry/"]
    folders = features(files)
    layers += [folders[name] for name in registered(files)]
    layers += ["gateway/features/", "gateway/frontends/", "gateway/programs/"]

    def height(path: str) -> int:
        return next((i for i, layer in enumerate(layers) if path.startswith(layer)), -1)

    for path, text in files.items():
        allowed = next(tops for top, tops in MAY_INCLUDE.items() if path.startswith(top))
        for bracket, name in includes(text):
            homes = [home for start, home in ONLY_IN.items() if name.startswith(start)]
            if (
                (bracket == '"' and (not name.startswith(allowed) or height(name) > height(path)))
                or any(not path.startswith(home) for home in homes)
                or (path.startswith("policy/") and IMPURE.match(name))
            ):
                yield f"{path} may not include {name}"


def check_cycles(files: Files) -> Iterator[str]:
    uses = graphlib.TopologicalSorter[str]()
    for path, text in files.items():
        folders = {folder_of(name) for bracket, name in includes(text) if bracket == '"'}
        uses.add(folder_of(path), *(folders - {folder_of(path)}))
    try:
        uses.prepare()
    except graphlib.CycleError as cycle:
        yield "These folders include one another: " + " -> ".join(reversed(cycle.args[1]))


def check_names(files: Files) -> Iterator[str]:
    for path, text in files.items():
        if not path.startswith("gateway/"):
            continue
        barred = [names for names, homes in NAMED_ONLY_IN.items() if not path.startswith(homes)]
        barred += [names for paths, names in NEVER_IN.items() if re.match(paths, path)]
        code = COMMENT_OR_LITERAL.sub(" ", text)
        for names in barred:
            if found := re.search(rf"\b({names})\b", code):
                yield f"{path} may not use {found[0]}"


def check_sizes(files: Files) -> Iterator[str]:
    asio = [path for path, text in files.items() if re.search("<boost/(asio|beast)", text)]
    if len(asio) > MOST_ASIO_FILES or any(path.endswith(".hpp") for path in asio):
        yield f"Asio and Beast belong in at most {MOST_ASIO_FILES} .cpp files"
    core = sum(text.count("\n") for path, text in files.items() if path.startswith("gateway/core/"))
    if core > MOST_CORE_LINES:
        yield f"gateway/core/ has {core} lines. Keep it within {MOST_CORE_LINES}, to be reviewable"


def main() -> None:
    files = {
        str(path): path.read_text()
        for top in ("policy", "connectors", "web", "gateway")
        for path in sorted(Path(top).rglob("*.[ch]pp"))
    }
    checks = (check_registration, check_includes, check_cycles, check_names, check_sizes)
    if problems := [problem for check in checks for problem in check(files)]:
        sys.exit("\n".join(problems))


main()
