import pytest

import massgen_core
from massgen_core.findings.overview import findings_of
from massgen_core.findings.record import study_record
from massgen_core.reports.as_markdown import to_markdown
from massgen_core.reports.case_study import report_of
from massgen_core.reports.talks.of_study import study_slides
from massgen_core.runtime.again import prepare_again
from massgen_core.store.runs import Store
from massgen_core.store.studies import Studies
from massgen_core.studies.estimate import estimate
from massgen_core.studies.recording import RECORDED_ID, add_recorded_study, as_recording
from tests.support import quiz


def test_the_recorded_study_is_a_whole_one_of_local_models_under_a_judge_that_passed_the_exam():
    with Store() as store:
        add_recorded_study(store)
        add_recorded_study(store)
        found = findings_of(store, RECORDED_ID)
        assert len(found.categories) == 5 and found.plan.musts and found.plan.documents
        assert {agent.backend.type for mix in found.plan.mixes for agent in mix.team.agents} == {"local"}
        assert (found.progress.status, sum(each.of for each in found.tallies)) == ("completed", found.plan.runs)
        judge = study_record(found).judge
        assert judge.passed_exam and "model-labelled" in judge.name and found.of_kind("reasons")
        assert found.pick and store.summaries() == []
        assert estimate(store, found.plan.changed(stored_as="")).finished == 0


def test_its_assumed_prices_give_its_costs_and_do_not_pass_to_a_run_that_is_made_again():
    with Store() as store:
        add_recorded_study(store)
        result = next(iter(findings_of(store, RECORDED_ID).results.values()))
        state = store.state(result.run_id)
        assert result.known_cost_usd == pytest.approx(state.spending.cost_usd) and result.known_cost_usd > 0
        assert [agent.backend.price for agent in prepare_again(store, state, {}).start.team.agents] == [None]


def test_it_can_be_exported_before_it_has_been_opened():
    assert "Granite 8B" in massgen_core.export(RECORDED_ID, "study.html").read_text(encoding="utf-8")


def test_its_report_and_its_slides_say_that_the_prices_are_assumed():
    with Store() as store:
        add_recorded_study(store)
        found = findings_of(store, RECORDED_ID)
        assert "prices are assumed" in to_markdown(report_of(store, found))
        slides = {slide.key: slide for slide in study_slides(found, store.final_answer)}
    assert "prices are assumed" in slides["cost"].source and "prices are assumed" in slides["summary"].source
    assert "prices are assumed" in slides["pick"].source
    assert [row.label for row in slides["teamwork-4"].figure.rows if "alone" in row.label] == []


def test_a_study_is_the_same_after_it_is_recorded_and_opened_elsewhere(server, tmp_path):
    server.script = quiz.pupils
    made = quiz.studied(
        [quiz.mix(server.team("good", "odd"), "pair"), quiz.mix(server.team("odd"), "odd")], quiz.sums(4)
    )
    with Store() as store, Store(tmp_path / "other") as other:
        (tmp_path / "study.json").write_text(as_recording(store, made.id))
        add_recorded_study(other, tmp_path / "study.json")
        assert findings_of(other, RECORDED_ID).verdict == made.verdict
        assert [row.id for row in Studies(other).rows()] == [RECORDED_ID]
