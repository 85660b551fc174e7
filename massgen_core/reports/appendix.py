"""What a case study keeps for its end: how to repeat the run, the answers in full, and the wording that they share."""

import re
import shlex

from massgen_core import events as ev
from massgen_core.config.examples import example_names
from massgen_core.config.loading import load_config, to_yaml
from massgen_core.config.schema import Team
from massgen_core.findings.finding import joined
from massgen_core.findings.run.charts import shared_wording
from massgen_core.findings.run.developments import own_account
from massgen_core.findings.run.wording import WORDING_IS_NO_CREDIT, final_wording, later_wording
from massgen_core.reports.document import Block, Code, Heading, Items, Picture, Quoted, SideBySide, Statement
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.run_blocks import is_final_in_appendix, opening_of
from massgen_core.text.formats import clipped, count

_MOST_CHARS_IN_FULL, _QUOTED_CHARS = 250_000, 200


def appendix(run: ReportedRun) -> list[Block]:
    state, file_name = run.state, config_name(run)
    blocks: list[Block] = [Heading(2, "Appendix")]
    if opening_of(state.start.prompt).markdown != state.start.prompt:
        blocks += [Heading(3, "The whole prompt"), Quoted(state.start.prompt)]
    blocks += [Heading(3, "Command"), *command_blocks(run, file_name), *config_blocks(run, file_name)]
    if not run.has_analyst and (advice := run.headlines("analyst")):
        blocks.append(Statement(advice, "aside"))
    if len(state.answers) > 1:
        text: list[Block] = [Statement(joined([[shared_wording(state)], final_wording(state, run.borrowing)]))]
        if later := later_wording(state, run.borrowing):
            text.append(Items(later))
        charts = [Picture(f"{run.role}-agreement", "How much wording the answers share")]
        blocks += [Heading(3, "Shared wording"), Statement([WORDING_IS_NO_CREDIT], "aside"), SideBySide(text, charts)]
    return blocks + full_answers(run, "The answers in full")


def config(run: ReportedRun) -> str:
    return to_yaml(_team_at_end(run))


def config_name(run: ReportedRun) -> str:
    """Names the packaged team that the run used, whatever its description is now, or else a file to save."""
    team = _team_at_end(run)
    for name in example_names():
        if load_config(name).team.without_keys().model_copy(update={"description": team.description}) == team:
            return name
    return f"{run.role}.yaml"


def _team_at_end(run: ReportedRun) -> Team:
    return run.state.team.without_agents(run.state.removed)


def config_blocks(run: ReportedRun, name: str) -> list[Block]:
    label = (
        "The team's config, which ships with the product" if name.startswith("@") else f"The config, to save as {name}"
    )
    blocks: list[Block] = [Code(config(run), "yaml", label)]
    if run.extra_bodies:
        blocks.append(Statement(["Its extra_body settings are left out, since they can hold secrets."], "aside"))
    return blocks


def command(start: ev.RunStarted, config_name: str) -> str:
    options = [word for file in start.attachments for word in ("--attach", file.name)]
    if start.follows:
        options.append("--continue")
    if start.prompt.startswith("-"):
        options.append("--")
    # Double quotes read better, but cannot keep a shell from expanding "!".
    escaped = re.sub(r'["$`\\]', r"\\\g<0>", start.prompt)
    prompt = shlex.quote(start.prompt) if "!" in start.prompt else f'"{escaped}"'
    return f"{shlex.join(['massgen', '--config', config_name, *options])} {prompt}"


def command_blocks(run: ReportedRun, config_name: str) -> list[Block]:
    start, notes = run.state.start, []
    if start.imported_from:
        notes.append(f"It was run in {start.imported_from}.")
        notes.append("This runs the same models here, without that program's tools.")
    if start.branch:
        notes.append("This runs the what-if's team from the start, with no reused step and no note.")
    if start.history:
        notes.append(f"It follows up an earlier prompt: “{clipped(start.history[-1].prompt, _QUOTED_CHARS)}”")
    notes.append("Models vary from run to run, so another run will differ in its details.")
    return [Code(command(start, config_name), "bash"), Statement([" ".join(notes)], "aside")]


def full_answers(run: ReportedRun, title: str) -> list[Block]:
    """Quotes the final answer, unless it has been given whole, and as many versions as a document can hold.

    Every own line and reason is there, even if its version is not.
    """
    state = run.state
    blocks: list[Block] = []
    if state.final and is_final_in_appendix(run):
        blocks += [Heading(4, "The final answer"), Quoted(state.final.text)]
    is_the_final = state.final and len(state.answers) == 1 and state.answers[0].text == state.final.text
    answers = [] if is_the_final else state.answers
    shown = _as_many_as_fit(answers)
    for agent, name in state.names.items():
        its_own: list[Block] = []
        for outcome in (step.outcomes[agent] for step in state.steps if agent in step.outcomes):
            if said := own_account(state, outcome):
                its_own.append(Statement([said]))
            if isinstance(outcome, ev.AnswerSubmitted) and outcome in shown:
                its_own.append(Quoted(outcome.text, label=_label(run, outcome)))
        if its_own:
            blocks += [Heading(4, name, run.colour(agent)), *its_own]
    if left_out := len(answers) - len(shown):
        note = f"Left out for length: {count(left_out, 'version')}. The run's JSON export has them all."
        blocks.append(Statement([note], "aside"))
    return [Heading(3, title), *blocks] if blocks else []


def _as_many_as_fit(answers: list[ev.AnswerSubmitted]) -> list[ev.AnswerSubmitted]:
    """Chooses all the answers, or only the first ones, or none, so that no agent is favoured."""
    for some in (answers, [answer for answer in answers if answer.version == 1]):
        if sum(len(answer.text) for answer in some) <= _MOST_CHARS_IN_FULL:
            return some
    return []


def _label(run: ReportedRun, answer: ev.AnswerSubmitted) -> str:
    which = "First answer" if answer.version == 1 else f"Version {answer.version}"
    return f"{which}, {count(run.borrowing.answers[answer.agent, answer.version].length, 'word')}"
