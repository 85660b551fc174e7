"""What a case is said to show, and its lesson, follow from the events and claim nothing beyond the one run."""

import re
from collections import Counter

import pytest

from massgen_core.findings.finding import plain
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.lesson import Marking, lesson
from massgen_core.reports.as_markdown import to_markdown
from massgen_core.reports.case_study import case_study, document_for
from massgen_core.reports.drafts import Draft, PassageText
from massgen_core.store.readings import notes_on
from massgen_core.text.sentences import sentences_of
from tests.findings.test_run_properties import WORDS, Truth, assert_names, named, store  # noqa: F401
from tests.support import market, takeover
from tests.support.quiz import mix, pupils, studied, sums
from tests.support.random_runs import stored_random_run
from tests.support.table import FAULT, Table

LEGS = "How many legs have 3 dogs?"


def told(table, marking=None):
    found = lesson(Account(table.state), marking)
    return plain(found.shows), plain(found.teaches), plain(found.limit)


def check(plot, shows, teaches, truth):
    paths, concluded, winner = truth.paths, truth.concluded, truth.winner
    removed = truth.change.removed if truth.change else ()
    firsts = [path[0] for path in paths.values()]
    lasts = {agent: path[-1] for agent, path in paths.items() if agent not in removed}
    assert (plot == "no answer") == (truth.final is None)
    if size := re.match(r"(?:Of |All )?(\w+) AI agent", shows):
        assert size[1].lower() in (WORDS[len(paths)], "both" * (len(paths) == 2))
    if came_round := re.search(r"\. ([^.]*) came round", shows):
        assert_names(
            came_round[1],
            {a for a, path in paths.items() if path[-1] == concluded and path[0] not in (None, concluded)},
        )
    if "after reading" in shows:
        assert not (truth.change and truth.change.note)
    if "won the vote" in shows or "ranked first" in shows:
        assert winner.decided_by not in ("draw", "fallback") and winner.agent in named(shows.rpartition(". ")[2])[0]
    if "concluded otherwise" in teaches:
        assert all(lasts[agent] not in (None, concluded) for agent in named(teaches.partition("read why")[2])[0])
    if "had reached it in its first answer" in teaches:
        assert paths[winner.agent][0] == concluded is not None
    match plot:
        case "by default":
            assert winner.decided_by in ("fallback", "uncontested") or len(paths) == 1
        case "drawn":
            assert winner.decided_by == "draw"
        case "overruled":
            assert None not in (concluded, won := paths[winner.agent][winner.version - 1]) and won != concluded
        case "after a note":
            assert truth.change.note and truth.movers
        case "new position":
            assert None not in (concluded, *firsts) and concluded not in firsts
        case "minority won":
            most, holders = Counter(firsts).most_common(1)[0]
            assert 2 * holders > len(firsts) and most != concluded
            assert_names(
                shows.partition("only")[2].partition("began")[0], {a for a in paths if paths[a][0] == concluded}
            )
        case "outnumbered":
            most, holders = Counter(lasts.values()).most_common(1)[0]
            assert 2 * holders > len(lasts) and most not in (None, concluded)
            assert shows.lower().startswith((f"{WORDS[holders]} of {WORDS[len(lasts)]} ", "both", "all"))
        case "agreed":
            assert {each for path in paths.values() for each in path} == {concluded} != {None}
        case "converged":
            assert {path[-1] for path in paths.values()} == {concluded} and len(set(firsts) - {None}) > 1
        case "moved":
            assert_names(shows.partition("changed position")[0], truth.movers)
            assert ("did not end in agreement" in shows) == (len(set(lasts.values()) - {None}) > 1)
        case "held":
            assert not truth.movers and len(set(lasts.values())) > 1 and all(map(all, paths.values()))
        case "unread":
            assert not re.search("position|agree|came round", shows)
            assert ("none revised" in shows) == all(len(path) == 1 for path in paths.values())
            assert "was a revision" not in teaches or winner.version > 1
            assert "was a first answer" not in teaches or winner.version == 1


def test_every_plot_follows_from_the_events(store):  # noqa: F811
    met = Counter()
    for seed in range(400):
        run_id = stored_random_run(store, seed)
        notes = notes_on(store, run_id)
        found = lesson(Account(store.state(run_id), notes))
        shows, teaches = plain(found.shows), plain(found.teaches)
        try:
            check(found.plot, shows, teaches, Truth([entry.event for entry in store.entries(run_id)], notes))
        except AssertionError as error:
            raise AssertionError(f"Seed {seed}: {shows} {teaches}") from error
        assert len(sentences_of(shows)) in (1, 2)
        assert not re.search(r"\b(because|right|wrong|correct(?!\.)|better|always|usually|teams)\b", shows + teaches)
        met[found.plot] += 1
    assert len(met.keys() - {"after a note"}) == 13, met  # a change after a note has a test of its own


def test_with_no_analyst_no_agreement_or_change_of_position_is_claimed():
    assert told(market.table())[:2] == (
        "Three AI agents took on the same task, and Ash revised its answer after reading other answers. "
        "Birch's answer won the vote.",
        "Here the answer that won was a first answer: the team's part was to pick it out.",
    )


def test_a_note_is_not_called_the_cause_without_a_probe(store):  # noqa: F811
    shows, teaches, _ = told(takeover.with_the_note())
    assert shows == "After a person sent a note, one of three AI agents changed position."
    assert "does not show that the note did it" in teaches
    assert "repeats with and without it showed that it moved Granite" in to_markdown(
        document_for(store, "9975d84b702b")
    )


def test_a_failure_and_a_lone_agent_teach_nothing_about_teams():
    assert told(Table("ab").say(a=FAULT, b=FAULT)) == (
        "No agent gave an answer, so this is the record of a run that came to nothing.",
        "There is no result to judge, and the run says nothing about the question itself.",
        "",
    )
    assert "no teamwork to judge" in told(Table("a").say(a="Yes."))[1]


def unanimous(answer):
    table = Table("ab", LEGS).say(a=f"The answer is {answer}.", b=f"I count, and the answer is {answer}.")
    return table.vote(a="a", b="a").say(a=f"The answer is {answer}.")


@pytest.mark.parametrize(
    ("marking", "mark", "taught"),
    [
        (Marking(False, "a key"), "wrong", "agreement was no sign of being right"),
        (Marking(True, "a key"), "right", "second opinions, and no debate"),
    ],
)
def test_a_known_answer_is_in_what_the_case_shows(marking, mark, taught):
    shows, teaches, limit = told(unanimous(8), marking)
    assert shows.endswith(f"none of them left it. By a key, the final answer is {mark}.") and taught in teaches
    assert limit == "One run cannot show how often this team is right."


def test_the_authors_check_changes_the_lesson_and_flags_what_was_written_before(store):  # noqa: F811
    store.add(unanimous(8).log)
    draft = Draft(run="table", texts={"conclusion": PassageText(markdown="A triumph.", model="scribe")})
    draft.verdict = "wrong"
    document = case_study(store, draft)
    assert document.summary.endswith("By the author's check, the final answer is wrong.")
    assert "A triumph." in to_markdown(document) and "the check of the final answer changed" in to_markdown(document)


def test_a_studys_run_carries_its_mark(store, server):  # noqa: F811
    server.script = pupils
    found = studied([mix(server.team("bad", "worse"), "wrong"), mix(server.team("good"), "right")], sums(1))
    summaries = {slot.mix: document_for(store, result.run_id).summary for slot, result in found.results.items()}
    assert summaries[0].endswith("By a study's marking, the final answer is wrong.")
    assert summaries[1].endswith("By a study's marking, the final answer is right.")


def test_a_right_answer_that_was_outvoted_is_named():
    table = Table("abc", LEGS).say(a="The answer is 12.", b="The answer is 8.", c="So the answer is 8.")
    table.vote(a="a", b="b", c="b").say(b="The answer is 8.")
    assert told(table, Marking(False, "a key", ("a",)))[1].endswith("lost it: A had given it at first.")
