"""The pipe between the dashboard and its engine."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from massgen_core.config.loading import load_config
from massgen_core.engine.client import EngineClient
from massgen_core.logfile import log_path
from massgen_core.runtime.launch import prepare, prepare_resume
from massgen_core.store.readings import StoredReading
from massgen_core.store.runs import Store
from tests.support.processes import wait_until

TALKATIVE = r"""
import os, sys
print("A library's banner", flush=True)
os.write(1, b"\\xff half a line")
sys.addaudithook(lambda event, _: event == "socket.connect" and os.write(1, b'{"order": 0}\\n'))
"""


def test_what_a_library_prints_as_the_engine_starts_or_later_has_no_effect(server, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(TALKATIVE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Store() as store:
        launch = prepare(store, "Hi", load_config(server.team("one")))
    engine = EngineClient()
    with ThreadPoolExecutor() as pool:
        try:
            assert pool.submit(engine.run_unstored, launch).result(120).final_answer == "The answer of one."
        finally:
            engine.close()


def test_an_engine_whose_dashboard_ends_while_it_starts_logs_no_fault():
    command = [sys.executable, "-m", "massgen_core.engine.process"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as engine:
        engine.stdout.close()
    assert engine.returncode == 0 and not (log_path().exists() and log_path().read_text())


def test_a_reading_that_was_stopped_during_a_pause_stays_stopped_when_the_run_goes_on(server):
    with Store() as store, closing(EngineClient()) as engine:
        launch = prepare(store, "Hi", load_config(server.team("one", "two", step_by_step=True, analyst="one")))
        run_id, reading = launch.run_id, StoredReading(store, launch.run_id)
        engine.launch(launch)
        wait_until(lambda: (notes := reading.notes()) and len(notes.notes) == 2 and not store.is_live(run_id))
        reading.stop()
        wait_until(lambda: not reading.is_under_way())
        stopped = reading.notes()
        engine.launch(prepare_resume(store, store.state(run_id), {}, step_by_step=False))
        wait_until(lambda: store.state(run_id).has_ended and not reading.is_under_way())
        assert (stopped.status, reading.notes()) == ("stopped", stopped)
