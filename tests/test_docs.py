"""Runs the commands and examples in the README and the manual.

Hosted providers are answered on loopback, a tiny model stands in for the default one, and servers get a free port.
"""

import os
import re
import shlex
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from massgen_core.analysis.record import RunRecord
from massgen_core.config.loading import load_config, parse_config
from massgen_core.config.schema import Team
from massgen_core.findings.record import StudyRecord
from massgen_core.findings.run.inquiry_records import InterviewRecord, ProbeRecord, TurnRecord
from massgen_core.findings.run.record import ReadingRecord
from massgen_core.findings.search_record import RecommendationRecord
from massgen_core.models.local.files import kept_path
from tests.support.dashboard import Dashboard
from tests.support.processes import COMMAND, ROOT, free_port, massgen, saved, wait_until
from tests.support.quiz import sums_file

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    found = [(page.name, block) for page in PAGES for block in pattern.findall(page.read_text(encoding="utf-8"))]
    return pytest.mark.parametrize("block", [block for _, block in found], ids=[name for name, _ in found])


@pytest.fixture
def providers(server, monkeypatch):
    for name, address in {"OPENAI": server.url, "ANTHROPIC": server.root, "GEMINI": server.root}.items():
        monkeypatch.setenv(f"{name}_API_KEY", "a-key-for-the-loopback-server")
        monkeypatch.setenv(f"{name}_API_BASE", address)


@pytest.mark.browser
@pytest.mark.install
@blocks("sh")
def test_commands(block, server, providers, small_model, tmp_path):
    saved(server.team("one", "two")), saved(server.team("three"), "other.yaml"), sums_file(2, "questions.csv")
    port = free_port()
    lines = block.replace("\\\n", "").replace("8786", str(port)).replace("&&", "\n").splitlines()
    with ExitStack() as running:
        for words in filter(None, (shlex.split(line, comments=True) for line in lines)):
            carry_out(words, running, tmp_path, port, small_model)


def carry_out(words, running, folder, port, small_model):
    match words:
        case ["make", *targets]:  # one of them is running this test
            subprocess.run(["make", "--dry-run", *targets], cwd=ROOT, check=True, capture_output=True)
        case ["pip", "install", *what]:  # test_installed.py does a real one
            pip = [sys.executable, "-m", "pip", "install", "--dry-run", "--no-deps", "--quiet"]
            subprocess.run([*pip, *what], cwd=ROOT, check=True)
        case ["streamlit", "run", script]:
            with Dashboard(
                folder,
                (sys.executable, "-m", "streamlit", "run", ROOT / script, "--server.headless=true", "--server.port"),
            ):
                pass
        case ["massgen"] | ["massgen", "dashboard", *_]:
            with Dashboard(
                folder, (*COMMAND, "dashboard", *words[2:], "--host", "127.0.0.1", "--no-browser", "--port")
            ):
                pass
        case ["massgen", "serve", *options]:
            own = free_port()
            process = running.enter_context(subprocess.Popen([*COMMAND, "serve", *options, "--port", str(own)]))
            running.callback(process.terminate)
            wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", own)) == 0)
        case ["dask", role, *options]:
            own = [
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
                *["--host", "127.0.0.1"] * (role == "worker"),
            ]
            process = running.enter_context(subprocess.Popen([sys.executable, "-m", "dask", role, *options, *own]))
            running.callback(process.terminate)
            wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
        case ["massgen", *arguments]:
            if " " in arguments[0]:  # a prompt alone, for the default team
                for default_model in {kept_path(agent.backend.model) for agent in load_config().team.agents}:
                    default_model.parent.mkdir(parents=True, exist_ok=True)
                    os.link(small_model, default_model)
            done = massgen(*arguments, cold=True)
            assert done.returncode == 0 and "Error" not in done.stderr, done.stderr
        case _:
            pytest.fail(f"This test does not know how to run: {shlex.join(words)}")


@blocks("console")
def test_quoted_output(block):
    command, *quoted = block.splitlines()
    printed = massgen(*shlex.split(command.removeprefix("$ massgen"))).stdout.splitlines()
    assert [line for line in quoted if line not in ("…", *printed)] == []


@blocks("python")
def test_python_examples(block, providers):
    done = subprocess.run([sys.executable, "-c", block], capture_output=True, text=True, check=True)
    assert "The final answer" in done.stdout


@blocks("yaml")
def test_example_configs(block):
    assert parse_config(block.encode(), "example.yaml").warnings == ()


def test_every_option_in_the_manual_exists_and_every_option_is_in_the_manual():
    commands = ("dashboard", "runs", "show", "resume", "explain", "import", "export", "compare", "recommend", "serve")
    commands += ("pause", "tell", "interview", "probe", "turn")
    helps = massgen("--help").stdout + "".join(massgen(command, "--help").stdout for command in commands)
    offered = set(re.findall(r"--[a-z][a-z-]*[a-z]", helps))
    described = {
        flag for page in PAGES for flag in re.findall(r"(?<![\w-])--[a-z][a-z-]+", page.read_text(encoding="utf-8"))
    }
    of_benchmarks = {"--record", "--lines", "--replies", "--report", "--councils"}
    assert described - offered == {"--nthreads", *of_benchmarks}  # the first is Dask's
    assert offered - described == {"--output"}  # written as -o


def fields_missing_from(model, *pages):
    schema = model.model_json_schema(mode="serialization")
    fields = {name for part in (schema, *schema.get("$defs", {}).values()) for name in part.get("properties", ())}
    text = "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in pages)
    code = re.findall(r"```.*?```|`.*?`", text, re.DOTALL)
    return fields - set(re.findall(r"\w+", " ".join(code)))


@pytest.mark.parametrize(
    "record", [RunRecord, InterviewRecord, ProbeRecord, TurnRecord, ReadingRecord, StudyRecord, RecommendationRecord]
)
def test_every_field_of_a_record_is_in_the_manual(record):
    assert not fields_missing_from(record, "records.md")


def test_every_setting_of_a_team_is_in_the_manual():
    assert not fields_missing_from(Team, "configuration.md", "tools.md", "files.md", "best-team.md")


@pytest.mark.parametrize("page", [*PAGES, ROOT / "docs" / "example" / "robot.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = Path(page.parent, path) if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else []
        assert anchor in ["", *(re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings)], (
            anchor
        )
