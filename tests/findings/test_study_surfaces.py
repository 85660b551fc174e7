"""Every surface tells the same of a study, and what it tells follows from the cells."""

import math
import random
import re
from dataclasses import replace
from pathlib import Path

import pytest

from massgen_core import events as ev
from massgen_core.config.loading import load_config
from massgen_core.findings import overview
from massgen_core.findings.finding import plain
from massgen_core.findings.overview import Findings
from massgen_core.findings.record import study_record
from massgen_core.findings.search_record import recommendation_record
from massgen_core.findings.study.evidence import finding, table_of
from massgen_core.findings.study.facts import Edition
from massgen_core.grading.marks import Mark
from massgen_core.questions.sets import Question
from massgen_core.render.charts.study import study_charts
from massgen_core.render.charts.style import LIGHT
from massgen_core.reports.talks.of_study import study_slides
from massgen_core.store.studies import PairSlot
from massgen_core.studies.plan import make_plan
from massgen_core.studies.progress import Progress
from massgen_core.studies.results import Result, Scoring
from massgen_core.studies.search import make_search, teams_to_try
from massgen_core.text.formats import listed
from tests.support.quiz import mix, priced
from tests.support.study_surfaces import rows, said, surfaces

NAMES = ["Ash", "birch", "Cedar <b>", "Dog: wood"]
RIGHT, WRONG, UNCLEAR = Mark("1", "1", True), Mark("0", "0"), Mark()
SECRET = "/srv/private/model.gguf"


def team(*names):
    backend = {"type": "vllm", "base_url": "http://127.0.0.1:9/v1"}
    agents = [{"id": f"a{NAMES.index(name)}", "name": name, "backend": backend | {"model": name}} for name in names]
    return {"agents": agents}


JUDGE = mix(team(NAMES[3]), "judge")


def questions(keyed, keyless):
    return [Question(text=f"Q{n}?", key="1" * (n < keyed), category=f"Kind {n % 2}") for n in range(keyed + keyless)]


def run_of(chance, plan, slot, skill, usd, trouble):
    """A team's run, which is right as often as its `skill`, and goes wrong as often as there is `trouble`."""
    result = Result(run_id=str(tuple(slot)), priced=usd is not None, known_cost_usd=usd or 0, calls=1)
    result.duration_s = result.alone_s = 1 + slot.mix * (skill < 1)
    if chance.random() < trouble:
        result.error = f"No file {SECRET}"
        result.disruption = ev.Failure(kind="outage", message=result.error) if chance.random() < 0.5 else None
        return result

    def mark():
        is_graded = plan.questions[slot.question].key and chance.random() >= trouble
        return UNCLEAR if not is_graded else RIGHT if chance.random() < skill else WRONG

    def scoring():
        scores = [(5 if chance.random() < skill else 1, "So.") for _ in plan.rubric]
        return Scoring(run_id="judge", judge="a judge", scores=scores, quotes={0: "Thus"})

    agents = [agent.id for agent in plan.mixes[slot.mix].team.agents]
    result.final = result.winning = mark()
    result.first, result.winner = {agent: mark() for agent in agents}, chance.choice(agents)
    if len(agents) > 1:
        result.last = {agent: mark() for agent in agents}
        result.votes = {agent: chance.choice(agents) for agent in agents}
    if plan.rubric and not plan.questions[slot.question].key:
        result.scoring = scoring()
        result.first_scorings = {agent: scoring() for agent in agents if len(agents) > 1}
    return result


def study_of(plan, skills, prices, trouble=0, finished=1, seed=0):
    chance, runs, pairs = random.Random(seed), {}, {}

    def fill():
        for slot in plan.slots():
            if slot not in runs and len(runs) < finished * plan.runs:
                members = plan.made.get(slot.mix, [slot.mix])
                usd = None if None in (each := [prices[member] for member in members]) else sum(each)
                runs[slot] = run_of(chance, plan, slot, max(skills[member] for member in members), usd, trouble)

    fill()
    if plan.search:
        plan = plan.with_teams(teams_to_try(plan, runs) or ())
        fill()
    for slot in runs if plan.judgements else ():
        for pair in (PairSlot(*slot, other) for other in range(slot.mix)):
            if pair.sides[1] in runs and not plan.questions[slot.question].key:
                better = max(pair[2:], key=lambda number: skills[number] + chance.random() / 4)
                pairs[pair] = pairs[pair.swapped] = Result(run_id="judge", preferred=better)
    done, total = len(runs) + len(pairs), plan.runs + plan.judgements
    progress = Progress(status="completed" if done == total else "stopped", done=done, total=total)
    return Findings("s", Path(), plan, progress, runs, pairs)


def generated(seed):
    chance = random.Random(seed)
    names = NAMES[: chance.randint(2 if seed % 3 == 0 else 1, 4)]
    keyed, keyless = chance.choice([(4, 0), (24, 0), (0, 12), (12, 10)])
    prices = [chance.choice([None, 0, 0.001, 0.001, 0.004, 0.004]) for _ in names]
    rubric = ("It is right.", "It is brief") if keyless and (seed % 3 == 0 or chance.random() < 0.5) else ()
    judged = {"rubric": rubric, "musts": rubric[: seed % 2], "judge": JUDGE}
    if seed % 3 == 0:
        models = team(*names)
        for agent, usd in zip(models["agents"], prices, strict=True):
            priced({"agents": [agent]}, *([] if usd is None else [usd]))
        plan = make_search(load_config(models), questions(keyed, keyless), "a test", **judged)
    else:
        mixes = [mix(team(*NAMES[:3]) if chance.random() < 0.4 else team(name), name) for name in names]
        plan = make_plan(mixes, questions(keyed, keyless), "a test", repeats=chance.choice([1, 1, 3]), **judged)
    skills = [chance.choice([0, 0.5, 0.8, 1, 1]) for _ in names]
    found = study_of(plan, skills, prices, chance.choice([0, 0, 0.15]), chance.choice([1, 1, 1, 0.7, 0.2, 0]), seed)
    earlier = study_of(plan, skills, prices, seed=-seed)
    return replace(found, earlier=Edition(0, earlier.plan, earlier.results)) if seed % 4 == 0 else found


def singles(*prices, keyed=20, keyless=0, skills=(0, 1, 1)):
    mixes = [mix(team(name), name) for name in NAMES[: len(prices)]]
    return study_of(make_plan(mixes, questions(keyed, keyless), "a test", judge=JUDGE), skills, prices)


def counted_runs(found, number):
    return {at: run for at, run in found.results.items() if at.mix == number and not run.disruption}


@pytest.mark.parametrize("seed", range(90))
def test_every_surface_has_every_headline_and_each_follows_from_the_cells(seed):
    found = generated(seed)
    plan, texts = found.plan, surfaces(found)
    for each in found.in_order:
        headline = plain(each.headline).rstrip(".:")
        lacking = ["page"] * (each.kind == "worst")  # the page has those replies whole
        assert [name for name, text in texts.items() if headline not in text] == lacking, headline
    assert not [name for name, text in texts.items() if re.search(r"\bmix(es)?\b", text, re.IGNORECASE)]
    assert SECRET not in texts["talk"]
    keys = [slide.key for slide in study_slides(found, str)]
    assert len(keys) == len(set(keys)) and set(study_charts(found.in_order, LIGHT)) <= set(keys)
    record = recommendation_record(found) if plan.search else study_record(found)
    assert all(record.verdict in texts[name] for name in ("report", "command"))
    assert ("The study is unfinished" in texts["page"]) == (found.progress.done < found.progress.total)

    by_team = [counted_runs(found, number) for number in range(len(plan.mixes))]
    if text := said(found, "scores"):
        assert f"rests on {sum(map(len, by_team))} run" in text
    if match := re.search(r"mended (\d+) answers?, and spoiled (\d+)", said(found, "minds")):
        sound = [run for run in found.results.values() if not run.disruption]
        turns = [(run.first[agent], last) for run in sound for agent, last in run.last.items()]
        assert tuple(map(int, match.groups())) == (turns.count((WRONG, RIGHT)), turns.count((RIGHT, WRONG)))
    check_pick(found, by_team)
    check_study(found, by_team)


def check_study(found, by_team):
    plan, names = found.plan, [each.name for each in found.plan.mixes]
    graded = [[run for at, run in runs.items() if plan.questions[at.question].key] for runs in by_team]
    shares = {name: sum(run.final.right for run in runs) / len(runs) for name, runs in zip(names, graded) if runs}  # noqa: B905
    column = found.of_kind("scores")[0].facts.table.header.index("Right") if plan.keyed else 0
    for name, right in ((row[0], row[column]) for row in rows(found, "scores") if plan.keyed):
        assert right.startswith(f"{shares[name]:.0%}") if name in shares else right == "–"
    winner, beats, _ = found.standing.partition(" is more accurate than ")
    if beats and winner in names and not found.comparisons[0].is_uneven:
        assert shares[winner] == max(shares.values())
    if "Unclear replies: " in found.standing and plan.keyed:
        for name, runs in zip(names, graded, strict=True):
            assert f"{sum(not run.error and run.final == UNCLEAR for run in runs)} for {name}" in found.standing
    verdicts = [plain(each.headline) for each in found.of_kind("verdict")]
    is_both = 0 < plan.keyed < len(plan.questions) and plan.needs_a_judge and bool(found.results)
    assert [text.startswith("On the questions without a key, ") for text in verdicts] == [False, True][
        : bool(found.results and found.comparisons) + is_both
    ]

    shared = set(found.recommendation.questions)
    answered = {
        name: [run for at, run in runs.items() if at.question in shared and not run.error]
        for name, runs in zip(names, by_team, strict=True)
    }
    answered = {names[each.team]: answered[names[each.team]] for each in found.recommendation.measured}
    costs = {name: runs[0].known_cost_usd for name, runs in answered.items() if runs and runs[0].priced}
    text = said(found, "cost")
    if "cost least" in text:
        assert f" {listed([name for name in costs if costs[name] == min(costs.values())])} cost least" in text
    assert ("cost least" in text) == (bool(text) and len(set(costs.values())) > 1)
    assert ("whose cost is known" in text) == (bool(text) and 1 < len(costs) < len(found.recommendation.measured))
    for name in names:
        if f". {name} scored highest" in text and found.has_passes:
            passed = {each: passes_of(found, by_team[names.index(each)]) for each in answered}
            assert sorted(passed.values())[-2] < passed[name]


def passes_of(found, runs):
    """Counts the passes on the questions that the pick rests on. With two criteria, only two fives reach the mark."""
    shared, questions = found.recommendation.questions, found.plan.questions
    counted = [(questions[at.question].key, run) for at, run in runs.items() if at.question in shared and not run.error]
    return sum(run.final.right if key else run.scoring.by_the_judge == [5, 5] for key, run in counted)


def check_pick(found, by_team):
    if not found.pick:
        assert found.verdict.startswith(
            ("There is no verdict", "No run has finished", "Nothing can be", "With one team")
        )
        return
    assert found.verdict.startswith("So far, the pick") == (not found.is_finished and len(found.plan.mixes) > 1)
    if cheaper := found.recommendation.cheaper:
        assert ("was not run" in found.verdict) == (not cheaper.measured)
    if found.has_passes:
        passed, runs = passes_of(found, by_team[found.pick.team]), found.pick.score.questions * found.plan.repeats
        assert re.search(r"(passed|was right on) (\d+) of (\d+)", found.verdict).groups()[1:] == (
            str(passed),
            str(runs),
        )
        by = found.recommendation.ranked_by
        cheaper = [
            each for each in found.recommendation.measured if (each.expense(by) or math.inf) < found.pick.expense(by)
        ]
        assert all(passes_of(found, by_team[each.team]) < passed for each in cheaper)


def test_the_generated_studies_have_every_kind_of_finding():
    kinds = {each.kind for seed in range(60) for each in generated(seed).in_order}
    assert len(kinds) == len(overview.LEADING + overview.FINDINGS) + 3  # rivals, time and baseline come with others


def test_a_new_finding_is_one_function_and_appears_on_every_surface(monkeypatch):
    def slowest_run(study):
        seconds = max(run.duration_s for run in study.results.values())
        table = table_of(["Seconds", "Remark"], [[f"{seconds:g}", "a leisurely pace"]])
        yield finding("slowest", "The slowest run", f"No run took over {seconds:g} s.", "That is brisk.", table=table)

    monkeypatch.setattr(overview, "FINDINGS", (*overview.FINDINGS, slowest_run))
    found = singles(1, 1)
    for text in surfaces(found).values():
        assert all(words in text for words in ("No run took over 1 s", "That is brisk.", "a leisurely pace"))
    assert {slide.key: slide.showing for slide in study_slides(found, str)}["slowest"] == "shown"


@pytest.mark.parametrize(
    ("prices", "text"),
    [
        (
            (0.001, None, None),
            "The cost of Ash: $1.00 for 1,000 questions. The cost of birch and Cedar <b> is not known.",
        ),
        ((0.001, 0.002, None), "Of the two teams whose cost is known, Ash cost least: $1.00 for 1,000 questions. "),
        ((0.001, 0.001, 0.001), "The three teams were level on cost: "),
        ((0.001,), "The cost of Ash: $1.00 for 1,000 questions."),
    ],
)
def test_a_team_is_not_called_cheapest_or_best_among_teams_that_it_was_not_compared_with(prices, text):
    found = singles(*prices)
    assert text in said(found, "cost")
    assert not any("Ash scored highest" in each for each in surfaces(found).values())


def test_with_every_price_known_the_cheapest_and_the_best_are_named():
    assert said(singles(0.001, 0.004), "cost") == (
        "Of the two teams, Ash cost least: $1.00 for 1,000 questions. The costliest cost 4.0 times as much. "
        "birch scored highest."
    )


def test_with_and_without_keys_each_verdict_says_which_questions_it_rests_on():
    found = singles(1, 2, keyed=10, keyless=12)
    for text in surfaces(found).values():
        assert "100% right against 0%, on 10 questions with a key." in text
        assert "On the questions without a key, birch is preferred to Ash" in text
        assert "birch scored highest on the questions with a key." in text
    assert "Use birch. It was right on 10 of 10 with a key" in found.verdict


def test_an_unfinished_study_says_why_and_claims_nothing_that_has_not_happened():
    plan = make_search(load_config(team(*NAMES[:2])), questions(8, 0), "a test")
    assert study_of(plan, (1, 1), (1, 1), finished=0).verdict == "No run has finished yet."
    found = study_of(plan, (1, 1), (1, 1), finished=0.2)
    found.progress.status = "over_budget"
    for text in surfaces(found).values():
        assert "unfinished, with 4 of 16 done. It used up its budget." in text and "were then run" not in text


def test_times_within_a_tenth_are_level_and_the_quickest_are_named():
    found = singles(1, 1, 1)
    for slot, run in found.results.items():
        run.duration_s = (1.8, 1.7, 3)[slot.mix]
    assert "Of the three teams, Ash and birch were quickest: about 1.7 s for an" in said(found, "time")
