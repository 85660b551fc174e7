"""Searches for the best team from the command line."""

from pathlib import Path

from massgen_core.cli.output import EXIT_CODES, print_json
from massgen_core.cli.permissions import ask_about_servers
from massgen_core.cli.study import StudyOptions, carry_out, say_how_it_stands
from massgen_core.cli.terminal import result, say
from massgen_core.config.loading import load_config, to_yaml
from massgen_core.errors import InputError
from massgen_core.findings import summaries
from massgen_core.findings.overview import Findings
from massgen_core.findings.search_record import recommendation_record
from massgen_core.models.routing import load_dotenv
from massgen_core.runtime.launch import team_to_store
from massgen_core.store.runs import Store
from massgen_core.studies.estimate import estimate
from massgen_core.studies.orders import study_warnings
from massgen_core.studies.plan import Plan
from massgen_core.studies.search import make_search
from massgen_core.system.atomic import write_file


def plan_search(models: str, options: StudyOptions, margin_points: float, allow_tools: bool) -> Plan:
    load_dotenv()
    config = load_config(models)
    ask_about_servers([config.team], allow_tools)
    return make_search(
        config,
        options.read_questions(),
        Path(options.source).name,
        margin_points=margin_points,
        budget_usd=options.budget_usd,
        judge=options.read_judge(),
        rubric=options.read_rubric(),
        documents=options.read_documents(),
    )


def recommend(
    plan: Plan,
    cluster: str | None,
    at_once: int | None,
    retry_failed: bool,
    dry_run: bool,
    output: Path | None,
    as_json: bool,
) -> int:
    if output and (output.is_dir() or not output.parent.is_dir()):
        raise InputError(f"Cannot write {output}. Give -o the name of a file, in a folder that exists.")
    with Store() as store:
        ahead = estimate(store, plan, retry_failed)
        for warning in study_warnings(plan, cluster):
            say(f"Warning: {warning}")
        say(f"The finalists are chosen on {len(plan.to_choose_on):,} questions, and measured on the others.")
        say(ahead.sentence)
        if dry_run:
            return 0
        found = carry_out(store, plan, cluster, at_once, retry_failed, calls_ahead=ahead.calls[1] > 0)
    say_how_it_stands(found)
    if as_json:
        print_json(recommendation_record(found).model_dump(mode="json"))
    else:
        result(_in_words(found))
    if output:
        _write_pick(found, plan, output)
    return EXIT_CODES[found.progress.status]


def _in_words(found: Findings) -> str:
    _, *rows = summaries.finalists(found)
    lines = [
        f"{name}: {score} (95% interval {interval}); 1,000 questions: {cost}; one takes {time}."
        for name, score, interval, cost, time in rows
    ]
    paragraphs = [found.verdict, "\n".join(lines), found.overlap.sentence if found.overlap else "", *found.caveats]
    return "\n\n".join(filter(None, paragraphs))


def _write_pick(found: Findings, plan: Plan, output: Path) -> None:
    """From `plan`, which unlike the stored one knows which models on one server have different keys."""
    pick = found.recommendation.pick if found.recommendation else None
    if pick is None or found.progress.done < found.progress.total:
        say(f"{output} was not written, since the search has not reached a result.")
        return
    write_file(output, to_yaml(team_to_store(plan.mix_of(pick.members).team)).encode())
    say(f"Wrote {pick.name} to {output}.")
