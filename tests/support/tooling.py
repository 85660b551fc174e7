"""Teams with tools, and scripted models that use them."""

import json
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

from tests.support import mcp_server
from tests.support.loopback import agree
from tests.support.wire import Say


def trial_server(*more, **settings):
    """It keeps its notes in the working directory."""
    return {
        "name": "trial",
        "command": sys.executable,
        "args": [mcp_server.__file__, str(Path.cwd()), *more],
        **settings,
    }


def noted(name):
    return Path(name).read_text().split() if Path(name).exists() else []


def still_running():
    alive = []
    for pid in map(int, noted("pids")):
        try:
            alive += [pid] * (psutil.Process(pid).status() != "zombie")
        except psutil.NoSuchProcess:
            continue
    return alive


def equipped(team, **backend):
    for agent in team["agents"]:
        agent["backend"] |= backend
    return team


def using(*uses, purpose="answer", model=None):
    """A script in which each use is a reply of its own, and the answer then repeats the results."""

    def reply(seen):
        if seen.purpose != purpose or model not in (None, seen.model):
            return agree(seen)
        if len(seen.results) < len(uses):
            return Say("Let me see.", uses=[uses[len(seen.results)]])
        return f"{seen.model} found: {' | '.join(result[:300] for result in seen.results)}"

    return reply


@contextmanager
def over_http(key):
    """The trial server at an address, for those with its key."""
    folder = Path.cwd()

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *args):
            pass

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            status, body = 202, b""
            if self.headers["authorization"] != f"Bearer {key}":
                status = 401
            elif request.get("params", {}).get("name") == "flood":
                status, body = 200, b"x" * 9_000_000
            elif "id" in request:
                reply = {"jsonrpc": "2.0", "id": request["id"], **mcp_server.reply_to(folder, request)}
                status, body = 200, json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/mcp"
        server.shutdown()
