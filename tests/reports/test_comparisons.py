"""Several runs of one prompt are told alike side by side, in a case study and in a talk, and as they happened."""

import re
from random import Random

import pytest
from markupsafe import Markup

from dashboard.live.columns import compared, findings_panel
from massgen_core import events as ev
from massgen_core.findings.finding import Finding, plain
from massgen_core.findings.runs_compared import account
from massgen_core.findings.runs_compared.account import comparison_findings
from massgen_core.findings.runs_compared.criteria import check, new_criterion, outcome
from massgen_core.findings.runs_compared.picks import on_offer
from massgen_core.reports.as_html import article
from massgen_core.reports.case_study import document_for
from massgen_core.reports.talks.as_html import slide_html
from massgen_core.reports.talks.makers import handout
from massgen_core.store.choices import comparisons, picks_between, record_comparison, record_pick
from massgen_core.store.readings import add_with_notes, notes_on
from massgen_core.store.runs import Store
from tests.support import bakery
from tests.support.hard_runs import entries_of
from tests.support.random_runs import branch, stored_random_run
from tests.support.table import FAULT, Table

WORDS = ["none", "one", "two", "three", "four"]


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Store() as opened:
        yield opened


def surfaces(store, ids):
    """Returns the text of each place where these runs are compared. Only a pair makes a case study."""
    pages = {
        "side by side": findings_panel(
            compared([store.state(each) for each in ids], None, [notes_on(store, each) for each in ids])
        ),
        "talk": " ".join(map(slide_html, handout(store, ids).slides)),
    }
    if len(ids) == 2:
        pages["case study"] = article(document_for(store, ids[1], ids[0]))
    return {surface: Markup(html).striptags() for surface, html in pages.items()}


def findings(store, ids):
    return comparison_findings(compared([store.state(each) for each in ids]))


def add_alone(store, run_id, answer, **usage):
    table = Table("a", "How many?")
    table.reply(table.due()[0], answer, usage=ev.Usage(input_tokens=9, **usage))
    table.due()
    store.add(entries_of(table, run_id))


def test_every_surface_has_the_same_headline_and_its_names_and_counts_follow_from_the_events(store):
    by_prompt = {}
    for seed in range(48):
        run_id = stored_random_run(store, seed)
        by_prompt.setdefault(store.state(run_id).start.prompt, []).append(run_id)
    chance, headlines = Random(0), set()
    for number in range(36):
        prompt = "How many posts are there?" if number % 4 else "How should my bakery grow?"
        ids = chance.sample(by_prompt[prompt], chance.choice([2, 2, 2, 3, 4]))
        found = findings(store, ids)
        for surface, text in surfaces(store, ids).items():
            for kind in ("conclusions", "revisions"):
                assert plain(found[kind].headline).removesuffix(".") in text, (ids, surface)
        events = {letter: [e.event for e in store.entries(each)] for letter, each in zip("ABCD", ids, strict=False)}
        assert_conclusions_are_true(found["conclusions"], events)
        assert_measures_are_true(found, events, dict(zip("ABCD", map(store.state, ids), strict=False)))
        headlines.add(plain(found["conclusions"].headline).split()[-1][0])
    assert {"c", "“"} <= headlines, "the runs should both agree and differ"


def teams_in(pattern, text):
    found = re.search(rf"((?:Team [A-D](?:, | and )?)+) {pattern}", text)
    return set(re.findall(r"Team (\w)", found[1])) if found else set()


def assert_conclusions_are_true(found, events):
    finals = {team: e.text for team, log in events.items() for e in log if isinstance(e, ev.FinalAnswerGiven)}
    said = {team: number[1] for team, text in finals.items() if (number := re.search(r"ANSWER: (\d+)", text))}
    headline, detail = plain(found.headline), plain(found.detail)
    assert teams_in("gave no final answer", detail) == (events.keys() - finals.keys() if finals else set())
    if len(finals) < 2:
        assert headline == ("There are no two answers to compare." if finals else "None of them gave a final answer.")
    elif len(said) < 2:
        assert headline == "It is not known whether they reached the same conclusion."
    elif len(numbers := set(said.values())) > 1:
        assert headline == "They reached different conclusions."
        for number in numbers:
            assert teams_in(f"said “{number}”", detail) == {team for team in said if said[team] == number}
    else:
        who = f"{WORDS[len(said)].title()} of the {WORDS[len(events)]}"
        if len(said) == len(events):
            who = "Both" if len(said) == 2 else f"All {WORDS[len(said)]}"
        assert headline == f"{who} reached the same conclusion: “{numbers.pop()}”."
    if len(said) > 1:
        assert teams_in("could not be compared", detail) == finals.keys() - said.keys()


def assert_measures_are_true(found, events, states):
    revised = sum(any(isinstance(e, ev.AnswerSubmitted) and e.version > 1 for e in log) for log in events.values())
    where = "each team" if revised == len(events) else f"{WORDS[revised]} of the {WORDS[len(events)]} teams"
    assert plain(found["revisions"].headline).startswith(f"In {where}," if revised else "No agent revised")
    done = {team for team, log in events.items() if getattr(log[-1], "status", "") == "completed"}
    timed = {team for team in done if not states[team].reused_steps}
    assert ("time" in found) == (len(timed) > 1 or len(done) < 2)
    for team in teams_in("was quickest", plain(found["time"].headline)) if "time" in found else ():
        assert team in timed and all(states[team].duration_s < states[other].duration_s for other in timed - {team})
    if "cost" in found:
        costs = {name[-1]: states[name[-1]].spending.cost_usd for name in found["cost"].facts}
        assert costs.keys() <= done and not any(states[team].reused_steps for team in costs)
        for team in teams_in("cost least", headline := plain(found["cost"].headline)):
            assert costs[team] == min(costs.values()) and headline.startswith("Of the") == (len(costs) < len(events))


def test_a_new_finding_appears_on_every_surface(store, monkeypatch):
    added = Finding("length", "Length", None, ["One answer is longer."])
    monkeypatch.setattr(account, "FINDINGS", [*account.FINDINGS, lambda runs: added])
    add_alone(store, "old", "12")
    add_alone(store, "new", "It is 8.")
    assert all("One answer is longer" in text for text in surfaces(store, ["old", "new"]).values())


def test_a_what_if_leads_with_its_change_and_is_not_called_cheaper_for_the_steps_that_it_reused(store):
    table = bakery.table()
    store.add(entries_of(table, "original"))
    branch(table, 1, "Cedar is removed", removed=("cedar",))
    store.add(entries_of(table.vote(ash="ash", birch="ash").say(ash="Open a second shop, then."), "changed"))
    for surface, text in surfaces(store, ["original", "changed"]).items():
        assert 0 <= text.find("What if, from step 2 on, Cedar is removed?") < text.index("same conclusion"), surface
        assert "The winner changed from Birch to Ash" in text and "saw nothing of the others" not in text
    assert check(new_criterion("cost", "5"), store.state("changed"), is_new=True).met is None


@pytest.mark.parametrize(
    ("final", "said"),
    [("Open a second shop.", "They reached different conclusions"), ("Sell wholesale.", "Both reached the same")],
)
def test_a_what_ifs_conclusion_is_compared_through_the_answers_that_it_reused(store, final, said):
    table = bakery.table()
    add_with_notes(store, entries_of(table, "original"), bakery.notes(table.state))
    branch(table, 4, "the team is told “Rents fell.”", note="Rents fell.")
    add_with_notes(store, entries_of(table.say(birch=final), "changed"), bakery.notes(table.state))
    for ids in (["original", "changed"], ["changed", "original"]):
        assert all(said in text and "on time" not in text for text in surfaces(store, ids).values())


def test_an_estimated_cost_stays_an_estimate_and_an_unpriced_team_is_not_beaten(store):
    add_alone(store, "cheap", "12", cost_usd=0.002, estimated=True)
    add_alone(store, "dear", "It is 12.", cost_usd=0.02)
    add_alone(store, "unpriced", "So it is 12.", cost_usd=None)
    told = surfaces(store, ["dear", "cheap"])
    assert all("cost least; the costliest cost 10 times as much" in text for text in told.values())
    assert "about $2.00" in told["talk"] and "cost ($0.020 to about $0.002)" in told["case study"]
    assert "cost" not in findings(store, ["cheap", "unpriced"])
    assert plain(findings(store, ["cheap", "dear", "unpriced"])["cost"].headline).startswith("Of the two that can")


def test_times_that_the_case_study_calls_no_change_are_level_in_the_talk(store):
    for run_id, seconds in (("old", 10.0), ("new", 10.6)):
        *log, last = entries_of(Table("a").say(a=run_id), run_id)
        store.add([*log, ev.Entry(seconds, last.event)])
    assert outcome([], store.state("new"), store.state("old")).startswith("Nothing improved")
    assert all("Both were level on time" in text for text in surfaces(store, ["old", "new"]).values())


@pytest.mark.parametrize(
    ("answers", "offered", "said"),
    [
        (["12", FAULT], "", "Only one team gave a final answer, so there is nothing to choose."),
        ([FAULT, FAULT], "", "No team gave a final answer, so there is nothing to choose."),
        (["12", "12"], "", "The final answers are the same, word for word, so there is nothing to choose."),
        (["12", FAULT, "8"], "ac", "They are unnamed and shuffled. One team gave no final answer."),
    ],
)
def test_a_blind_pick_needs_two_different_answers(store, answers, offered, said):
    for run_id, answer in zip("abc", answers, strict=False):
        add_alone(store, run_id, answer)
    offer = on_offer(compared([store.state(run_id) for run_id in "abc"[: len(answers)]]))
    assert list(offer.facts) == list(offered) and plain(offer.text).endswith(said)


def test_a_stored_pick_of_the_only_answer_does_not_count(store):
    add_alone(store, "answered", "12")
    add_alone(store, "failed", FAULT)
    record_comparison(store, ["answered", "failed"], blind=False)
    record_pick(store, ["answered", "failed"], "answered")
    assert picks_between(store, ["answered", "failed"]) == {} and comparisons(store, 1)[0].picks == 0
