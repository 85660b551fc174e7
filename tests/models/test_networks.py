"""Addresses as people type them, proxies, and a company's own certificate authority."""

import json
import os
import shutil
import socket
import ssl
import subprocess
import sys

import pytest

from massgen_core import run
from massgen_core.errors import InputError
from massgen_core.models import connections
from massgen_core.models.exchange import CallError
from massgen_core.models.servers import list_models
from massgen_core.system.paths import child_environment
from tests.models.calling import BACKENDS, call, request_to
from tests.support.loopback import Loopback
from tests.support.wire import Say


def alone(kind, url):
    return {"agent": {"backend": {"type": kind, "model": "m", "base_url": url, "api_key": "k"}}}


@pytest.mark.parametrize(
    ("kind", "typed", "path"),
    [
        *[(kind, "", "/v1/chat/completions") for kind in ("lmstudio", "vllm", "chatcompletion", "openai")],
        ("lmstudio", "/", "/v1/chat/completions"),
        ("lmstudio", "/v1/chat/completions", "/v1/chat/completions"),
        ("vllm", "/v1/models", "/v1/chat/completions"),
        ("chatcompletion", "/chat/completions", "/chat/completions"),
        ("chatcompletion", "/api/paas/v4", "/api/paas/v4/chat/completions"),
        *[("claude", typed, "/v1/messages") for typed in ("", "/v1", "/v1/", "/v1/messages")],
        ("claude", "/anthropic/v1", "/anthropic/v1/messages"),
        *[("ollama", typed, "/api/chat") for typed in ("", "/v1", "/api", "/api/chat", "/v1/chat/completions")],
        ("gemini", "", "/v1beta/models/m:streamGenerateContent?alt=sse"),
    ],
)
def test_an_address_works_as_people_type_it(server, kind, typed, path):
    assert run("Hi", alone(kind, server.root + typed)).status == "completed"
    assert [seen.path for seen in server.seen] == [path]


def test_a_server_that_has_no_v1_is_found_at_its_root_and_then_called_there(server):
    server.served_under = "/chat"
    team = server.team("one", "two")
    team["agents"][0]["backend"]["base_url"] = team["agents"][1]["backend"]["base_url"] = server.root
    record = run("Hi", team)
    assert (record.status, record.tally, server.fetched) == ("completed", {"one": 2}, ["/v1/chat/completions"] * 2)


def test_a_missing_model_is_not_looked_for_at_another_address(server):
    server.script = lambda seen: Say(status=404, error="The model `m` does not exist.")
    assert "could not find the model" in run("Hi", alone("vllm", server.root)).agents[0].error
    assert len(server.seen) == 1


@pytest.fixture
def environment(monkeypatch):
    """With no proxy or authority of the machine's, and put back whatever the product adds."""
    saved = dict(os.environ)
    for name in saved:
        if name.lower().endswith("_proxy") or name.startswith("SSL_"):
            del os.environ[name]
    yield os.environ
    os.environ.clear()
    os.environ.update(saved)


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
@pytest.mark.parametrize("provider", BACKENDS)
def test_a_prompt_for_this_computer_never_goes_to_the_proxy(server, environment, provider, variable):
    with Loopback() as proxy:
        environment.update({variable: proxy.root, "NO_PROXY": "intranet.example"})
        call(request_to(server, provider))
    assert (len(server.seen), proxy.seen, proxy.fetched) == (1, [], [])
    assert environment["no_proxy"] == "intranet.example,127.0.0.1"


def test_a_prompt_for_another_network_still_does(server, environment):
    environment["HTTP_PROXY"] = server.root
    assert run("Hi", alone("vllm", "http://models.invalid/v1")).status == "completed"
    assert server.seen[0].path == "http://models.invalid/v1/chat/completions"


@pytest.mark.parametrize(
    ("host", "is_direct"),
    [
        *[(host, True) for host in ("localhost", "[::1]", "0.0.0.0", "192.168.1.20", "gpu-box", "studio.local")],
        *[(host, False) for host in ("api.example.com", "localhost.example.com", "93.184.216.34")],
    ],
)
def test_which_hosts_bypass_the_proxy(environment, host, is_direct):
    environment["HTTP_PROXY"] = "http://user:secret@proxy.invalid:3128"
    connections.reach_directly(f"http://{host}:5000/v1")
    assert connections.proxy_for(f"http://{host}:5000/v1") == (None if is_direct else "proxy.invalid:3128")


def test_a_proxy_that_is_down_is_named(environment):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        proxy = f"127.0.0.1:{unused.getsockname()[1]}"
        environment["HTTP_PROXY"] = f"http://{proxy}"
        assert f"through the proxy {proxy}" in run("Hi", alone("vllm", "http://models.invalid/v1")).agents[0].error


@pytest.fixture
def company(tmp_path, environment):
    """A server whose certificate is signed by an authority of its own, which lies in `tmp_path/store`."""
    if not shutil.which("openssl"):
        pytest.skip("It needs the openssl command to make certificates.")
    (tmp_path / "store").mkdir()
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    for command in (
        f"{new} -subj /CN={tmp_path.name} -keyout ca.key -out store/ca.pem -addext keyUsage=keyCertSign",
        f"{new} -subj /CN=server -keyout key.pem -out cert.pem -CA store/ca.pem -CAkey ca.key "
        "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
        "openssl rehash store",
    ):
        subprocess.run(command.split(), check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert.pem", "key.pem")
    with Loopback(tls=tls) as loopback:
        yield loopback


@pytest.mark.parametrize("provider", BACKENDS)
def test_an_untrusted_certificate_is_named_and_nothing_is_sent(company, provider):
    with pytest.raises(CallError, match=r"certificate of https://.* was not accepted.*trust store") as raised:
        call(request_to(company, provider))
    assert (raised.value.failure.kind, raised.value.retryable, company.seen) == ("certificate", False, [])


@pytest.mark.skipif(sys.platform != "linux", reason="Only there can a variable stand in for the system's store.")
def test_an_authority_in_the_systems_store_is_trusted(company, environment, tmp_path):
    environment["SSL_CERT_DIR"] = str(tmp_path / "store")
    agents = [{"backend": {**backend, "base_url": company.root, "api_key": "k"}} for backend in BACKENDS.values()]
    (tmp_path / "team.json").write_text(json.dumps({"agents": agents}))
    command = [sys.executable, "-m", "massgen_core", "--test-team", "--config", "team.json"]
    done = subprocess.run(command, env=child_environment(), capture_output=True, text=True)
    assert (done.returncode, len(company.seen)) == (0, len(BACKENDS)), done.stdout


def test_connecting_a_server_names_its_certificate_too(company, environment, tmp_path):
    company.models = ["m"]
    with pytest.raises(InputError, match="was not accepted"):
        list_models("vllm", company.root)
    environment["SSL_CERT_FILE"] = str(tmp_path / "store/ca.pem")
    connections.trusted_context.cache_clear()
    assert [backend.model for backend in list_models("vllm", company.root)] == ["m"]
