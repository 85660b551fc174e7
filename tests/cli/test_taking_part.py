import os
import pty
import subprocess
import threading

from tests.support import takeover
from tests.support.processes import COMMAND, massgen, record_of, saved, spawn, wait_until
from tests.support.scenes import with_exceptions
from tests.support.takeover import ACCOUNT, AGENTS, PROMPT, TENDER
from tests.support.wire import Say


def test_a_run_is_paused_told_resumed_questioned_and_probed_from_other_processes(server, store):
    go = threading.Event()
    server.script = with_exceptions(takeover.script, answer_cedar=[Say(takeover.answer("cedar", "Yes"), hold=go)])
    process = spawn("--config", saved(server.team(*AGENTS)), "--json", PROMPT)
    run_id = wait_until(store.summaries)[0].id
    wait_until(lambda: store.state(run_id).answers)
    assert "pauses when the step under way ends" in massgen("pause", run_id).stderr
    go.set()
    _, said = process.communicate(timeout=60)
    assert (process.returncode, f"Paused before the vote. To go on: massgen resume {run_id}" in said) == (4, True)
    assert "Paused" in massgen("runs").stdout
    told = record_of(massgen("tell", run_id, "--to", "ash", TENDER, "--json"))
    assert (told["status"], told["notes"]) == ("paused", [{"text": TENDER, "from": "presenter", "to": "ash"}])
    assert record_of(massgen("resume", run_id, "--json"))["final_position"] == "No"
    asked = record_of(massgen("interview", run_id, "--agent", "ash", "Why?", "--json"))
    assert (asked["agent"], asked["question"], asked["reply"], asked["usage"]["calls"]) == ("ash", "Why?", ACCOUNT, 1)
    probed = massgen("probe", run_id, "--agent", "ash", "--repeats", 5)
    assert "The probe takes 25 calls" in probed.stderr
    assert "○○○○○  Without the note: 0 of 5" in probed.stdout
    shown = massgen("show", run_id).stdout
    assert all(part in shown for part in ("The presenter, to Ash alone", ACCOUNT, "Ash moved because of the note"))
    late = massgen("pause", run_id)
    assert (late.returncode, "already decided" in late.stderr) == (1, True)


def with_a_seat(server, **settings):
    server.script, team = takeover.script, server.team(*AGENTS, **settings)
    team["agents"].append({"id": "sam", "backend": {"type": "person"}})
    return saved(team)


def test_a_script_takes_the_persons_turns_in_a_council(server):
    started = massgen("--config", with_a_seat(server, protocol="council"), "--json", PROMPT)
    run_id = record_of(started)["id"]
    assert f"massgen turn {run_id}" in started.stderr
    assert "Ash" not in started.stderr
    massgen("turn", run_id, "No.", "--position", "No")
    assert "== Answer C ==" in massgen("turn", run_id).stdout
    assert "Rank each of A, B and C once" in massgen("turn", run_id, "--vote", "A").stderr
    assert record_of(massgen("turn", run_id, "--vote", "c > a, b", "--json"))["status"] == "completed"


def test_at_a_terminal_each_pause_is_put_to_the_person(server):
    keyboard, terminal = pty.openpty()
    typed = [
        "Yes, at once.",
        "It is cheap.",
        ".",
        "Yes",
        TENDER,
        "/end",
        "",
        "Still cheap.",
        "z",
        "",
        "n",
        "a",
        "",
        "n",
    ]
    os.write(keyboard, "\n".join([*typed, ""]).encode())
    command = [*COMMAND, "--config", with_a_seat(server), "--step-by-step", "--json", PROMPT]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=200, check=False)
    os.close(keyboard)
    os.close(terminal)
    record = record_of(done)
    assert (record["status"], len(record["notes"])) == ("completed", 1)
    assert [each["text"] for each in record["answers"] if each["agent"] == "sam"] == ["Yes, at once.\nIt is cheap."]
    assert "Choose one of A, B, C and D" in done.stderr
