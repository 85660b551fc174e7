"""A local model's process that fails. A stand-in for llama.cpp on the child's path makes it fail in each way."""

import os
import socket
import sys
from pathlib import Path

import pytest

from massgen_core import run
from massgen_core.logfile import log_path
from massgen_core.models.local.output import StartupOutput
from tests.support.llama_cpp import LOCAL, loading
from tests.support.processes import wait_until


def error_beside_a_healthy_agent(server):
    team = server.team("one")
    team["agents"].append(LOCAL)
    record = run("Hi", team)
    assert record.winner == "one"
    assert str(log_path()) in record.agents[1].error
    return record.agents[1].error


def test_a_process_that_the_system_cannot_start_fails_its_agent_alone(server, llama_cpp, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(Path("no-python").absolute()))
    assert "could not start the process for model.gguf (No such file" in error_beside_a_healthy_agent(server)
    assert "FileNotFoundError" in log_path().read_text()


def test_a_process_that_dies_at_import_is_named_by_its_exception_and_its_traceback_is_logged(server, llama_cpp):
    llama_cpp.write_text("import a_missing_library")
    error = error_beside_a_healthy_agent(server)
    assert "could not start (ModuleNotFoundError: No module named 'a_missing_library')" in error
    assert "memory" not in error and 'xllamacpp.py", line 1' in log_path().read_text()


@pytest.mark.parametrize(
    ("statement", "told", "logged"),
    [
        ("raise KeyError('odd')", "Could not prepare model.gguf (KeyError: 'odd')", "in __init__"),
        ("raise OSError('disk full')", "disk full. Check the connection and free disk space", "in __init__"),
        ("pass", "could not start (AttributeError", "listening_address"),
        ("os._exit(3)", "could not start (exit code 3)", "exit code 3"),
        pytest.param(
            "os.kill(os.getpid(), signal.SIGKILL)",
            "when memory runs out",
            "signal 9",
            marks=pytest.mark.skipif(os.name == "nt", reason="Windows has no signals"),
        ),
    ],
)
def test_a_process_that_fails_while_loading_is_named_by_its_cause(server, llama_cpp, statement, told, logged):
    llama_cpp.write_text(loading(statement))
    assert told in error_beside_a_healthy_agent(server)
    assert logged in log_path().read_text()


def test_only_the_end_of_the_chatter_is_logged_and_without_keys(server, llama_cpp, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-planted-0123456789abcdefghij")
    llama_cpp.write_text(
        loading(
            "sys.stderr.write(('chatter ' * 100 + '\\n') * 2000)",
            "print('unknown architecture', os.environ['OPENAI_API_KEY'], file=sys.stderr)",
            "raise RuntimeError",
        )
    )
    assert "llama.cpp could not load model.gguf" in error_beside_a_healthy_agent(server)
    logged = log_path().read_text()
    assert "unknown architecture" in logged and "planted" not in logged and len(logged) < 25_000


def test_junk_among_the_output_does_not_keep_a_model_from_being_served(server, llama_cpp):
    junk = b'{not json\n{"stage": "dancing"}\n[1]\n\xff\xfe\n'
    llama_cpp.write_text(
        loading(
            f"sys.stdout.buffer.write({junk!r} + b'x' * 300_000 + b'\\nno end of line')",
            f"self.listening_address = {server.root!r}",
        )
    )
    assert run("Hi", {"agent": LOCAL}).final_answer == "The answer of local."


def test_what_a_process_prints_once_it_serves_is_never_logged(server, llama_cpp):
    llama_cpp.write_text(
        loading(
            f"self.listening_address = {server.root!r}",
            "def crash():",
            "    while not os.path.exists('asked'): time.sleep(0.01)",
            "    os.write(2, b'ValueError: a private question\\n' * 20_000)",
            "    os._exit(4)",
            "threading.Thread(target=crash).start()",
        )
    )

    def crash_when_asked(seen):
        Path("asked").touch()
        wait_until(lambda: log_path().exists() and "exit code 4" in log_path().read_text())
        return "Too late"

    server.script = crash_when_asked
    run("a private question", {"agent": LOCAL})
    logged = log_path().read_text()
    assert "serving model.gguf ended (exit code 4)" in logged and "private" not in logged


def test_a_hub_that_does_not_answer_is_a_fault_of_the_connection(monkeypatch):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        error = run("Hi", {"agent": {"backend": {"type": "local", "model": "owner/tiny-GGUF"}}}).agents[0].error
    assert "Could not download owner/tiny-GGUF" in error and "Check the connection" in error


def test_a_fault_in_our_supervision_is_named_as_ours(server, llama_cpp, monkeypatch):
    llama_cpp.write_text(loading("time.sleep(600)"))
    monkeypatch.delattr(StartupOutput, "next_status")
    assert "a fault of its own while running model.gguf" in error_beside_a_healthy_agent(server)
    assert "in _follow" in log_path().read_text()
