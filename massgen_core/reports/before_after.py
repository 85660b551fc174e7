"""The case study of a change: a baseline run, a plan, and, once there is one, the new run.

It has the sections of MassGen's template. The keys of its sections and passages are stored in drafts.
"""

from collections.abc import Callable
from dataclasses import replace

from massgen_core.analysis.captions import STATUS_WORDS, step_title
from massgen_core.analysis.notes import Notes
from massgen_core.findings.finding import Line, joined
from massgen_core.findings.run.caveats import grave_doubts
from massgen_core.findings.run.lesson import lesson
from massgen_core.findings.runs_compared import criteria
from massgen_core.findings.runs_compared.account import ComparisonFindings, comparison_findings
from massgen_core.findings.runs_compared.compared import ComparedRuns
from massgen_core.findings.runs_compared.measures import MEASURES
from massgen_core.findings.runs_compared.teams import made_with, team_changes, version_change
from massgen_core.reports import appendix, repeating
from massgen_core.reports.document import Block, Demo, Items, Section, SideBySide, Statement, Table, stated
from massgen_core.reports.drafts import Draft, Passages
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.sections import APPENDIX
from massgen_core.reports.telling import Room, Telling, said
from massgen_core.text.formats import listed

_PLACED = ("what_if", "conclusions", "ideas", "analyst")
"""The kinds of finding about the two runs that have a place of their own."""
_HALF_A_PAGE_WIDE = Room(
    prompt_chars=500, answer_chars=320, quotation_chars=190, turns=1, has_approaches=False, has_details=False
)


def plan(draft: Draft, baseline: ReportedRun, prose: Passages, evidence: list[Section]) -> list[Section]:
    """Lays out a case study whose new run is yet to be made."""
    old = Telling(baseline, Room(prompt_chars=len(baseline.state.start.prompt) + 600, answer_chars=600))
    summary = prose("summary", "Summary", ["This is a plan for a change. The new run is yet to be made."])
    result = [
        *said(old.text("what_if"), "result"),
        *old.conclusion(),
        *old.answer(),
        *said(old.text("teamwork", "cost")),
    ]
    setup = _setup(baseline, "Baseline", repeating.config_name(baseline))
    return [
        Section("summary", "What This Case Shows", summary),
        _planning(draft, old, prose, setup, result, _checked(draft, Baseline=baseline)),
        *evidence,
        _tracker(draft, baseline, None),
    ]


def before_after(
    draft: Draft, baseline: ReportedRun, run: ReportedRun, prose: Passages, evidence: list[Section], notes: Notes | None
) -> list[Section]:
    """Lays out a baseline against a new run. `notes` are an analyst's on the two final answers together."""
    names = {baseline.state.start.run_id: "the baseline", run.state.start.run_id: "the new run"}
    found = comparison_findings(ComparedRuns([baseline.state, run.state], names, notes, [baseline.notes, run.notes]))
    old, new = Telling(baseline, _HALF_A_PAGE_WIDE), Telling(run, _HALF_A_PAGE_WIDE)
    opening = prose("summary", "Summary", [criteria.outcome(draft.criteria, baseline.state, run.state)])
    if what_if := found.get("what_if"):
        opening.append(Statement(what_if.text, "result"))
        for telling in (each for each in (old, new) if each.run.state in what_if.facts):
            telling.headlines.add("what_if")
    opening += _both(old, new, lambda each: [] if "what_if" in each.headlines else said(each.text("what_if"), "result"))
    limit = "Models vary from run to run, so chance alone can explain a difference in one pair of runs. "
    limit += "The study above is firmer evidence." if evidence else "A study of many prompts would be firmer evidence."
    return [
        Section("summary", "What This Case Shows", [*opening, Statement(found["conclusions"].text, "foremost")]),
        _planning(draft, old, prose, [], [], _checked(draft, Before=baseline, After=run)),
        _testing(old, new, prose),
        _evaluation(old, new, prose, found),
        *evidence,
        Section("conclusion", "Conclusion", prose("conclusion", "Conclusion", [limit])),
        _tracker(draft, baseline, run),
        _appendix(old, new),
    ]


def shortcomings(telling: Telling) -> Line:
    """Tells how a baseline went, and what went wrong in it."""
    run = telling.run
    faults = joined([telling.faults(), grave_doubts(run.state)])
    clear = ["The log shows no failed call, cut-off answer or suspect vote."]
    return joined([lesson(run, run.marking).shows, faults or clear])


def _both(old: Telling, new: Telling, part: Callable[[Telling], list[Block]]) -> list[Block]:
    before, after = part(old), part(new)
    return [SideBySide(before, after, ("Before", "After"))] if before or after else []


def _planning(
    draft: Draft, old: Telling, prose: Passages, setup: list[Section], result: list[Block], checked: list[Block]
) -> Section:
    prompt = old.run.state.start.prompt
    is_the_title = draft.title_for(prompt) == prompt.strip()
    old.whole += [prompt] * is_the_title
    failures = prose("failures", "Results and failure modes", shortcomings(old))
    desired = prose("desired", "Desired features", ["None have been described."], "What would have to change?")
    parts = [
        Section(
            "prompt",
            "Prompt",
            old.prompt(is_announced=False) or [Statement(["It is the title, word for word."], "aside")],
        ),
        *setup,
        Section("failures", "Results and Failure Modes", [*failures, *result]),
        Section("criteria", "Success Criteria", checked or [Statement(["None have been set."])]),
        Section("desired", "Desired Features", desired),
    ]
    return Section("planning", "Planning", parts=parts)


def _checked(draft: Draft, **columns: ReportedRun) -> list[Block]:
    """Tables the success criteria, with a column for each run."""
    rows = [
        [criteria.wording(each), *(str(criteria.check(each, run.state, run.role == "new")) for run in columns.values())]
        for each in draft.criteria
    ]
    return [Table([["Criterion", *columns], *rows])] if rows else []


def _team_changes(old: ReportedRun, new: ReportedRun) -> Line:
    return team_changes(old.state, new.state, extra_body_changed=old.extra_bodies != new.extra_bodies)


def _testing(old: Telling, new: Telling, prose: Passages) -> Section:
    before, after = old.run, new.run
    versions = version_change(before.state, after.state) or [f"The new run was made with {made_with(after.state)}."]
    changes = _team_changes(before, after) or ["The two runs have the same team and settings."]
    if after.state.team == before.state.team:
        old.whole.append(before.state.team)
    steps = listed([step_title(step).lower() for step in after.state.steps])
    played = (
        f"The new run can be replayed, from step to step: {steps}." if steps else "The new run ended before any step."
    )
    parts = [
        Section("version", "Version", prose("version", "Version", versions, "The release or branch with the change.")),
        Section("features", "New Features", prose("features", "New features", changes, "What was changed?")),
        Section("agents", "Agents", new.team()),
        Section("demo", "Demo", [Statement([played]), Demo([])]),
    ]
    return Section("testing", "Testing", parts=parts)


def _evaluation(old: Telling, new: Telling, prose: Passages, found: ComparisonFindings) -> Section:
    def section(key: str, title: str, *blocks: Block) -> Section:
        return Section(key, title, [*prose(key, title, hint="What did the change do here?"), *blocks])

    own_ideas = [*stated(found["ideas"]), Statement(found["analyst"].text, "aside")] if "ideas" in found else []
    others = joined(each.text for kind, each in found.items() if kind not in _PLACED)
    parts = [
        section("results", "Results", _measures(old.run, new.run)),
        section("process", "The Collaborative Process", *_both(old, new, _process)),
        section("voting", "The Voting Pattern", *_both(old, new, _vote)),
        section("final", "The Final Answer", *_both(old, new, _final_answer), *own_ideas),
        section("other", "Anything Else", *said(others or ["Nothing else that was measured sets the two apart."])),
    ]
    return Section("evaluation", "Evaluation and Analysis", parts=parts)


def _process(telling: Telling) -> list[Block]:
    if "changes" not in telling.run.findings:
        return [Statement(["Fewer than two agents answered, so there was none."])]
    return [Statement(joined([telling.headline("beginning"), telling.changes()])), *telling.turns(), *telling.paths()]


def _vote(telling: Telling) -> list[Block]:
    doubts = grave_doubts(telling.run.state) if telling.run.role == "new" else []  # the baseline's are among its faults
    return [Statement(telling.text("vote")), *said(doubts, "aside")]


def _final_answer(telling: Telling) -> list[Block]:
    return [*telling.conclusion(), *telling.answer(), *telling.teamwork()]


def _measures(*runs: ReportedRun) -> Table:
    rows = [["Measure", "Before", "After"], ["Ending", *(STATUS_WORDS[run.state.status] for run in runs)]]
    for measure in MEASURES.values():
        rows.append([measure.title, *(each.text if (each := measure.of(run.state)) else "–" for run in runs)])
    return Table(rows)


def _tracker(draft: Draft, old: ReportedRun, new: ReportedRun | None) -> Section:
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
    return Section("tracker", "Status Tracker", [Items([[text] for text in done], list(map(bool, done.values())))])


def _setup(run: ReportedRun, which: str, name: str) -> list[Section]:
    return [
        Section(f"{run.role} config", f"{which} Config", repeating.config_blocks(run, name)),
        Section(f"{run.role} command", f"{which} Command".removeprefix("New "), repeating.command_blocks(run, name)),
    ]


def _appendix(old: Telling, new: Telling) -> Section:
    """Keeps what is for engineers. As the template asks, the new config and command go if they are the baseline's."""
    before, after = old.run, new.run
    old_name = repeating.config_name(before)
    has_own_config = repeating.config(after) != repeating.config(before)
    name = repeating.config_name(after) if has_own_config else old_name
    config, command = _setup(after, "New", name)
    has_own_command = repeating.command(after.state.start, name) != repeating.command(before.state.start, old_name)
    parts = [appendix.prompt(old), *_setup(before, "Baseline", old_name)]
    parts += [config] * has_own_config + [command] * has_own_command
    for telling, title in ((old, "The Baseline in Full"), (new, "The New Run in Full")):
        role = telling.run.role
        record = [
            Section("ideas", "Who brought which idea", appendix.idea_table(telling.run)),
            *appendix.record(telling),
        ]
        parts.append(Section(role, title, parts=[replace(each, key=f"{role} {each.key}") for each in record]))
    return Section(APPENDIX, "Appendix", parts=parts)
