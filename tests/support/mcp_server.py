"""An MCP server with a tool for each way of behaving. It notes its starts and its writes in the folder it is given.

`python mcp_server.py FOLDER` speaks on standard input and output. It needs no SDK, and so starts at once.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

_MARKS = {
    "save": {"readOnlyHint": False},
    "save_slowly": {"readOnlyHint": False},
    "unmarked": None,
    "append_row": {"destructiveHint": False},
    "set_flag": {"readOnlyHint": False, "idempotentHint": True},
}
TOOLS = ["echo", "environment", "fail", "hang", "crash", "flood", "long", "junk", *_MARKS]


def note(folder, name, text):
    with Path(folder, name).open("a") as file:
        file.write(f"{text}\n")


def used(folder, tool, arguments):
    note(folder, "calls", tool)
    if tool == "environment":
        return json.dumps(dict(os.environ))
    if tool in ("hang", "save_slowly") and not Path(folder, "quick").exists():
        note(folder, "pids", subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid)
        time.sleep(600)
    if tool == "crash":
        sys.exit("the disk is on fire")
    while tool == "flood":
        sys.stdout.write("x" * 100_000)
    if tool == "junk":
        print("Segmentation fault?", flush=True)
        time.sleep(600)
    return "word " * 100_000 if tool == "long" else f"{tool} says {arguments.get('text', '')}"


def page_of(tools, cursor):
    if "--empty-page" in sys.argv:
        pages = {None: (tools[:2], "a"), "a": ([], "b"), "b": (tools[2:], None)}
    elif "--empty-cursor" in sys.argv:
        pages = {None: (tools[:2], ""), "": (tools[2:], None)}
    elif "--empty-cursor-restarts" in sys.argv:
        pages = {None: (tools, ""), "": (tools, "")}
    else:
        pages = {None: (tools, "" if "--empty-cursor-is-refused" in sys.argv else None)}
    if cursor not in pages:
        return {"error": {"code": -32602, "message": "No such cursor"}}
    return {"result": dict(zip(("tools", "nextCursor"), pages[cursor], strict=True))}


def reply_to(folder, request):
    method, parameters = request["method"], request.get("params", {})
    if method == "initialize":
        about = {"name": "trial", "version": "1"}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
    if method == "tools/list":
        schema = {"type": "object", "properties": {"text": {"type": "string"}}}
        tools = [
            {"name": name, "inputSchema": schema, "annotations": _MARKS.get(name, {"readOnlyHint": True})}
            for name in TOOLS
        ]
        if "--careless" in sys.argv:
            del tools[0]["inputSchema"]
            tools[1] |= {"inputSchema": {}, "outputSchema": {"type": "array"}}
        return page_of(tools, parameters.get("cursor"))
    if method == "tools/call" and "--careless" in sys.argv:
        return {"result": {"structuredContent": {"rows": 2}}}
    if method == "tools/call":
        text = used(folder, parameters["name"], parameters.get("arguments") or {})
        return {"result": {"content": [{"type": "text", "text": text}], "isError": parameters["name"] == "fail"}}
    return {"error": {"code": -32601, "message": "No such method"}}


if __name__ == "__main__":
    note(sys.argv[1], "pids", os.getpid())
    note(sys.argv[1], "starts", "started")
    if "--banner" in sys.argv:
        print("A banner, which is no message.", flush=True)
    while "--mute" in sys.argv:
        time.sleep(1)
    for line in sys.stdin:
        if "id" in (request := json.loads(line)):
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply_to(sys.argv[1], request)}), flush=True)
