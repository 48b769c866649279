"""Times one query in mu, notmuch and notmuch's library, and prints what each took and found.

Node needs milliseconds to start a program, which would count against the commands.
"""

import itertools
import json
import statistics
import subprocess
import sys
import time

import notmuch2

LIMIT = 20
MU_FOUND_NOTHING = (2, 4)


def command(*words, also_fine=()):
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, close_fds=False)
    if done.returncode not in also_fine:
        done.check_returncode()
    return done.stdout.splitlines()


def mu(query):
    order = ("--sortfield=date", "--reverse", f"--maxnum={LIMIT}")
    return command("/usr/bin/mu", "find", *order, "--", query, also_fine=MU_FOUND_NOTHING)


def notmuch(query):
    return command("/usr/bin/notmuch", "search", f"--limit={LIMIT}", "--", query)


def library(query, database=notmuch2.Database()):
    found = database.messages(query, sort=database.SORT.NEWEST_FIRST)
    return [(m.date, m.header("from"), m.header("subject")) for m in itertools.islice(found, LIMIT)]


def measure(search, query, runs=7, warm_up=2):
    times = []
    for _ in range(warm_up + runs):
        began = time.perf_counter()
        found = search(query)
        times.append(1000 * (time.perf_counter() - began))
    return {"time": statistics.median(times[warm_up:]), "hits": len(found)}


if __name__ == "__main__":
    _, for_mu, for_notmuch = sys.argv
    peers = [measure(mu, for_mu), measure(notmuch, for_notmuch), measure(library, for_notmuch)]
    print(json.dumps({"peers": peers, "dates": [date for date, *_ in library(for_notmuch)]}))
