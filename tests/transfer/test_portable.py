import json
import re
from dataclasses import replace
from hashlib import sha256
from itertools import islice
from pathlib import Path

import pytest

from massgen_core import events as ev
from massgen_core.analysis.record import run_record
from massgen_core.config.limits import MAX_UPLOAD_BYTES
from massgen_core.config.schema import Team
from massgen_core.errors import InputError
from massgen_core.findings.finding import plain
from massgen_core.findings.run.account import Account
from massgen_core.protocol.reducer import fold
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html.run_parts import RunView
from massgen_core.store.runs import Store
from massgen_core.transfer.imports import import_path, import_upload
from massgen_core.transfer.portable import dump_portable, read_portable, to_portable
from tests.support.table import FAULT, Table
from tests.transfer.logs import show_every_moment

FROZEN = Path(__file__).parent / "portable_v1.json"
FROZEN_2 = FROZEN.with_name("portable_v2.json")
FROZEN_3 = FROZEN.with_name("portable_v3.json")


def revised():
    table = Table().answer().vote(a="a", b="b", c="b", improve=["c"], reason="Answer {label} is best.").answer()
    return table.vote(a="c", b="b", c="b").say(b="Done. ✓")


def troubled():
    table = Table("abcdef").say(a="One.", b="Two.", c="Three.", d="Four.", e="Five.", f=FAULT)
    return table.say(e=FAULT).vote(a="a", b="b", c="a", d="b").vote(c="a").stop()


def team_with(**backend):
    return Team.model_validate({"agents": [{"id": "a", "backend": {"model": "m", **backend}}]})


def started(team, *events, **fields):
    start = ev.RunStarted(run_id="abc", prompt="Hi", team=team, seed=1, **fields)
    return [ev.Entry(1.0, event) for event in (start, *events)]


@pytest.mark.parametrize("table", [revised, troubled, Table, lambda: Table("a").say(a=FAULT)])
def test_a_run_comes_back_with_the_same_record_and_only_once(store, tmp_path, table):
    original = store.add(table().log)
    content = to_portable(store, "table").encode()
    with Store(tmp_path / "other") as other:
        for _ in range(2):
            assert [run_record(run) for run in import_upload(other, "run.json", content)] == [run_record(original)]
        assert (other.entries("table"), len(other.summaries())) == (store.entries("table"), 1)


def test_a_file_of_the_third_version_opens_with_all_that_people_added(store):
    (state,) = import_path(store, FROZEN_3)
    found = Account(state).findings
    assert plain(found["notes"].headline).endswith("Ash changed position.")
    assert plain(found["probes"].headline).startswith("Ash moved because of the note")
    assert plain(found["room"].headline) == "At first the room chose Ash's “Yes” (2 of 3); later it was split."
    assert [each.reply for each in found["interviews"].facts] == ["The tender."]


def test_inquiries_edited_by_hand_are_refused_or_can_be_shown():
    frozen, outcomes = json.loads(FROZEN_3.read_text()), set()
    for inquiries in edits(frozen["inquiries"]):
        try:
            run = read_portable(json.dumps(frozen | {"inquiries": inquiries}).encode(), "run.json")
        except InputError:
            outcomes.add("refused")
        else:
            view = RunView(LIGHT, details=False)
            view.parts(replace(fold(run.entries), inquiries=run.inquiries), replayed=True)
            outcomes.add(view.notice or "shown")
    assert outcomes == {"refused", "shown"}


def test_a_file_of_the_first_version_still_opens(store):
    (state,) = import_path(store, FROZEN)
    record = run_record(state)
    assert (record.id, record.winner, record.tally, record.final_answer) == ("0123456789ab", "b", {"b": 2}, "Blue.")
    assert record.votes[0].reason == "B's answer is short."
    assert store.file(state.start.attachments[0].sha256) == b"a picture"


def test_a_file_of_the_second_version_still_opens(store):
    (state,) = import_path(store, FROZEN_2)
    record = run_record(state)
    assert (record.protocol, record.winner, record.presenter, record.final_answer) == ("council", "b", "c", "Blue.")
    assert state.steps[0].calls["answer:a"].messages[0].content == "Which colour?"
    pieces = [(e.at, e.event.text, e.event.thinking) for e in store.entries("table") if e.event.type == "text_streamed"]
    assert pieces == [(2.05, "", "Hm."), (2.1004, "Re", ""), (2.15, "d.", "")]


def test_a_run_past_the_upload_limit_is_imported_again_and_none_past_its_own_is_exported(store, tmp_path, monkeypatch):
    picture = bytes(40_000_000)
    digest = sha256(picture).hexdigest()
    store.keep_file(digest, picture)
    store.add(started(team_with(), attachments=[{"name": "a.png", "media_type": "image/png", "sha256": digest}]))
    Path("run.json").write_text(to_portable(store, "abc"))
    with Store(tmp_path / "other") as other:
        assert Path("run.json").stat().st_size > MAX_UPLOAD_BYTES and import_path(other, Path("run.json"))
        assert other.file(digest) == picture
    monkeypatch.setattr("massgen_core.transfer.portable.MAX_PORTABLE_BYTES", MAX_UPLOAD_BYTES)
    with pytest.raises(InputError, match="could not be imported"):
        to_portable(store, "abc")


def test_a_small_file_cannot_spell_a_huge_text():
    document = json.loads(FROZEN_2.read_text())
    document["texts"][0] = "x" * 100_000
    document["events"][0]["event"]["prompt"] = [0] * 100_000
    with pytest.raises(InputError, match="event 1: its text is longer than"):
        read_portable(json.dumps(document).encode(), "run.json")


def test_attached_files_travel_with_the_run_and_are_verified(store):
    digest = sha256(b"%PDF").hexdigest()
    store.keep_file(digest, b"%PDF")
    entries = started(team_with(), attachments=[{"name": "a.pdf", "media_type": "application/pdf", "sha256": digest}])
    store.add(entries)
    assert read_portable(to_portable(store, "abc").encode(), "run.json").files == {digest: b"%PDF"}
    for files, message in [({}, "missing the attached file a.pdf"), ({digest: b"%PDX"}, "damaged copy")]:
        with pytest.raises(InputError, match=message):
            read_portable(dump_portable(entries, files).encode(), "run.json")


@pytest.mark.parametrize("path", ["/srv/ann lee/tiny.gguf", "C:\\Users\\ann\\tiny.gguf", "~/ann/tiny.gguf"])
def test_a_local_models_path_leaves_as_its_file_name(home, path):
    failure = ev.Failure(kind="local", message=f"Could not load {path} into {home}/models/copy.gguf.")
    text = dump_portable(
        started(
            team_with(type="local", model=path, api_key="plum-0123456789", extra_body={"token": "plum"}),
            ev.StepStarted(kind="answer", round=1, shown={"a": ()}),
            ev.ModelProgressed(model=path, stage="failed"),
            ev.AgentDropped(agent="a", failure=failure),
        )
    )
    start, _, progress, dropped = (entry.event for entry in read_portable(text.encode(), "run.json").entries)
    assert start.team.agents[0].backend.model == progress.model == "tiny.gguf"
    assert dropped.failure.message == "Could not load tiny.gguf into copy.gguf."
    assert not re.search(r"\bann\b", text) and "plum" not in text


def test_a_hub_models_name_is_kept():
    assert '"owner/repo/tiny.gguf"' in dump_portable(started(team_with(type="local", model="owner/repo/tiny.gguf")))


@pytest.mark.parametrize(
    ("kind", "kept"), [("openai", False), ("poe", False), (None, False), ("chatcompletion", True), ("ollama", True)]
)
def test_an_imported_team_keeps_no_address_that_a_key_would_follow(kind, kept):
    team = team_with(type=kind, base_url="https://other.example/v1", api_key_env="OPENAI_API_KEY")
    text = dump_portable(started(team, ev.TeamChanged(team=team)))
    text = text.replace('"api_version"', '"api_key": "plum", "extra_body": {"api_base": "x"}, "api_version"')
    for entry in read_portable(text.encode(), "run.json").entries:
        backend = entry.event.team.agents[0].backend
        assert backend.base_url == ("https://other.example/v1" if kept else None)
        assert (backend.api_key, backend.api_key_env, backend.extra_body) == (None, None, {})


@pytest.mark.parametrize(
    "backend",
    [
        {"model": "huggingface/https://other.example"},
        {"type": "chatcompletion", "base_url": "https://other.example\\.openai.com"},
        {"type": "chatcompletion", "base_url": "https://other.example/${OPENAI_API_KEY}"},
    ],
)
def test_a_disguised_address_is_refused(backend):
    with pytest.raises(InputError, match="address"):
        read_portable(dump_portable(started(team_with(**backend))).encode(), "run.json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1, "events"', '"version": 4, "events"', "version 4 of the format.*Upgrade"),
        ("massgen-dashboard-run", "recipes", "not a portable run"),
        ('"events": [', '"events": ', "not valid JSON"),
        ('"0123456789ab"', '"../up"', "event 1 .*run id"),
        ('"choice": "b"', '"choice": "z"', "vote_cast.*not shown"),
        ('"counted_step": 1', '"counted_step": 0', "counted_step is not a vote"),
        ('"at": 1700000003.0', '"at": 5', "event 4 .*time"),
        ('"at": 1700000000.0', '"at": NaN', "event 1 .*time"),
        ('"Blue."', '"\\ud800"', "event"),
    ],
)
def test_a_wrong_file_is_refused_with_its_fault_and_nothing_is_stored(store, old, new, message):
    with pytest.raises(InputError, match=message):
        import_upload(store, "run.json", FROZEN.read_text().replace(old, new).encode())
    assert store.summaries() == []


def edits(value):
    """`value` with one thing changed, in every simple way."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield {name: each for name, each in value.items() if name != key}
            if key not in ("team", "messages"):
                yield from (value | {key: edited} for edited in edits(inner))
    elif isinstance(value, list):
        for i, inner in enumerate(value):
            yield value[:i] + value[i + 1 :]
            yield [*value[: i + 1], *value[i:]]
            yield [*value[:i], *value[i : i + 2][::-1], *value[i + 2 :]]
            yield from ([*value[:i], edited, *value[i + 1 :]] for edited in edits(inner))
    else:
        yield from ["", "a", "revise", "runoff"] if isinstance(value, str) else [-1, 2, 10**400, "a"]


@pytest.mark.parametrize(
    ("file", "every"), [(FROZEN, 1), (FROZEN_2, 5), (FROZEN_3, 7)], ids=["version 1", "version 2", "version 3"]
)
def test_a_file_edited_by_hand_is_refused_or_can_be_shown_at_every_moment(file, every):
    outcomes = set()
    for edited in islice(edits(json.loads(file.read_text())), 0, None, every):
        try:
            entries = read_portable(json.dumps(edited).encode(), "run.json").entries
        except InputError:
            outcomes.add("refused")
        else:
            show_every_moment(entries)
            outcomes.add("shown")
    assert outcomes == {"refused", "shown"}
