import csv
import io

import openpyxl
import pytest

from massgen_core.findings.overview import findings_of
from massgen_core.findings.record import study_record
from massgen_core.findings.study.grid import marked_replies, questions_where
from massgen_core.findings.study.spreadsheets import to_csv, to_xlsx
from massgen_core.reports.as_markdown import to_markdown
from massgen_core.reports.case_study import report_of
from massgen_core.store.runs import Store
from massgen_core.store.studies import Slot, Studies
from massgen_core.studies.gradebook import set_mark
from massgen_core.studies.results import Result
from tests.support.processes import massgen, saved
from tests.support.quiz import VAGUE, mix, number_of, pupils, studied, sums, sums_file
from tests.support.study_surfaces import page_html, said
from tests.support.wire import Say

# For each question, the first answer and then the revision: Right, Wrong, Unclear, a Copy of a wrong one, a Refusal.
PATHS = {
    "meek": ["RW", "RC", "RR", "RU"],
    "keen": ["WR", "WW", "UR", "WF"],
    "firm": ["W", "W", "R", "R"],
}


def wavering(seen):
    number = number_of(seen)
    path = PATHS[seen.model][number - 1]
    if seen.purpose == "ballot":
        return seen.ballot("", improve=len(path) > 1)
    if seen.purpose == "present":
        return f"The answer is {number + 100}."
    return {
        "R": f"Says {seen.model} in its {seen.purpose}: the answer is {number + 100}.",
        "W": f"Says {seen.model} in its {seen.purpose}: the answer is 0.",
        "C": "Says firm in its answer: the answer is 0.",
        "U": VAGUE,
        "F": Say("No.", finish="refusal"),
    }[path[seen.purpose == "revise"]]


@pytest.fixture
def found(server):
    server.script = wavering
    return studied([mix(server.team(*PATHS, max_rounds=2), "team")], sums(4))


def counts(found):
    return {model: tuple(each.model_dump().values()) for model, each in study_record(found).mind_changes.items()}


EXPECTED = {"meek": (2, 3, 0, 0, 1), "keen": (0, 0, 1, 2, 1), "firm": (0, 2, 0, 2, 0)}


def test_a_copy_is_a_change_an_unclear_reply_is_neither_and_a_failed_revision_is_no_chance(found):
    assert counts(found) == EXPECTED
    record = study_record(found)
    assert record.mixes[0].mind_changes == record.mind_changes
    turned = {cell.question: (cell.right_to_wrong, cell.wrong_to_right) for cell in record.cells}
    assert turned == {1: (["meek"], ["keen"]), 2: (["meek"], []), 3: ([], []), 4: ([], [])}
    assert (questions_where(found, "turned wrong"), questions_where(found, "turned right")) == ([0, 1], [0])


def test_the_page_the_report_and_the_sheets_agree(found):
    in_all = "Reading the others mended 1 answer, and spoiled 2."
    page = page_html(found)
    with Store() as store:
        report = to_markdown(report_of(store, found))
        rows = list(csv.DictReader(io.StringIO(to_csv(store, found).decode("utf-8-sig"))))
        sheet = openpyxl.load_workbook(io.BytesIO(to_xlsx(store, found)))["Changes of mind"]
    assert in_all in page and in_all in report and "| meek | 2 of 3 chances | no chance | 1 |" in report
    assert "| In all | 2 of 5 chances | 1 of 4 chances | 2 |" in report
    assert [(row["right_to_wrong"], row["wrong_to_right"]) for row in rows if row["number"] == "1"] == [
        ("meek", "keen")
    ]
    assert {model: tuple(rest) for model, *rest in list(sheet.values)[1:]} == EXPECTED


def test_the_owners_mark_on_a_last_answer_counts(found):
    slot = Slot(3, 0, 0)
    with Store() as store:
        (last,) = [each for each in marked_replies(store, found, slot) if "Meek's last answer" in each.title]
        set_mark(store, found.id, slot, found.plan.questions[3], last.id, False)
        assert counts(findings_of(store, found.id))["meek"] == (3, 4, 0, 0, 0)


def test_a_study_stored_before_these_counts_gets_them_with_no_call(found, server):
    server.seen.clear()
    with Store() as store:
        studies = Studies(store)
        for slot, body in studies.results(found.id).items():
            older = Result.model_validate_json(body).model_copy(update={"last": {}, "version": 1})
            assert studies.replace_results(found.id, [(slot, body, older.as_stored())])
        assert counts(findings_of(store, found.id)) == EXPECTED
    assert server.seen == []


def test_a_model_is_counted_over_all_its_mixes_and_a_single_round_gives_no_chance(server):
    server.script = pupils
    teams = [server.team("good", "bad"), server.team("good", "odd"), server.team("good", "worse", max_rounds=1)]
    mixes = [mix(team, f"mix {number}") for number, team in enumerate(teams)]
    assert counts(studied(mixes, sums(2))) == {"good": (0, 4, 0, 0, 0), "bad": (0, 0, 0, 2, 0), "odd": (0, 1, 0, 1, 0)}
    assert said(studied(mixes[2:], sums(2)), "minds").startswith("No agent had the chance")


def test_the_command_says_it_for_each_model(server):
    server.script = wavering
    out = massgen("compare", "--config", saved(server.team(*PATHS, max_rounds=2)), "--questions", sums_file(4)).stdout
    assert "meek 2 of 3 chances no chance 1" in " ".join(out.split())
