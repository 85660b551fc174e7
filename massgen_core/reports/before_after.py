"""The case study of a change: a baseline run, a plan, and, once there is one, the new run."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from massgen_core.analysis.captions import STATUS_WORDS
from massgen_core.analysis.contrast import contrast_of
from massgen_core.analysis.notes import Notes
from massgen_core.config.schema import Team
from massgen_core.reports import criteria, descriptions, facts, opening, thinking
from massgen_core.reports.appendix import WORDING_IS_NO_CREDIT, full_answers
from massgen_core.reports.document import Block, Heading, Items, PageEnd, Picture, Quoted, SideBySide, Statement, Table
from massgen_core.reports.drafts import Draft, Passages
from massgen_core.reports.subject import Subject
from massgen_core.text.formats import basename, clipped, count, listed

_MOST_DIFFERENCES = 12
_OTHER_PROMPT = "The prompts differ, which alone can explain a difference."


def before_after(
    draft: Draft, old: Subject, new: Subject | None, prose: Passages, evidence: list[Block], notes: Notes | None = None
) -> list[Block]:
    """`notes` are those of an analyst that read the two final answers together."""
    from_study: list[Block] = []
    if evidence:
        from_study = [Heading(2, "Evidence from a study"), *evidence]
    tracker: list[Block] = [Heading(2, "Status Tracker"), _tracker(draft, old, new)]
    if new is None:
        summary = prose("summary", "Summary", "The new run is yet to be made.")
        return [*summary, *_planning(draft, old, prose, _baseline_setup(old)), *from_study, *tracker]

    outcome = criteria.outcome(draft.criteria, old.state, new.state)
    told = outcome
    if _other_prompt(old, new):
        told = f"{_OTHER_PROMPT} {outcome}"
    if evidence:
        limit = "The evidence above is firmer than one pair of runs."
    else:
        limit = "Models vary, so chance alone can explain a difference in one pair of runs."
    contrast = contrast_of([old.state, new.state], notes)
    return [
        *_question(draft, old),
        *opening.both_conclusions(contrast, old, new),
        *prose("summary", "Summary", f"A baseline run is compared with a new one. {told}"),
        *_first_page(old, new),
        *_planning(draft, old, prose, setup=[]),
        *_testing(old, new, prose),
        *_evaluation(draft, old, new, prose, outcome, opening.own_ideas(contrast, old, new)),
        *from_study,
        Heading(2, "Conclusion"),
        *prose("conclusion", "Conclusion", f"{told} {limit}"),
        *tracker,
        *_appendix(old, new),
    ]


def _question(draft: Draft, old: Subject) -> list[Block]:
    """Unless it is the title."""
    prompt = old.state.start.prompt
    if draft.title_for(prompt) == prompt:
        return []
    return [Statement(["The prompt:"], "aside"), facts.excerpt(prompt)]


def _both(old: Subject, new: Subject, part: Callable[[Subject], list[Block]]) -> list[Block]:
    before, after = part(old), part(new)
    return [SideBySide(before, after, ("Before", "After"))] if before or after else []


def _first_page(old: Subject, new: Subject) -> list[Block]:
    def in_brief(run: Subject) -> list[Block]:
        concluded = opening.conclusion(run, briefly=True)
        return [*concluded, *opening.positions(run), *opening.teamwork(run), *opening.who_read(run)]

    blocks = _both(old, new, in_brief)
    return [*blocks, PageEnd()] if opening.positions(old) or opening.positions(new) else blocks


def _baseline_setup(old: Subject) -> list[Block]:
    return [Heading(3, "Baseline Config"), *facts.config(old), Heading(3, "Baseline Command"), *facts.command(old)]


def _appendix(old: Subject, new: Subject) -> list[Block]:
    blocks: list[Block] = [Heading(2, "Appendix"), *_baseline_setup(old)]
    config_name = old.config_name
    if new.config != old.config:
        config_name = new.config_name
        blocks += [Heading(3, "New Config"), *facts.config(new)]
    if new.command(config_name) != old.command():
        blocks += [Heading(3, "Command"), *facts.command(new, config_name)]
    blocks += [Heading(3, "Shared wording"), Statement([WORDING_IS_NO_CREDIT], "aside")]
    blocks += _both(old, new, lambda run: [Picture(f"{run.role}-borrowing", "Where the wording went")])
    return blocks + full_answers(old, "The baseline's answers") + full_answers(new, "The new run's answers")


def _planning(draft: Draft, old: Subject, prose: Passages, setup: list[Block]) -> list[Block]:
    failures = prose("failures", "Results and failure modes", descriptions.shortcomings(old))
    answer: list[Block] = []
    if old.state.final:
        answer = [Statement(["The baseline's final answer:"], "aside"), facts.excerpt(old.state.final.text)]
    checked: Block = Statement(["None have been set."], "aside")
    if draft.criteria:
        rows = [[criteria.wording(each), str(criteria.check(each, old.state, is_new=False))] for each in draft.criteria]
        checked = Table([["Criterion", "Baseline"], *rows])
    desired = prose("desired", "Desired features", hint="What would have to change for this prompt to go well?")
    return [
        Heading(2, "Planning"),
        Heading(3, "Prompt"),
        Quoted(old.state.start.prompt),
        *setup,
        Heading(3, "Results and Failure Modes"),
        *failures,
        *answer,
        Heading(3, "Success Criteria"),
        checked,
        Heading(3, "Desired Features"),
        *(desired or [Statement(["None have been described."], "aside")]),
    ]


def _testing(old: Subject, new: Subject, prose: Passages) -> list[Block]:
    versions = ""
    if _other_version(old, new):
        versions = f"The baseline ran on {old.version}, and the new run on {new.version}."
    changed = _differences(old, new)
    sections: dict[str, list[Block]] = {
        "Version": prose("version", "Version", versions, "The release or branch with the change, if there is one."),
        "New Features": prose("features", "New features", changed, "What was changed between the two runs?"),
        "Agents": [facts.agents(new)],
        "Demo": [facts.demo(new)],
    }
    blocks: list[Block] = [Heading(2, "Testing")]
    for title, section in sections.items():
        if section:
            blocks += [Heading(3, title), *section]
    return blocks


def _evaluation(
    draft: Draft, old: Subject, new: Subject, prose: Passages, outcome: str, own_ideas: list[Block]
) -> list[Block]:
    both = partial(_both, old, new)

    def section(key: str, title: str, *blocks: Block) -> list[Block]:
        return [Heading(3, title), *prose(key, title, hint="What did the change do here?"), *blocks]

    results: list[Block] = [Statement([outcome], "result")]
    if _other_prompt(old, new):
        results.append(
            Statement(["The two runs had different prompts, so this is not a like-for-like test."], "result")
        )
    if draft.criteria:
        results.append(_checked_for_both(draft, old, new))
    return [
        Heading(2, "Evaluation and Analysis"),
        *section("results", "Results", *results),
        *section("process", "The Collaborative Process", *both(_process), *both(thinking.ideas)),
        *section(
            "voting",
            "The Voting Pattern",
            *both(lambda run: [Picture(f"{run.role}-votes", "The votes, round by round")]),
            *both(lambda run: facts.votes(run, 4)),
        ),
        *section("final", "The Final Answer", *own_ideas, *both(_final_answer)),
        *section("other", "Anything Else", _measures(old, new)),
    ]


def _process(run: Subject) -> list[Block]:
    told = [descriptions.process(run)]
    if len(run.state.answers) > 1:
        told.append(descriptions.changes(run))
    return [Statement([" ".join(told)]), *thinking.changes_of_mind(run)]


def _final_answer(run: Subject) -> list[Block]:
    return [Statement([descriptions.final(run)]), *facts.final_answer(run)]


def _checked_for_both(draft: Draft, old: Subject, new: Subject) -> Table:
    rows = [["Criterion", "Before", "After"]]
    for criterion in draft.criteria:
        before = criteria.check(criterion, old.state, is_new=False)
        after = criteria.check(criterion, new.state, is_new=True)
        rows.append([criteria.wording(criterion), str(before), str(after)])
    return Table(rows)


def _measures(*runs: Subject) -> Table:
    states = [run.state for run in runs]
    rows = [["", "Before", "After"], ["Ending", *(STATUS_WORDS[state.status] for state in states)]]
    for measure in criteria.MEASURES.values():
        row = [measure.title]
        for value in map(measure.of, states):
            row.append("–" if value is None else measure.spelled(value))
        rows.append(row)
    rows.append(["Model calls", *(str(state.spending.calls or "–") for state in states)])
    return Table(rows)


def _tracker(draft: Draft, old: Subject, new: Subject | None) -> Items:
    def written(key: str) -> bool:
        return key in draft.texts and bool(draft.texts[key].markdown.strip())

    changed = new is not None and (bool(_differences(old, new)) or _other_version(old, new) or written("features"))
    done = {
        "Planning finished: success criteria and desired features are set": bool(draft.criteria) and written("desired"),
        "Features implemented: the new run differs from the baseline": changed,
        "Testing finished: the new run completed": new is not None and new.state.status == "completed",
        "Demo recorded": new is not None and bool(new.state.answers),
        "Results analysed: the criteria are checked for both runs": new is not None and bool(draft.criteria),
        "Case study reviewed by its author": new is not None and draft.reviewed,
    }
    return Items([[text] for text in done], list(done.values()))


def _other_prompt(old: Subject, new: Subject) -> bool:
    return old.state.start.prompt != new.state.start.prompt


def _other_version(old: Subject, new: Subject) -> bool:
    known = all(run.state.start.imported_from or run.state.start.version for run in (old, new))
    imported = any(run.state.start.imported_from for run in (old, new))
    return (known or imported) and old.version != new.version


def _differences(old: Subject, new: Subject) -> str:
    """What is different in the new run's team, in words."""
    found = []
    if joined := _only_in(new.team, old.team):
        found.append(f"{listed(joined)} joined the team.")
    if left := _only_in(old.team, new.team):
        found.append(f"{listed(left)} left the team.")
    before = {agent.id: agent for agent in old.team.agents}
    for agent in new.team.agents:
        if agent.id in before:
            changes = _changed(before[agent.id].model_dump(), agent.model_dump())
            found += [f"For {agent.name}, {change}." for change in changes]
    settings = {"orchestrator", "timeout_settings"}
    changes = _changed(old.team.model_dump(include=settings), new.team.model_dump(include=settings))
    found += [f"For the team, {change}." for change in changes]
    if old.extra_bodies != new.extra_bodies:
        found.append("The extra_body settings changed.")
    if new.state.change and new.state.change.note:
        found.append(f"The agents were given a note: “{clipped(new.state.change.note, 200)}”")
    more = len(found) - _MOST_DIFFERENCES
    if more > 0:
        found[_MOST_DIFFERENCES:] = [f"The config shows {count(more, 'more change')}."]
    return " ".join(found)


def _only_in(team: Team, other: Team) -> list[str]:
    """The names and models of the agents that `other` lacks."""
    others = {agent.id for agent in other.agents}
    return [f"{agent.name} ({basename(agent.backend.model)})" for agent in team.agents if agent.id not in others]


def _changed(before: dict[str, Any], after: dict[str, Any]) -> Iterator[str]:
    for key, value in after.items():
        if isinstance(value, dict) and isinstance(before.get(key), dict):
            yield from _changed(before[key], value)
        elif value != before.get(key):
            yield f"{key} went from {_shown(before.get(key))} to {_shown(value)}"


def _shown(value: object) -> str:
    if value in (None, ""):
        return "unset"
    if isinstance(value, str):
        return f"“{clipped(value, 80)}”"
    return str(value).lower().removesuffix(".0")
