"""The config and the command with which a run can be made again."""

import re
import shlex

from massgen_core import events as ev
from massgen_core.config.examples import example_names
from massgen_core.config.loading import load_config, to_yaml
from massgen_core.config.schema import Team
from massgen_core.reports.document import Block, Code, Statement
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.text.formats import clipped

_QUOTED_CHARS = 200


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
