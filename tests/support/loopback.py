"""A model server on loopback that answers from a script and remembers every request."""

import json
import re
import selectors
import sys
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import takewhile

from massgen_core.analyst import exam
from massgen_core.studies.exam import HOUSE_RULES, PAPERS, RUBRIC
from tests.support import wire
from tests.support.wire import Say

_FORMATS = {
    "/responses": wire.responses,
    "/messages": wire.anthropic,
    ":streamGenerateContent": wire.gemini,
    "/api/chat": wire.ollama,
    "/chat/completions": wire.chat,
    "/converse-stream": wire.bedrock,
    ":streamRawPredict": wire.anthropic,
}


def _texts(value):
    if isinstance(value, str):
        return [value]
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [text for key in ("content", "parts", "text") for text in _texts(value.get(key) or [])]


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict
    hung_up: bool = False

    @property
    def model(self):
        named = re.search(r"(?:models?|deployments|endpoints)/([^:/]+)", self.path)
        return self.body.get("model") or named[1]

    @property
    def prompt(self):
        """The last message, before any use of tools."""
        messages = self.body.get("messages") or self.body.get("input") or self.body["contents"]
        before_tools = list(takewhile(lambda message: "tool_calls" not in message, messages))
        return "\n".join(_texts(before_tools[-1]))

    @property
    def offered(self):
        """The tools' names, in a request for chat completions."""
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]

    @property
    def results(self):
        """Of the tools that it has used in this turn, likewise."""
        return [message["content"] for message in self.body["messages"] if message["role"] == "tool"]

    @property
    def answers(self):
        return dict(re.findall(r'<answer label="(\w+)">(.*?)</answer>', self.prompt, re.DOTALL))

    @property
    def purpose(self):
        job = self.prompt.rpartition("</answer>")[2]
        if "</text>" in job and '"ideas":' in job:
            return "exam" if exam.FACT in self.prompt else "reading"
        if HOUSE_RULES in self.prompt:
            return "judge's exam"
        if '{"groups":' in job:
            return "grouping"
        if not self.answers:
            return "answer"
        marks = {
            "VOTE:": "ballot",
            "RANK:": "ranking",
            "Yes or No": "score",
            "what makes": "reason",
            "final answer": "present",
        }
        return next((purpose for mark, purpose in marks.items() if mark in job), "revise")

    def reading(self, positions=None, ideas=None, against=None, given=None):
        """An analyst's reply. Each label has phrases, and is cited wherever a sentence holds one of them."""

        def cited(phrases, tag="text"):
            blocks = "\n".join(re.findall(rf"^<{tag}\b.*?^</{tag}>", self.prompt, re.DOTALL | re.MULTILINE))
            sentences = re.findall(r"^(\d+) (.*)", blocks, re.MULTILINE)
            return [int(number) for number, text in sentences if any(phrase in text for phrase in phrases)]

        def claims(labels):
            return [
                {
                    "label": label,
                    "for": cited(phrases),
                    "against": cited((against or {}).get(label, ())),
                    "given": cited((given or {}).get(label, ()), "given"),
                }
                for label, phrases in (labels or {}).items()
            ]

        return json.dumps({"positions": claims(positions), "ideas": claims(ideas)})

    @property
    def is_second_look(self):
        """Whether it is the reading's last call, which looks for later ideas in earlier texts."""
        return self.purpose == "reading" and '"positions":' not in self.prompt.rpartition("</text>")[2]

    def groups(self, phrases):
        """A judge's grouping of its reasons. Each label has a phrase, and takes the lines that hold it."""
        lines = [json.loads(line) for line in self.prompt.splitlines() if line.startswith("[")]
        groups = [
            {"label": label, "lines": [n for n, _, why in lines if phrase in why]} for label, phrase in phrases.items()
        ]
        return json.dumps({"groups": groups})

    def ballot(self, for_text, reason="It is the clearest.", improve=False):
        """A ballot for the answer that holds `for_text`. `{label}` in the reason becomes its label."""
        label = next(label for label, text in self.answers.items() if for_text in text)
        return f"REASON: {reason.replace('{label}', label)}\nVOTE: {label}\nIMPROVE: {'yes' if improve else 'no'}"

    def ranking(self, key=str, reason="It is the clearest."):
        """A ranking of the answers, sorted by `key`. `{label}` in the reason becomes the label of the first."""
        labels = sorted(self.answers, key=lambda label: key(self.answers[label]))
        return f"REASON: {reason.replace('{label}', labels[0])}\nRANK: {', '.join(labels)}"


def passes_exam(seen):
    """A right reply to the analyst's exam."""
    ideas = {
        "The farms have no bus": ["bus"],
        "Publicity": ["advertise", "poster"],
        "Drivers can be found": ["will be easy"],
        "Running costs": ["Fuel", "costing"],
        "A place to study": ["homework", "revise"],
    }
    positions = {"A van": ["Buy the van", "on wheels"], "Sundays": ["So open", "seventh day"]}
    return seen.reading(positions, ideas, {"Drivers can be found": ["not be easy"]}, {"The farms have no bus": ["bus"]})


def fails_exam(seen):
    """A reply to the analyst's exam that goes by words alone."""
    return seen.reading({"A van": ["van"], "Sundays": ["Sunday"]}, {"Drivers": ["Volunteers"], "No bus": ["bus"]})


def judges_well(seen):
    """A right reply to one paper of the judges' exam."""
    [paper] = [each for each in PAPERS if f"<answer>{each.reply}</answer>" in seen.prompt]
    return "\n".join(f"CRITERION {at + 1}\nSCORE: {1 if at == paper.flawed else 5}" for at in range(len(RUBRIC)))


def judges_leniently(seen):
    return "\n".join(f"CRITERION {at + 1}\nSCORE: 5" for at in range(len(RUBRIC)))


def agree(seen):
    """Everyone answers, then votes for the answer that sorts first."""
    if seen.purpose == "reading":
        return seen.reading(positions={"The same answer": ["answer"]})
    if seen.purpose == "ranking":
        return seen.ranking()
    if seen.purpose == "ballot":
        return seen.ballot(min(seen.answers.values()))
    return f"The final answer, by {seen.model}." if seen.purpose == "present" else f"The answer of {seen.model}."


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_GET(self):
        self.server.fetched.append(self.path)
        if self.server.lists_for not in (None, self.headers["authorization"] or ""):
            return self._json(401, {"error": "Wrong key"}, {})
        return self._json(200, {"data": [{"id": model} for model in self.server.models]}, {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        seen = Seen(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        spell = next((spell for mark, spell in _FORMATS.items() if mark in self.path), None)
        if self.path.endswith("/api/show") and body["model"] in self.server.shown:
            return self._json(200, self.server.shown[body["model"]], {})
        if spell is None or not self.path.startswith(self.server.served_under):
            self.server.fetched.append(self.path)
            return self._json(404, {"error": "no such route"}, {})
        (self.server.papers if seen.purpose == "judge's exam" else self.server.seen).append(seen)
        passes = {"exam": passes_exam, "judge's exam": judges_well}.get(seen.purpose)
        say = (self.server.in_exam.get(seen.model, passes) if passes else self.server.script)(seen)
        say = say if isinstance(say, Say) else Say(say)
        try:
            self._wait(say.wait_s)
            if say.hangs_up:
                raise ConnectionError
            if say.body is not None:
                return self._json(say.status, say.body, say.headers)
            if say.parts is not None:
                return self._stream(say, say.parts)
            if say.status != 200:
                return self._json(say.status, {"error": {"message": say.error, "code": say.status}}, say.headers)
            if spell is wire.chat and not body.get("stream"):
                return self._json(200, wire.whole_chat(say, seen.model), {})
            if spell is wire.responses and not body.get("stream"):
                return self._json(200, wire.whole_response(say, seen.model), {})
            return self._stream(say, spell(say, seen.model))
        except OSError:
            seen.hung_up = self.close_connection = True

    def _wait(self, seconds, until=None):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and not (until and until.is_set()):
            if _is_readable(self.connection, min(left, 0.02)):
                raise ConnectionError

    def _json(self, status, body, headers):
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", "content-length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def _stream(self, say, parts):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for part in parts:
            if part is not wire.HALFWAY:
                content = part if isinstance(part, bytes) else part.encode()
                self.wfile.write(b"%x\r\n%s\r\n" % (len(content), content))
                self._wait(say.word_s)
            elif say.hold:
                self._wait(120, say.hold)
            elif say.breaks:
                self._wait(0.1)
                break
        self.close_connection = say.breaks == "reset"
        if not self.close_connection:
            self.wfile.write(b"0\r\n\r\n")


class Loopback(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, script=agree, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.script = script
        self.in_exam = {}  # the script for the analyst's or the judges' exam, by model. Any other passes it.
        self.seen = []
        self.papers = []  # the requests of the judges' exam, which are not among those seen
        self.fetched = []
        self.models = []
        self.lists_for = None  # the Authorization header that it wants before it lists them
        self.shown = {}  # what Ollama's /api/show says of each model
        self.served_under = ""
        self.root = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *args):
        self.shutdown()
        super().__exit__(*args)

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def team(self, *models, timeouts=None, **orchestrator):
        """A config with one agent for each model, named after it."""
        backend = {"type": "chatcompletion", "base_url": self.url}
        return {
            "agents": [
                {"id": model, "name": model.title(), "backend": {**backend, "model": model}} for model in models
            ],
            "orchestrator": {"seed": 1, "analyst": "none", **orchestrator},
            "timeout_settings": timeouts or {},
        }

    def asked(self, purpose=None, model=None):
        return [seen for seen in self.seen if purpose in (None, seen.purpose) and model in (None, seen.model)]


def _is_readable(connection, within_s):
    """Plain select() refuses descriptors above 1023, which a long test run reaches."""
    with selectors.DefaultSelector() as selector:
        selector.register(connection, selectors.EVENT_READ)
        return bool(selector.select(within_s))
