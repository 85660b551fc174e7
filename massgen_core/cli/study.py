"""Runs or continues a study or a search from the command line: confirms it, shows its progress, and prints it."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bar
from rich.table import Column, Table
from rich.text import Text

from massgen_core.api.studies import CompareRequest, StudyRequest, run_study, warnings_on
from massgen_core.cli.output import EXIT_CODES, print_json
from massgen_core.cli.permissions import ask_about_servers
from massgen_core.cli.terminal import printable, result, say, stop_on_kill
from massgen_core.findings.finding import plain
from massgen_core.findings.overview import Findings, findings_of
from massgen_core.findings.record import study_record
from massgen_core.findings.search_record import recommendation_record
from massgen_core.findings.study.evidence import FactTable
from massgen_core.findings.study.trends import why_it_fails
from massgen_core.models.warmup import load_in_own_process
from massgen_core.store.runs import Store
from massgen_core.studies.estimate import estimate
from massgen_core.studies.orders import as_planned
from massgen_core.studies.plan import Plan
from massgen_core.studies.preview import BEGUN_WITHOUT_THE_LINE, first_prompt
from massgen_core.studies.progress import Progress
from massgen_core.system.threads import favour_the_event_loop

_REGRESSED = 5
_LINE_EVERY_S = 5
_COLUMNS_IN_A_FILE, _MOST_COLUMNS = 120, 8
_WITHOUT_THEIR_TABLES = ("agents", "pairs", "overlap", "teams", "example")


def carry_out(request: StudyRequest, as_json: bool) -> int:
    """Confirms, runs and prints a study, and returns the exit code."""
    ask_about_servers([config.team for config in request.teams], request.allow_tools)
    for note in request.given.notes:
        say(note)
    plan = request.plan
    with Store() as store:
        ahead = estimate(store, plan, request.retry_failed)
        if not plan.search:
            _show_first_prompt(plan, as_planned(store, plan))
        for warning in warnings_on(request):
            say(f"Warning: {warning}")
        say(ahead.sentence)
        if request.dry_run:
            return 0
        stop_on_kill()
        if ahead.calls[1] and not request.cluster:
            favour_the_event_loop()
            load_in_own_process()
        with _shown_progress() as watcher, suppress(KeyboardInterrupt):
            asyncio.run(run_study(store, request, watcher))
        found = findings_of(store, plan.id)
        _say_how_it_stands(found)
        if as_json:
            make_record = study_record if isinstance(request, CompareRequest) else recommendation_record
            print_json(make_record(found).model_dump(mode="json"))
        else:
            result(as_text(found))
        if output := request.output:
            is_written = request.write_output(store, found, output)
            say(f"Wrote {output}." if is_written else f"{output} was not written, since the search has no result yet.")
    code = EXIT_CODES[found.progress.status]
    if isinstance(request, CompareRequest) and request.fail_on_regression and (why := why_it_fails(found)):
        say(why)
        return code or (_REGRESSED if any(each.is_a_regression for each in found.trends) else EXIT_CODES["interrupted"])
    return code


def as_text(found: Findings) -> str:
    """Lays out every finding as a paragraph, with its table unless that is a long or a minor one."""
    paragraphs = []
    for each in found.in_order:
        paragraphs.append(f"{plain(each.text)} {each.facts.private}".strip())
        if each.facts.table and each.kind not in _WITHOUT_THEIR_TABLES:
            paragraphs[-1] += f"\n{_in_columns(each.facts.table)}"
        if each.kind == "scores" and each.facts.note:
            paragraphs[-1] += f"\n{each.facts.note}"
        paragraphs[-1] += "".join(f"\n  “{quoted.text}” {plain(quoted.source)}" for quoted in each.quotations)
    return "\n\n".join(paragraphs)


def _in_columns(facts: FactTable) -> str:
    is_wide = len(facts.header) > _MOST_COLUMNS
    kept = [at for at, title in enumerate(facts.header) if not (is_wide and title in facts.minor)]
    table = Table(*(Column(Text(printable(facts.header[at])), overflow="fold") for at in kept), box=None)
    for row in facts.rows:
        table.add_row(*(Text(printable(row[at].whole)) for at in kept))
    console = Console(color_system=None, force_jupyter=False)
    if not console.is_terminal:
        console.width = _COLUMNS_IN_A_FILE
    with console.capture() as captured:
        console.print(table)
    return "\n".join(f" {line}".rstrip() for line in captured.get().splitlines())


def _show_first_prompt(asked_for: Plan, planned: Plan) -> None:
    first = first_prompt(planned)
    say(f"\n{first.heading}:")
    for message in first.messages:
        say(f"--- {message.role} ---\n{message.content}")
    say(f"---\nIts key: {first.key}\n" if first.key else "---\nIt has no key.\n")
    if planned.answer_line != asked_for.answer_line:
        say(f"{BEGUN_WITHOUT_THE_LINE} Add --answer-line to start a new one that asks for it.")


@contextmanager
def _shown_progress() -> Iterator[Callable[[Progress], None]]:
    """Shows a bar in a terminal, and otherwise a line now and then."""
    console, said, said_at = Console(stderr=True), -1, 0.0
    columns = (BarColumn(), TextColumn("{task.description}", markup=False))
    with Bar(*columns, console=console, transient=True, refresh_per_second=2, disable=not console.is_terminal) as bar:
        task = bar.add_task("")

        def watch(progress: Progress) -> None:
            nonlocal said, said_at
            bar.update(task, description=progress.sentence, completed=progress.done, total=progress.total)
            if not console.is_terminal and progress.done != said and time.monotonic() - said_at > _LINE_EVERY_S:
                said, said_at = progress.done, time.monotonic()
                say(progress.sentence)

        yield watch


def _say_how_it_stands(found: Findings) -> None:
    progress = found.progress
    sentences = [f"{progress.sentence}."]
    if progress.note:
        sentences.append(progress.note)
    if not found.is_finished:
        sentences.append("The same command continues it.")
    if progress.failed:
        retry = (
            f"Run --study {found.id} with" if found.plan.edition > 1 else "Add"
        )  # --again would begin another edition
        sentences.append(f"{retry} --retry-failed to run the {progress.which_to_retry} ones again.")
    if any(team.unclear for team in found.mixes):
        sentences.append("Unclear replies can be marked on the study's page, or read by a model given as --judge.")
    say(" ".join([*sentences, f"In the dashboard, it is at /study?id={found.id}"]))
