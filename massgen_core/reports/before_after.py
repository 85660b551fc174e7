"""The case study of a change: a baseline run, a plan, and, once there is one, the new run."""

from collections.abc import Callable
from functools import partial

from massgen_core.analysis.captions import STATUS_WORDS
from massgen_core.analysis.notes import Notes
from massgen_core.findings.finding import Line, joined
from massgen_core.findings.run.agents import first_answers
from massgen_core.findings.run.caveats import faults
from massgen_core.findings.runs_compared import criteria
from massgen_core.findings.runs_compared.account import ComparisonFindings, comparison_findings
from massgen_core.findings.runs_compared.compared import ComparedRuns
from massgen_core.findings.runs_compared.measures import MEASURES
from massgen_core.findings.runs_compared.teams import team_changes, version_change
from massgen_core.reports import appendix, run_blocks
from massgen_core.reports.document import (
    Block,
    Heading,
    Items,
    PageEnd,
    Picture,
    Quoted,
    SideBySide,
    Statement,
    Table,
    leading,
    stated,
)
from massgen_core.reports.drafts import Draft, Passages
from massgen_core.reports.reported_run import JOURNEY, ReportedRun

_PLACED = ("what_if", "conclusions", "ideas", "analyst")
"""The kinds of finding about the two runs that have a place of their own."""


def plan(draft: Draft, old: ReportedRun, prose: Passages, evidence: list[Block]) -> list[Block]:
    """Lays out a case study whose new run is yet to be made."""
    summary = prose("summary", "Summary", ["The new run is yet to be made."])
    setup = _baseline_setup(old, appendix.config_name(old))
    return [*summary, *_planning(draft, old, prose, setup), *evidence, *_tracker(draft, old, None)]


def before_after(
    draft: Draft, old: ReportedRun, new: ReportedRun, prose: Passages, evidence: list[Block], notes: Notes | None
) -> list[Block]:
    """Lays out a baseline against a new run. `notes` are an analyst's on the two final answers together."""
    names = {old.state.start.run_id: "the baseline", new.state.start.run_id: "the new run"}
    found = comparison_findings(ComparedRuns([old.state, new.state], names, notes, [old.notes, new.notes]))
    outcome = criteria.outcome(draft.criteria, old.state, new.state)
    limit = "Models vary, so chance alone can explain a difference in one pair of runs."
    if evidence:
        limit = "The evidence above is firmer than one pair of runs."
    return [
        *run_blocks.prompt_under(draft.title_for(old.state.start.prompt), old),
        *leading(found.get("what_if")),
        Statement(found["conclusions"].text, "foremost"),
        *prose("summary", "Summary", [outcome]),
        *_first_page(old, new, found),
        *_planning(draft, old, prose, setup=[]),
        *_testing(old, new, prose),
        *_evaluation(draft, old, new, prose, found, outcome),
        *evidence,
        Heading(2, "Conclusion"),
        *prose("conclusion", "Conclusion", [f"{outcome} {limit}"]),
        *_tracker(draft, old, new),
        *_appendix(old, new),
    ]


def shortcomings(run: ReportedRun) -> Line:
    """Tells how a baseline went, and what went wrong in it."""
    told = run.headlines("what_if", "conclusion", *JOURNEY, "vote")
    return joined([told, run.text("teamwork", "cost"), faults(run.state)])


def _both(old: ReportedRun, new: ReportedRun, part: Callable[[ReportedRun], list[Block]]) -> list[Block]:
    before, after = part(old), part(new)
    return [SideBySide(before, after, ("Before", "After"))] if before or after else []


def _first_page(old: ReportedRun, new: ReportedRun, found: ComparisonFindings) -> list[Block]:
    def in_brief(run: ReportedRun) -> list[Block]:
        is_told = "what_if" in found and run.state in found["what_if"].facts
        blocks = [] if is_told else leading(run.findings.get("what_if"))
        blocks += run_blocks.conclusion(run, briefly=True)
        return [*blocks, *run_blocks.evolution(run), *run_blocks.teamwork_and_analyst(run)]

    blocks = _both(old, new, in_brief)
    return [*blocks, PageEnd()] if run_blocks.evolution(old) or run_blocks.evolution(new) else blocks


def _planning(draft: Draft, old: ReportedRun, prose: Passages, setup: list[Block]) -> list[Block]:
    failures = prose("failures", "Results and failure modes", shortcomings(old))
    answer: list[Block] = []
    if old.state.final:
        answer = [Statement(["The baseline's final answer:"], "aside"), run_blocks.opening_of(old.state.final.text)]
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
        *(_checked(draft, Baseline=old) or [Statement(["None have been set."], "aside")]),
        Heading(3, "Desired Features"),
        *(desired or [Statement(["None have been described."], "aside")]),
    ]


def _checked(draft: Draft, **columns: ReportedRun) -> list[Block]:
    """Tables the success criteria, with a column for each run."""
    rows = [
        [criteria.wording(each), *(str(criteria.check(each, run.state, run.role == "new")) for run in columns.values())]
        for each in draft.criteria
    ]
    return [Table([["Criterion", *columns], *rows])] if rows else []


def _team_changes(old: ReportedRun, new: ReportedRun) -> Line:
    return team_changes(old.state, new.state, extra_body_changed=old.extra_bodies != new.extra_bodies)


def _testing(old: ReportedRun, new: ReportedRun, prose: Passages) -> list[Block]:
    versions, changes = version_change(old.state, new.state), _team_changes(old, new)
    sections: dict[str, list[Block]] = {
        "Version": prose("version", "Version", versions, "The release or branch with the change, if there is one."),
        "New Features": prose("features", "New features", changes, "What was changed between the two runs?"),
        "Agents": [run_blocks.team(new)],
        "Demo": [run_blocks.demo(new)],
    }
    blocks: list[Block] = [Heading(2, "Testing")]
    for title, section in sections.items():
        if section:
            blocks += [Heading(3, title), *section]
    return blocks


def _evaluation(
    draft: Draft, old: ReportedRun, new: ReportedRun, prose: Passages, found: ComparisonFindings, outcome: str
) -> list[Block]:
    both = partial(_both, old, new)

    def section(key: str, title: str, *blocks: Block) -> list[Block]:
        return [Heading(3, title), *prose(key, title, hint="What did the change do here?"), *blocks]

    own_ideas = [*stated(found["ideas"]), Statement(found["analyst"].text, "aside")] if "ideas" in found else []
    others = [block for kind, each in found.items() if kind not in _PLACED for block in stated(each)]
    return [
        Heading(2, "Evaluation and Analysis"),
        *section("results", "Results", Statement([outcome], "result"), *_checked(draft, Before=old, After=new)),
        *section("process", "The Collaborative Process", *both(_process), *both(run_blocks.idea_table)),
        *section(
            "voting",
            "The Voting Pattern",
            *both(lambda run: [Picture(f"{run.role}-votes", "The votes, round by round")]),
            *both(run_blocks.votes),
        ),
        *section("final", "The Final Answer", *own_ideas, *both(_final_answer)),
        *section("other", "Anything Else", *others, _measures(old, new), *both(_rest)),
    ]


def _process(run: ReportedRun) -> list[Block]:
    told = joined([first_answers(run.state, run.borrowing), run.text(*JOURNEY)])
    return [Statement(told), *run_blocks.changes_of_mind(run), *run_blocks.tools(run, 4)]


def _final_answer(run: ReportedRun) -> list[Block]:
    return [Statement(run_blocks.about_final_answer(run)), *run_blocks.final_answer(run)]


def _rest(run: ReportedRun) -> list[Block]:
    return [Statement(run.text("cost")), *run_blocks.other_findings(run, 4)]


def _measures(*runs: ReportedRun) -> Table:
    rows = [["", "Before", "After"], ["Ending", *(STATUS_WORDS[run.state.status] for run in runs)]]
    for measure in MEASURES.values():
        rows.append([measure.title, *(each.text if (each := measure.of(run.state)) else "–" for run in runs)])
    return Table(rows)


def _tracker(draft: Draft, old: ReportedRun, new: ReportedRun | None) -> list[Block]:
    def written(key: str) -> bool:
        return key in draft.texts and bool(draft.texts[key].markdown.strip())

    changed = new and (_team_changes(old, new) or version_change(old.state, new.state) or written("features"))
    done = {
        "Planning finished: success criteria and desired features are set": draft.criteria and written("desired"),
        "Features implemented: the new run differs from the baseline": changed,
        "Testing finished: the new run completed": new and new.state.status == "completed",
        "Demo recorded": new and new.state.answers,
        "Results analysed: the criteria are checked for both runs": new and draft.criteria,
        "Case study reviewed by its author": new and draft.reviewed,
    }
    return [Heading(2, "Status Tracker"), Items([[text] for text in done], list(map(bool, done.values())))]


def _baseline_setup(old: ReportedRun, name: str) -> list[Block]:
    config, command = appendix.config_blocks(old, name), appendix.command_blocks(old, name)
    return [Heading(3, "Baseline Config"), *config, Heading(3, "Baseline Command"), *command]


def _appendix(old: ReportedRun, new: ReportedRun) -> list[Block]:
    name = old_name = appendix.config_name(old)
    blocks: list[Block] = [Heading(2, "Appendix"), *_baseline_setup(old, name)]
    if appendix.config(new) != appendix.config(old):
        name = appendix.config_name(new)
        blocks += [Heading(3, "New Config"), *appendix.config_blocks(new, name)]
    if appendix.command(new.state.start, name) != appendix.command(old.state.start, old_name):
        blocks += [Heading(3, "Command"), *appendix.command_blocks(new, name)]
    blocks += appendix.full_answers(old, "The baseline's answers")
    return blocks + appendix.full_answers(new, "The new run's answers")
