from massgen_core.analysis.notes import MODEL_LABELLED
from massgen_core.analysis.positions import trajectories_of
from massgen_core.analysis.reading import reading_of
from massgen_core.analysis.record import run_record
from massgen_core.findings.finding import plain
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.gist import origin
from massgen_core.protocol.reducer import fold
from massgen_core.store.runs import Store
from massgen_core.text.formats import basename
from massgen_core.transfer.recordings import recorded_notes, recordings, stored_run

STATES = [fold(entries) for entries in recordings().values()]


def reading(state):
    return reading_of(state, recorded_notes(state.start.run_id))


def test_each_recording_has_its_agents_own_lines_and_a_model_labelled_reading():
    assert len(STATES) == 6 and all(state.start.example and state.status == "completed" for state in STATES)
    assert all(answer.position for state in STATES for answer in state.answers)
    assert all(run_record(state).final_position for state in STATES)
    assert all(len(reading(state).positions) > 1 and reading(state).ideas for state in STATES)
    assert {reading(state).notes.analyst for state in STATES} == {MODEL_LABELLED}
    assert len({agent.backend.model for state in STATES for agent in state.team.agents}) == 4


def test_they_show_the_two_seed_prompts_a_team_that_goes_wrong_a_correction_and_a_council():
    story, essay, bakery, riddle, council, _ = STATES
    assert "robot who discovers music" in story.start.prompt and "super intelligence" in essay.start.prompt
    holding = [each.now.label for each in trajectories_of(bakery, reading(bakery)).values()]
    assert sum("oven" in label for label in holding) == 2 and "van" in reading(bakery).conclusion.label
    assert trajectories_of(riddle, reading(riddle))[riddle.winner.agent].came_round
    assert council.team.orchestrator.protocol == "council"


def test_the_last_has_a_note_an_interview_and_a_probe_that_names_the_note():
    with Store() as store:
        fair = stored_run(store, STATES[-1].start.run_id)
    found = Account(fair, recorded_notes(fair.start.run_id)).findings
    assert plain(found["changes"].headline).startswith("Granite and SmolLM3 came round after the note")
    assert plain(found["probes"].headline).startswith("Granite moved because of the note")
    assert [each.agent for each in fair.inquiries.interviews] == ["granite"]


def test_a_recording_names_all_of_its_models():
    assert all(basename(agent.backend.model) in origin(state) for state in STATES for agent in state.team.agents)
