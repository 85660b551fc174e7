"""Runs the real `massgen` command."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "massgen_core"]


def massgen(*arguments, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def spawn(*arguments, **options):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def record_of(done):
    return json.loads(done.stdout)


def saved(config, path="team.yaml"):
    Path(path).write_text(yaml.safe_dump(config))
    return Path(path).absolute()


def wait_until(condition, limit_s=90):
    deadline = time.monotonic() + limit_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "the awaited condition never held"
        time.sleep(0.05)
    return result


def upstream(path):
    """A file of MassGen's own, which a clone does not include."""
    found = ROOT.parent / "shared" / path
    if not found.exists():
        pytest.skip(f"MassGen's own {path} is not part of this repository")
    return found


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in Path(home).rglob("*") if path.is_file())
