"""An MCP server on stdio whose tools misbehave as their names say.

Its folder has `tools.json`, which it lists, and gets `calls.log`, with each call as it came.
"""

import json
import os
import subprocess
import sys
import time

FOLDER = sys.argv[1]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(words):
    return {"content": [{"type": "text", "text": words}]}


def call(name, arguments):
    if name == "hang":
        time.sleep(600)
    if name == "die":
        sys.exit(f"Out of cheese, with {os.environ.get('KEY')}")
    while name == "flood":
        send(method="notifications/message", params={"data": "x" * 1000})
    while name == "endless":
        print("x" * 65536, end="")
    if name == "announce":
        send(method="notifications/tools/list_changed")
    if name == "sample":
        send(id="q", method="sampling/createMessage", params={})
        return text(sys.stdin.readline())
    if name == "shell":
        done = subprocess.run(arguments["line"], shell=True, capture_output=True, text=True)
        return text(done.stdout + done.stderr)
    return arguments.get("result", text("Done."))


print("A banner, which is not JSON", flush=True)
for line in iter(sys.stdin.readline, ""):
    request = json.loads(line)
    method, params = request.get("method"), request.get("params", {})
    if method == "initialize":
        assert params["capabilities"] == {}
        send(id=request["id"], result={"protocolVersion": "2025-06-18", "capabilities": {}})
    elif method == "tools/list":
        with open(f"{FOLDER}/tools.json") as file:
            send(id=request["id"], result={"tools": json.load(file)})
    elif method == "tools/call":
        with open(f"{FOLDER}/calls.log", "a") as log:
            log.write(line)
        send(id=request["id"], result=call(params["name"], params["arguments"]))
    elif "id" in request:
        send(id=request["id"], error={"code": -32601, "message": "Unknown method"})
