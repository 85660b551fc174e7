"""A real `massgen serve`, and clients of it."""

import json
import socket
from contextlib import contextmanager

import httpx
import openai

from tests.support.processes import free_port, saved, spawn, wait_until

HELLO = [{"role": "user", "content": "Hello?"}]


class Served:
    def __init__(self, team, key="unused"):
        self.port = free_port()
        self.process = spawn("serve", "--config", saved(team, "panel.yaml"), "--port", self.port)
        self.url = f"http://127.0.0.1:{self.port}/v1"
        self.client = openai.OpenAI(
            base_url=self.url, api_key=key, http_client=openai.DefaultHttpxClient(trust_env=False)
        )
        wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", self.port)) == 0)

    def ask(self, messages=HELLO, model="panel", **options):
        return self.client.chat.completions.create(model=model, messages=messages, **options)

    def post(self, body=None, **options):
        body = {"model": "panel", "messages": HELLO} | (body or {})
        return httpx.post(f"{self.url}/chat/completions", json=body, trust_env=False, timeout=60, **options)

    @contextmanager
    def waiting(self, streams=False, length=None):
        body = json.dumps({"model": "panel", "messages": HELLO, "stream": streams})
        head = f"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length or len(body)}"
        with socket.create_connection(("127.0.0.1", self.port), timeout=60) as connection:
            connection.sendall(f"{head}\r\n\r\n{body}".encode())
            yield connection
