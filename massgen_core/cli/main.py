"""The commands and their options. Each imports what it needs only when called, to keep `--help` quick."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from massgen_core.cli.study_commands import AllowTools, compare, recommend
from massgen_core.cli.taking_part_commands import RunId, interview, pause, probe, tell, turn
from massgen_core.cli.terminal import never_fail_to_print, say
from massgen_core.errors import InputError, MassGenError
from massgen_core.reports.export_stored import ExportFormat
from massgen_core.version import VERSION

_SETTINGS = {"help_option_names": ["-h", "--help"]}
_OTHER_COMMANDS = (
    "Other commands, each with its own --help: dashboard (also plain massgen), runs, show, explain, pause, resume, "
    "tell, interview, probe, turn, import, export, compare, recommend, serve."
)

ask_app = typer.Typer(add_completion=False, rich_markup_mode=None, context_settings=_SETTINGS)
app = typer.Typer(add_completion=False, rich_markup_mode=None, context_settings=_SETTINGS)

Json = Annotated[bool, typer.Option("--json", help="Print the run record as JSON.")]


@ask_app.command(epilog=_OTHER_COMMANDS)
def ask(
    prompt: Annotated[str | None, typer.Argument(help="The question or task.")] = None,
    config: Annotated[
        str | None,
        typer.Option(help="A YAML or JSON team, a saved team's name, or @examples/NAME. Default: the local team."),
    ] = None,
    json: Json = False,
    validate: Annotated[
        str | None, typer.Option(metavar="FILE", help="Check a config, with no key and no call.")
    ] = None,
    test_team: Annotated[bool, typer.Option("--test-team", help="Make one tiny call for each agent.")] = False,
    list_examples: Annotated[bool, typer.Option("--list-examples", help="List the packaged teams.")] = False,
    attach: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A text file, image, PDF or Office file. Can be repeated.")
    ] = None,
    follow_latest: Annotated[bool, typer.Option("--continue", help="Follow up the latest run.")] = False,
    session_id: Annotated[str | None, typer.Option(metavar="ID", help="Follow up that run.")] = None,
    latest_models: Annotated[
        bool, typer.Option("--latest-models", help="Swap retired models for their successors.")
    ] = False,
    model: Annotated[str | None, typer.Option(help="Run this one model instead of a team.")] = None,
    backend: Annotated[str | None, typer.Option(help="The backend type for --model.")] = None,
    base_url: Annotated[str | None, typer.Option(help="The server for --model.")] = None,
    system_message: Annotated[str | None, typer.Option(help="The role for --model.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="One round: no revisions.")] = False,
    step_by_step: Annotated[bool, typer.Option("--step-by-step", help="Pause after each step.")] = False,
    orchestrator_timeout: Annotated[float | None, typer.Option(metavar="SECONDS", help="The run's time limit.")] = None,
    output_file: Annotated[Path | None, typer.Option(help="Also write the final answer to this file.")] = None,
    automation: Annotated[bool, typer.Option("--automation", help="Print labelled lines for scripts.")] = False,
    no_display: Annotated[bool, typer.Option("--no-display", help="Show no progress.")] = False,
    web: Annotated[bool, typer.Option("--web", help="Open the dashboard with this team and prompt.")] = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    list_saved: Annotated[
        bool, typer.Option("--list-saved", help="List your saved teams and servers, and which keys are remembered.")
    ] = False,
    forget_keys: Annotated[
        bool, typer.Option("--forget-keys", help="Take every remembered key out of the keychain.")
    ] = False,
    allow_tools: AllowTools = False,
) -> int:
    """Have a team of models answer, revise and vote, and print the final answer.

    Exit codes: 0 completed, 1 bad config or input, 2 failed, 3 time limit or budget, 4 stopped, paused or interrupted.
    """
    if version:
        print(f"MassGen Dashboard {VERSION}")
        return 0
    from massgen_core.cli import dashboard, output, run, slips, team

    if list_examples:
        return team.list_examples()
    if list_saved:
        return team.list_saved()
    if forget_keys:
        return team.forget_keys()
    if validate is not None:
        # In "--validate --config FILE", the option is taken for the value, and the file for a prompt.
        return team.validate(prompt if validate == "--config" and prompt else validate, json)
    if web:
        dashboard.serve(None, browser=True, config=config, prompt=prompt)
    choice = run.TeamChoice(
        config, model, backend, base_url, system_message, latest_models, quick, orchestrator_timeout, step_by_step
    )
    if test_team:
        return team.test_team(choice.load(), json)
    if prompt:
        slips.confirm_prompt(prompt, _commands(), chose_a_team=bool(config or model or follow_latest or session_id))
    style = output.Style(json, automation, progress=not (no_display or automation), file=output_file)
    return run.ask(prompt, choice, attach or [], session_id, follow_latest, style, allow_tools)


@app.command()
def dashboard(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: 8501, or the next free port.")] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    share: Annotated[bool, typer.Option("--share", help="Serve the local network, behind two secret links.")] = False,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="With --share. Default: this computer's on the local network.")
    ] = None,
    config: Annotated[str | None, typer.Option(help="The team that the first page starts with.")] = None,
) -> None:
    """Open the dashboard."""
    from massgen_core.cli.dashboard import serve

    serve(port, browser=not no_browser, config=config, share=share, host=host)


@app.command()
def runs(json: Json = False) -> int:
    """List the stored runs, newest first."""
    from massgen_core.cli.output import list_runs

    return list_runs(json)


@app.command()
def show(run_id: RunId, json: Json = False) -> int:
    """Print a stored run: its answers, votes and result."""
    from massgen_core.cli.output import show_run

    return show_run(run_id, json)


@app.command()
def explain(
    run_id: RunId,
    analyst: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A team whose first model reads the run. Default: one of the run's own."),
    ] = None,
    no_analyst: Annotated[
        bool, typer.Option("--no-analyst", help="Call no model: only the positions on a closed question.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="Print the reading as JSON.")] = False,
) -> int:
    """Say what the agents thought: their positions, who changed, and who brought which idea."""
    from massgen_core.cli import explain

    return explain.explain(run_id, analyst, no_analyst, json)


@app.command()
def resume(
    run_id: RunId,
    json: Json = False,
    leave_out: Annotated[
        bool, typer.Option("--leave-out", help="Go on without an agent that cannot be reached.")
    ] = False,
    allow_tools: AllowTools = False,
    repeat_writes: Annotated[
        bool, typer.Option("--repeat-writes", help="Call a tool again that may have written before the interruption.")
    ] = False,
    step_by_step: Annotated[
        bool | None, typer.Option("--step-by-step/--to-the-end", help="Whether to pause after each step from here on.")
    ] = None,
) -> int:
    """Go on with a paused or interrupted run, without repeating a finished call."""
    from massgen_core.cli import output, run

    return run.resume(run_id, output.Style(json), not leave_out, allow_tools, repeat_writes, step_by_step)


@app.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="A MassGen log folder, a zip of one, or a file from massgen export.")],
    json: Json = False,
) -> int:
    """Add runs or a collection made elsewhere. Importing the same run again changes nothing."""
    from massgen_core.cli.transfer import import_runs

    return import_runs(path, json)


@app.command()
def export(
    ids: Annotated[
        list[str],
        typer.Argument(metavar="ID...", help="A run, case study, study or collection. A site takes several."),
    ],
    format_: Annotated[
        ExportFormat | None,
        typer.Option(
            "--format",
            case_sensitive=False,
            help="html, md and pdf are a case study; issue is its text alone; pptx and mp4 are a talk; "
            "site is a folder of web pages; json is what import reads. "
            "Default: by the ending of --output, or else json.",
        ),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Default: standard output.")] = None,
    baseline: Annotated[str | None, typer.Option(metavar="ID", help="An earlier run to compare this one with.")] = None,
    include: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PART", help="For a site: also publish attachments, tools, interviews or room. Repeatable."
        ),
    ] = None,
    site_url: Annotated[str, typer.Option(metavar="URL", help="Where the site will be, for link previews.")] = "",
) -> int:
    """Write a case study, a report, a talk, a site or a portable file."""
    from massgen_core.cli.export import export_command

    return export_command(ids, output, format_, baseline, include or [], site_url)


for command in (pause, tell, interview, probe, turn, compare, recommend):
    app.command()(command)


@app.command()
def serve(
    config: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="A team to offer, beside the saved ones. Can be repeated.")
    ] = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8600,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but this computer's own needs a key, in MASSGEN_SERVE_KEY.")
    ] = "127.0.0.1",
    allow_tools: AllowTools = False,
) -> int:
    """Offer teams as models on an OpenAI-compatible endpoint, for any chat app or script."""
    from massgen_core.cli.serve import serve_teams

    return serve_teams(config or [], host, port, allow_tools)


def main() -> None:
    """Runs the command line and exits with its code."""
    never_fail_to_print()
    arguments = sys.argv[1:] or ["dashboard"]
    command = app if arguments[0] in _commands() else ask_app
    try:
        code = command(arguments, prog_name="massgen", standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        # Click would exit with 2, which here means that a run failed.
        code = _complain(f"{error.format_message()} {_usage_advice(arguments[0])}", 1)
    except MassGenError as error:
        code = _complain(str(error), 1 if isinstance(error, InputError) else 2)
    except BrokenPipeError:
        _drop_unwritten_output()
        code = 0
    except Exception as error:  # noqa: BLE001  (the program ends here)
        from massgen_core.faults import fault_of
        from massgen_core.logfile import is_full_disk

        code = _complain(fault_of("running this command", error).message, 2)
        if is_full_disk(error):
            _drop_unwritten_output()
    sys.exit(4 if code == 130 else code)  # Typer's code for Ctrl-C


def _drop_unwritten_output() -> None:
    """Keeps Python from trying to write it again as it exits, and complaining."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _commands() -> list[str]:
    return [command.name or command.callback.__name__ for command in app.registered_commands if command.callback]


def _usage_advice(first_word: str) -> str:
    from massgen_core.cli.slips import suggestion

    if first_word in _commands():
        return f"See massgen {first_word} --help."
    advice = "See massgen --help. A prompt of several words needs quotes."
    if first_word.startswith("-"):
        return advice
    return f"{suggestion(first_word, _commands())} {advice}".strip()


def _complain(message: str, code: int) -> int:
    say(f"Error: {message}")
    return code
