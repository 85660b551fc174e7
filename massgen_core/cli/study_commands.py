"""The options of `massgen compare` and `massgen recommend`, which share most of them.

Each is passed on under its own name, so the Python API has the same keywords.
"""

from pathlib import Path
from typing import Annotated

import typer

AllowTools = Annotated[
    bool, typer.Option("--allow-tools", help="Agree to the team's MCP servers without being asked. It is remembered.")
]
_QUESTIONS = typer.Option(metavar="FILE", help="CSV, XLSX, JSON, JSONL, Parquet, a folder, or @examples/starter.")
_Name = Annotated[str | None, typer.Option(metavar="TEXT", help="What to call the study.")]
_Instruction = Annotated[
    str | None, typer.Option(metavar="TEXT", help="What every agent is told to do with a question.")
]
_Musts = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="A criterion without which no reply passes. Can be repeated.")
]
_PassMark = Annotated[float, typer.Option(metavar="PERCENT", help="The share of a rubric's marks that a reply needs.")]
_Margin = Annotated[float, typer.Option(metavar="POINTS", help="How far behind the best a cheaper pick may be.")]
_CategoryColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column to group by.")]
_Limit = Annotated[int | None, typer.Option(min=1, help="Use only the first N questions.")]
_Budget = Annotated[float | None, typer.Option(metavar="USD", help="Stop once the study's own calls cost this.")]
_Judge = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Its first model judges questions without a key, and reads unclear replies."),
]
_QuestionColumn = Annotated[str | None, typer.Option(metavar="NAME", help="Default: found by its name.")]
_KeyColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column with the right answers.")]
_ContextColumns = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="A column to send before the question. Can be repeated.")
]
_ChoicesColumns = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="A column of choices. Can be repeated.")
]
_Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]
_AtOnce = Annotated[int | None, typer.Option(min=1, metavar="N", help="The most runs under way at a time.")]
_RetryFailed = Annotated[bool, typer.Option("--retry-failed", help="Run failed and disrupted cells again.")]
_Rubric = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Criteria, one to a line, for scoring answers that have no key.")
]
_Criteria = Annotated[list[str] | None, typer.Option(metavar="TEXT", help="One such criterion. Can be repeated.")]
_Documents = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="A text, PDF or Office file for every question. Can be repeated."),
]


def compare(
    config: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="A team: its file or saved name, or @examples/NAME. Once for each."),
    ] = None,
    questions: Annotated[str | None, _QUESTIONS] = None,
    study: Annotated[
        str | None, typer.Option(metavar="ID", help="A stored study to continue, or to add each --config to.")
    ] = None,
    again: Annotated[bool, typer.Option("--again", help="Run that study anew, and say what has changed.")] = False,
    against: Annotated[
        str | None, typer.Option(metavar="ID", help="The edition to compare with. Default: the last.")
    ] = None,
    fail_on_regression: Annotated[
        bool, typer.Option("--fail-on-regression", help="Exit with 5 if a team got worse by more than chance.")
    ] = False,
    name: _Name = None,
    instruction: _Instruction = None,
    must: _Musts = None,
    pass_mark: _PassMark = 80,
    margin: _Margin = 3,
    limit: _Limit = None,
    repeats: Annotated[
        int | None, typer.Option(help="How often each team answers each question. Default: once.")
    ] = None,
    budget: _Budget = None,
    judge: _Judge = None,
    question_column: _QuestionColumn = None,
    key_column: _KeyColumn = None,
    category_column: _CategoryColumn = None,
    cluster: _Cluster = None,
    at_once: _AtOnce = None,
    retry_failed: _RetryFailed = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the first prompt and the estimate.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Also write a .csv or .xlsx file.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the study record as JSON.")] = False,
    context_column: _ContextColumns = None,
    choices_column: _ChoicesColumns = None,
    answer_line: Annotated[
        bool | None,
        typer.Option(help="Ask writers to end with an ANSWER line. Default: yes, unless the study was begun without."),
    ] = None,
    allow_tools: AllowTools = False,
    rubric: _Rubric = None,
    criterion: _Criteria = None,
    attach: _Documents = None,
    protocol: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Run each team under this protocol, or under all. Can be repeated."),
    ] = None,
) -> int:
    """Put several teams to a set of questions, and say which to use. The same command again continues it."""
    options = dict(locals())
    from massgen_core.api.studies import CompareRequest
    from massgen_core.cli.study import carry_out

    as_json = options.pop("json")
    return carry_out(CompareRequest(options.pop("config"), **options), as_json)


def recommend(
    models: Annotated[str, typer.Option(metavar="FILE", help="A team whose 2 to 8 agents are those to choose from.")],
    questions: Annotated[str, _QUESTIONS],
    budget: _Budget = None,
    margin: _Margin = 3,
    name: _Name = None,
    instruction: _Instruction = None,
    must: _Musts = None,
    pass_mark: _PassMark = 80,
    category_column: _CategoryColumn = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write the pick there, as a team.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the recommendation record as JSON.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the estimate.")] = False,
    limit: _Limit = None,
    judge: _Judge = None,
    rubric: _Rubric = None,
    criterion: _Criteria = None,
    attach: _Documents = None,
    question_column: _QuestionColumn = None,
    key_column: _KeyColumn = None,
    context_column: _ContextColumns = None,
    choices_column: _ChoicesColumns = None,
    cluster: _Cluster = None,
    at_once: _AtOnce = None,
    retry_failed: _RetryFailed = False,
    allow_tools: AllowTools = False,
) -> int:
    """Find the cheapest team that is good enough for your questions. The same command again continues it."""
    options = dict(locals())
    from massgen_core.api.studies import RecommendRequest
    from massgen_core.cli.study import carry_out

    as_json = options.pop("json")
    return carry_out(RecommendRequest(**options), as_json)
