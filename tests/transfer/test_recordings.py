from massgen_core.analysis.positions import trajectories_of
from massgen_core.analysis.reading import reading_of
from massgen_core.config.loading import load_config
from massgen_core.protocol.reducer import fold
from massgen_core.transfer.recordings import recorded_notes, recordings

STATES = [fold(entries) for entries in recordings().values()]


def reading(state):
    return reading_of(state, recorded_notes(state.start.run_id))


def test_the_recorded_runs_are_of_the_default_team_and_ship_with_their_readings():
    assert len(STATES) == 5 and all(state.start.example and state.status == "completed" for state in STATES)
    assert all(state.team.agents == load_config(None).team.agents for state in STATES)
    assert all(len(reading(state).positions) > 1 for state in STATES)
    assert [bool(reading(state).ideas) for state in STATES] == [True, True, True, False, True]


def test_they_show_the_two_seed_prompts_a_disagreement_a_correction_and_a_council():
    story, essay, decision, sum_, council = STATES
    assert "robot who discovers music" in story.start.prompt and "super intelligence" in essay.start.prompt
    trajectories = trajectories_of(decision, reading(decision)).values()
    assert any(each.came_round for each in trajectories) and any(each.dissent for each in trajectories)
    assert [position.label for position in trajectories_of(sum_, reading(sum_))["dreamer"].positions.values()] == [
        "27",
        "28",
    ]
    assert council.team.orchestrator.protocol == "council"
