"""Runs clang-tidy on each batch of a build, unless the same content has passed before.

--analyze runs the static analyzer instead, on the product alone.
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path.cwd()
BUILD = Path(sys.argv[1]).resolve()
ANALYZE = "--analyze" in sys.argv[2:]
TIDY = ["clang-tidy", "--config-file=.clang-tidy"]
if ANALYZE:
    # A ninth of the usual steps for each function, so that it takes minutes.
    DEPTH = ("-Xclang", "-analyzer-config", "-Xclang", "max-nodes=25000")
    TIDY += ["--checks=-*,clang-analyzer-*", *(f"--extra-arg={word}" for word in DEPTH)]
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "postern/tidy"


def printed(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@functools.cache
def digest(name: str) -> bytes:
    return hashlib.sha256((BUILD / name).read_bytes()).digest()


def inputs_by_object() -> dict[str, list[str]]:
    """Every file that the compiler read for each object, as Ninja recorded it."""
    blocks = printed("ninja", "-C", str(BUILD), "-t", "deps").split("\n\n")
    lines = [block.strip().splitlines() for block in blocks if block.strip()]
    return {head.split(": #deps")[0]: [name.strip() for name in rest] for head, *rest in lines}


def check(source: str, stamp: Path) -> bool:
    run = subprocess.run(
        [*TIDY, "--quiet", "-p", str(BUILD), source], capture_output=True, text=True
    )
    if run.returncode == 0:
        stamp.touch()
    else:
        print(run.stdout or run.stderr, flush=True)
    return run.returncode == 0


def main() -> None:
    PASSED.mkdir(parents=True, exist_ok=True)
    rules = printed(*TIDY, "--version") + printed(*TIDY, "--dump-config")
    inputs = inputs_by_object()
    due = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        is_test = any(source.is_relative_to(top / "tests") for top in (ROOT, BUILD))
        if source.name == "embedded.cpp" or (ANALYZE and is_test):
            continue
        command = entry["command"]
        key = hashlib.sha256((rules + command.replace(str(ROOT), "")).encode())
        for name in inputs[command.split(" -o ")[1].split()[0]]:
            key.update(digest(name))
        if not (stamp := PASSED / key.hexdigest()).exists():
            due[entry["file"]] = stamp
    print(f"clang-tidy: {len(due)} to check", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        if not all(list(pool.map(check, due.keys(), due.values()))):
            sys.exit("clang-tidy found problems")


main()
