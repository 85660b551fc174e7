"""Whatever the sources and the corrections, credit follows the rules, and a correction shows as one everywhere."""

from random import Random

import pytest

from massgen_core.analysis import corrections as fix
from massgen_core.analysis.notes import Given, Unseen, texts_of
from massgen_core.analysis.reading import CORRECTED, marks_of, reading_of
from massgen_core.findings.run.corrections import corrected_by_a_person
from massgen_core.findings.run.record import reading_record
from massgen_core.protocol.reducer import fold
from massgen_core.store.readings import StoredReading, notes_on
from tests.analysis.test_corrections import Person
from tests.findings.test_run_properties import surfaces
from tests.support.random_runs import IDEAS, stored_random_run


@pytest.fixture(autouse=True)
def _logs_in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def runs(store, seeds):
    for seed in range(seeds):
        state = store.state(stored_random_run(store, seed))
        if len(state.names) > 1 and state.answers:
            yield Random(seed), state, notes_on(store, state.start.run_id)


def an_input(chance, state):
    source, step = chance.choice(["prompt", "note", "tool"]), chance.randrange(len(state.steps))
    agent = chance.choice(list(state.names)) if source == "tool" else None
    return {"source": source, "agent": agent, "step": 0 if source == "prompt" else step}


def corrected(chance, state, notes):
    person, keys = Person(notes, state), [text.key for text in texts_of(state)]
    for number in range(chance.randint(1, 8)):
        kind, new = chance.choice(["position", "idea"]), f"Name {number}"
        names = [row.name for row in marks_of(state, person.notes).rows(kind) if row.is_marked]
        match chance.choice(["mark", "mark", "rename", "merge", "other"] if names else ["mark"]), kind:
            case "mark", "position":
                person.move(chance.choice(keys), chance.choice([*names, new, None]))
            case "mark", "idea":
                stance = chance.choice(["for", "for", "against", None])
                person.mark(chance.choice([*names, new]), chance.choice(keys), stance)
            case "rename", _:
                person.rename(kind, chance.choice(names), new)
            case "merge", _:
                person.merge(kind, chance.choice(names), chance.choice(names))
            case _, "idea" if chance.random() < 0.5:
                person.do(fix.Removed, target=person.target(kind, chance.choice(names)))
            case _, "idea":
                source = chance.choice(["agent", "prompt", "note", "tool"])
                person.do(fix.Sourced, target=person.target(kind, chance.choice(names)), source=source)
    return person


def test_nobody_is_credited_with_what_had_reached_it_and_an_earlier_credit_stays(store):
    given_ideas = 0
    for chance, state, notes in runs(store, 80):
        if notes is None:
            continue
        givens = [Given(idea=chance.randrange(len(IDEAS)), sentence="So.", **an_input(chance, state)) for _ in range(4)]
        unseen = [Unseen(**an_input(chance, state))] * (chance.random() < 0.3)
        texts, plain = {text.key: text for text in texts_of(state)}, reading_of(state, notes)
        reading = reading_of(state, notes.model_copy(update={"givens": givens, "unseen": unseen}))
        record = reading_record(state, reading)
        for idea, without in zip(reading.ideas, plain.ideas, strict=True):
            inputs = [*(each for each in givens if IDEAS[each.idea] == idea.text), *unseen]
            assert set(idea.raised_by) <= set(without.raised_by)
            for agent in without.raised_by:
                text = texts[without.roles[agent][1].key]
                if any(each.step <= text.step and each.agent in (None, agent) for each in inputs):
                    assert agent not in idea.raised_by
                elif all(each.step >= text.step for each in inputs):
                    assert agent in idea.raised_by
            if idea.source != "agent":
                given_ideas += 1
                assert not idea.raised_by and idea.text not in (record.added or ())
            assert idea.source == "prompt" or all(each.source != "prompt" for each in inputs if each not in unseen)
    assert given_ideas > 20


def test_whatever_a_correction_changes_is_shown_as_corrected_and_a_replay_holds_nothing_later(store):
    for chance, state, notes in runs(store, 60):
        person, before = corrected(chance, state, notes), reading_of(state, notes)
        after = person.reading
        assert all(each.applies for each in marks_of(state, person.notes).outcomes)
        assert all(each in before.ideas or each.text.endswith(CORRECTED) for each in after.ideas)
        found = {each.label: {*each.held_by, each.final, None} for each in before.positions}
        for each in after.positions:
            assert each.label.endswith(CORRECTED) or {*each.held_by, each.final} <= found[each.label]
        held = [quote.key for each in after.positions for quote in each.held_by]
        assert len(held) == len(set(held))

        entries = store.entries(state.start.run_id)
        then = fold(entries[: chance.randint(1, len(entries))])
        replayed, written = reading_of(then, person.notes), {text.key for text in texts_of(then)}
        assert {getattr(each.correction, "answer", None) for each in replayed.corrections} <= {*written, None}
        for key in written & set(held):
            assert replayed.position_of(*key).name == after.position_of(*key).name


def test_every_surface_says_that_a_person_corrected_and_undoing_all_restores_it(store, capsys):
    for chance, state, notes in runs(store, 12):
        person, run_id = corrected(chance, state, notes), state.start.run_id
        StoredReading(store, run_id).correct(person.made)
        counted = corrected_by_a_person(person.reading).removesuffix(".")
        assert [name for name, text in surfaces(store, run_id, capsys).items() if counted not in text] == [], run_id
        StoredReading(store, run_id).undo([each.id for each in person.made])
        assert notes_on(store, run_id) == notes
