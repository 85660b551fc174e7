"""A Hugging Face hub on loopback with one repository. A download pauses halfway until `go_on` is set."""

import json
import threading
from contextlib import suppress
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
"""The one model that tests download from the real hub."""

_COMMIT = "a" * 40


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        hub = self.server
        hub.requests.append(self.path)
        if self.path.startswith((f"/api/models/{hub.repo}?", f"/api/models/{hub.repo}/")):
            siblings = [{"rfilename": name, "size": hub.listed_size(path)} for name, path in hub.files.items()]
            content = json.dumps({"id": hub.repo, "sha": _COMMIT, "siblings": siblings}).encode()
        elif file := hub.files.get(self.path.rpartition("/")[2]):
            content = file.read_bytes()
        else:
            return self.send_error(hub.refusal)
        headers = {"etag": f'"{sha256(content).hexdigest()}"', "x-repo-commit": _COMMIT}
        start = int(self.headers.get("range", "bytes=0-")[6:-1]) if hub.serves_ranges else 0
        if start:
            hub.resumed_at.append(start)
            headers["content-range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        content = content[start:]
        headers["content-length"] = len(content)
        self.send_response(206 if start else 200)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(OSError):
            if self.command == "GET":
                self.wfile.write(content[: len(content) // 2])
                if "/resolve/" in self.path:
                    hub.halfway.set()
                    hub.go_on.wait(120)
                self.wfile.write(content[len(content) // 2 :])
        return None

    do_HEAD = do_GET


class Hub(ThreadingHTTPServer):
    def __init__(self, repo, files):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.repo, self.files, self.requests = repo, files, []
        self.refusal = 404
        self.serves_ranges, self.resumed_at = True, []
        self.halfway, self.go_on = threading.Event(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def listed_size(self, path):
        return path.stat().st_size

    def __exit__(self, *args):
        self.go_on.set()
        self.shutdown()
        super().__exit__(*args)
