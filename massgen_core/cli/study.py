"""Runs or continues a study from the command line, in this process."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bar

from massgen_core.cli.output import EXIT_CODES, print_json
from massgen_core.cli.permissions import ask_about_servers
from massgen_core.cli.terminal import result, say, stop_on_kill
from massgen_core.config.loading import load_config
from massgen_core.errors import InputError
from massgen_core.events import Attachment
from massgen_core.findings.overview import Findings, findings_of
from massgen_core.findings.record import study_record
from massgen_core.findings.summaries import by_criterion
from massgen_core.findings.teamwork import EFFECTS
from massgen_core.models.routing import load_dotenv
from massgen_core.questions.sets import Question, read_questions
from massgen_core.runtime.attachments import as_documents, read_file, unread_warnings
from massgen_core.runtime.host import Runtime
from massgen_core.runtime.threads import favour_the_event_loop
from massgen_core.runtime.warmup import load_in_own_process
from massgen_core.store.runs import Store
from massgen_core.studies.driver import start_study
from massgen_core.studies.estimate import Estimate, estimate
from massgen_core.studies.mixes import Mix, under_protocols
from massgen_core.studies.orders import StudyOrder, as_planned, prepare_study, study_warnings
from massgen_core.studies.plan import Plan, make_plan
from massgen_core.studies.preview import BEGUN_WITHOUT_THE_LINE, first_prompt
from massgen_core.studies.progress import Progress
from massgen_core.studies.rubric import criteria_in
from massgen_core.system.atomic import write_file
from massgen_core.text.formats import count, dollars, duration, listed

_LINE_EVERY_S = 5


@dataclass(frozen=True)
class StudyOptions:
    """What `compare` and `recommend` are both given."""

    source: str
    columns: dict[str, Any]
    limit: int | None
    judge: str | None
    budget_usd: float | None
    rubric: Path | None = None
    criteria: Sequence[str] = ()
    documents: Sequence[Path] = ()

    def read_questions(self) -> Sequence[Question]:
        found = read_questions(self.source, **self.columns)
        keys = f"keys from “{found.columns.key}”" if found.columns.key else "no keys"
        say(f"Read {count(len(found.questions), 'question')} from the column “{found.columns.question}”, with {keys}.")
        if found.unused:
            say(f"Unused columns, which no model will see: {listed([f'“{name}”' for name in found.unused])}.")
        for note in found.notes:
            say(note)
        return found.questions[: self.limit]

    def read_judge(self) -> Mix | None:
        return Mix.of(load_config(self.judge)) if self.judge else None

    def read_rubric(self) -> tuple[str, ...]:
        in_file = [each.text for each in _documents([self.rubric])] if self.rubric else []
        return criteria_in("\n".join([*in_file, *self.criteria]))

    def read_documents(self) -> tuple[Attachment, ...]:
        return _documents(self.documents)


def _documents(paths: Sequence[Path]) -> tuple[Attachment, ...]:
    documents = as_documents(list(map(read_file, paths)))
    for warning in unread_warnings(documents):
        say(f"Warning: {warning}")
    return documents


def plan_from(
    configs: Sequence[str],
    source: str,
    columns: dict[str, Any],
    limit: int | None,
    repeats: int,
    judge: str | None,
    budget_usd: float | None,
    answer_line: bool | None = None,
    allow_tools: bool = False,
    *,
    rubric: Path | None = None,
    criteria: Sequence[str] = (),
    documents: Sequence[Path] = (),
    protocols: Sequence[str] = (),
) -> Plan:
    options = StudyOptions(source, columns, limit, judge, budget_usd, rubric, criteria, documents)
    load_dotenv()
    loaded = [load_config(config) for config in configs]
    ask_about_servers([config.team for config in loaded], allow_tools)
    return make_plan(
        under_protocols([Mix.of(config) for config in loaded], protocols),
        options.read_questions(),
        Path(source).name,
        repeats=repeats,
        judge=options.read_judge(),
        budget_usd=budget_usd,
        answer_line=answer_line,
        rubric=options.read_rubric(),
        documents=options.read_documents(),
    )


def announce(plan: Plan, output: Path | None, cluster: str | None, retry_failed: bool) -> Estimate:
    """Says what the study will take, and refuses now what would fail only at its end."""
    if output and (output.suffix.lower() not in (".csv", ".xlsx") or not output.parent.is_dir()):
        raise InputError(f"Cannot write {output}. Give -o a name that ends in .csv or .xlsx, in a folder that exists.")
    with Store() as store:
        planned, ahead = as_planned(store, plan), estimate(store, plan, retry_failed)
    _show_first_prompt(planned)
    if planned.answer_line != plan.answer_line:
        say(f"{BEGUN_WITHOUT_THE_LINE} Add --answer-line to start a new one that asks for it.")
    for warning in study_warnings(plan, cluster):
        say(f"Warning: {warning}")
    say(ahead.sentence)
    return ahead


def _show_first_prompt(plan: Plan) -> None:
    first = first_prompt(plan)
    say(f"\n{first.heading}:")
    for message in first.messages:
        say(f"--- {message.role} ---\n{message.content}")
    say(f"---\nIts key: {first.key}\n" if first.key else "---\nIt has no key.\n")


def study(
    plan: Plan,
    cluster: str | None,
    at_once: int | None,
    retry_failed: bool,
    output: Path | None,
    as_json: bool,
    calls_ahead: bool = True,
) -> int:
    with Store() as store:
        found = carry_out(store, plan, cluster, at_once, retry_failed, calls_ahead)
        say_how_it_stands(found)
        _report(found, as_json)
        if output:
            from massgen_core.findings.spreadsheets import to_csv, to_xlsx  # pandas is slow to import

            to_sheet = to_csv if output.suffix.lower() == ".csv" else to_xlsx
            write_file(output, to_sheet(store, found))
    return EXIT_CODES[found.progress.status]


def carry_out(
    store: Store, plan: Plan, cluster: str | None, at_once: int | None, retry_failed: bool, calls_ahead: bool
) -> Findings:
    stop_on_kill()
    order = prepare_study(store, plan, cluster=cluster, retry_failed=retry_failed, at_once=at_once)
    if calls_ahead and not cluster:
        favour_the_event_loop()
        load_in_own_process()
    with _shown_progress() as watcher, suppress(KeyboardInterrupt):
        asyncio.run(_drive(store, order, watcher))
    return findings_of(store, plan.id)


async def _drive(store: Store, order: StudyOrder, watcher: Callable[[Progress], None]) -> None:
    async with Runtime(store) as runtime:
        driver = await start_study(runtime, order, watcher)
        await driver.finish()


@contextmanager
def _shown_progress() -> Iterator[Callable[[Progress], None]]:
    """A bar in a terminal, and otherwise a line now and then."""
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


def say_how_it_stands(found: Findings) -> None:
    progress = found.progress
    sentences = [f"{progress.sentence}."]
    if progress.note:
        sentences.append(progress.note)
    if progress.done < progress.total:
        sentences.append("The same command continues it.")
    if progress.failed:
        sentences.append(f"Add --retry-failed to run the {progress.which_to_retry} ones again.")
    if any(mix.unclear for mix in found.mixes):
        sentences.append("Unclear replies can be marked on the study's page, or read by a model given as --judge.")
    say(" ".join([*sentences, f"In the dashboard, it is at /study?id={found.id}"]))


def _report(found: Findings, as_json: bool) -> None:
    if as_json:
        return print_json(study_record(found).model_dump(mode="json"))
    verdicts = [found.verdict, *(comparison.verdict for comparison in found.comparisons[1:])]
    about = [_about_mix(found, number) for number in range(len(found.mixes))]
    if found.mind_changes:
        about.append("\n".join(changes.sentence(model) for model, changes in found.mind_changes.items()))
    if found.plan.rubric:
        (_, *criteria, _), *rows = by_criterion(found)
        for name, *means, _ in rows:
            lines = [f"{mean}: {criterion}" for criterion, mean in zip(criteria, means, strict=True)]
            about.append("\n  ".join([f"{name}:", *lines]))
    if found.judge:
        about.append(found.judge.sentence)
    return result("\n\n".join([*verdicts, *about, *found.caveats]))


def _about_mix(found: Findings, number: int) -> str:
    mix, facts = found.mixes[number], []
    for comparison in found.comparisons:
        if score := comparison.scores.get(number):
            word = {"accuracy": "right", "preference": "preferred", "rubric": "by the rubric"}[comparison.measure]
            if comparison.is_uneven:
                word += f" on {count(score.questions, 'question')}"
            facts.append(f"{score.spelled} {word} (95% interval {score.interval[0]:.0%} to {score.interval[1]:.0%})")
    if mix.unclear:
        facts.append(f"{mix.unclear:,} unclear")
    if mix.disrupted:
        facts.append(f"{mix.disrupted:,} disrupted")
    if mix.duration_s:
        cost = dollars(1000 * mix.cost_usd.mean if mix.cost_usd else None)
        facts.append(f"a run took {duration(mix.duration_s.mean)} (1,000 questions: {cost})")
    lines = [f"{mix.mix.name}: {', '.join([count(mix.runs, 'run'), *facts])}."]
    if mix.ladder:
        lines += [
            mix.ladder.verdict,
            " ".join(f"{EFFECTS[effect]}: {len(slots)}." for effect, slots in mix.ladder.turns.items()),
        ]
    return "\n  ".join(lines)
