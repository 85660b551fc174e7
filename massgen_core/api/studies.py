"""Runs a study or a search in the caller's own process, for Python programs and for the commands alike."""

import inspect
import warnings
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import KW_ONLY, fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from pydantic import ConfigDict, PositiveInt, SkipValidation, ValidationError
from pydantic.dataclasses import dataclass

from massgen_core.api.blocking import blocking
from massgen_core.api.questions import GivenQuestions, QuestionSource, questions_in
from massgen_core.config import consent
from massgen_core.config.loading import Config, ConfigSource, load_config, to_yaml
from massgen_core.errors import InputError, RegressionError
from massgen_core.events import Attachment, Status
from massgen_core.findings.overview import Findings, findings_of
from massgen_core.findings.record import RecordOfRuns, StudyRecord, study_record
from massgen_core.findings.search_record import RecommendationRecord, recommendation_record
from massgen_core.findings.study.trends import why_it_fails
from massgen_core.models.routing import load_dotenv
from massgen_core.runtime.attachments import as_documents, read_file, unread_warnings
from massgen_core.runtime.host import Runtime
from massgen_core.store.runs import Store
from massgen_core.studies.driver import start_study
from massgen_core.studies.editions import latest_edition, next_edition, with_added, with_repeats
from massgen_core.studies.estimate import estimate
from massgen_core.studies.gradebook import current_results
from massgen_core.studies.mixes import Mix, under_protocols
from massgen_core.studies.orders import as_planned, prepare_study, study_warnings
from massgen_core.studies.plan import DEFAULT_MARGIN_POINTS, Plan, make_plan
from massgen_core.studies.prices import with_remembered_prices
from massgen_core.studies.progress import Progress
from massgen_core.studies.rubric import DEFAULT_PASS_PERCENT, criteria_in
from massgen_core.studies.search import plan_search, singles_of
from massgen_core.system.atomic import write_file
from massgen_core.system.paths import data_home
from massgen_core.system.threads import in_store_thread
from massgen_core.teams.keys import team_to_store

_Record = TypeVar("_Record", bound=RecordOfRuns)
_Options = ParamSpec("_Options")

_STRICT = ConfigDict(extra="forbid", arbitrary_types_allowed=True)
_KEPT = (
    *("questions", "limit", "question_column", "key_column", "category_column", "context_column", "choices_column"),
    *("instruction", "attach", "rubric", "criterion", "must", "pass_mark", "margin", "answer_line"),
)
"""The options that a stored study does not take again."""


@dataclass(kw_only=True, config=_STRICT)
class _SharedOptions:
    """The options that `compare` and `recommend` share, named as at the command line."""

    name: str | None = None
    instruction: str | None = None
    limit: PositiveInt | None = None
    margin: float = DEFAULT_MARGIN_POINTS
    budget: float | None = None
    judge: SkipValidation[ConfigSource] = None
    rubric: Path | list[str] | None = None
    """A file with a criterion on each line, or the criteria themselves."""
    criterion: str | list[str] | None = None
    must: str | list[str] | None = None
    pass_mark: float = DEFAULT_PASS_PERCENT
    attach: Path | list[Path] | None = None
    question_column: str | None = None
    key_column: str | None = None
    category_column: str | None = None
    context_column: str | list[str] | None = None
    choices_column: str | list[str] | None = None
    cluster: str | None = None
    at_once: PositiveInt | None = None
    retry_failed: bool = False
    allow_tools: bool = False
    dry_run: bool = False
    output: Path | None = None

    def _read(self, questions: QuestionSource) -> GivenQuestions:
        given = questions_in(
            questions,
            question=self.question_column,
            key=self.key_column,
            category=self.category_column,
            context=_several(self.context_column) or None,
            choices=_several(self.choices_column) or None,
        )
        return given._replace(questions=given.questions[: self.limit])

    def _planning(self, given: GivenQuestions) -> dict[str, Any]:
        """Reads the arguments for `make_plan`."""
        rubric = [each.text for each in _documents([self.rubric])] if isinstance(self.rubric, Path) else self.rubric
        return {
            "questions": given.questions,
            "source": given.source,
            "name": self.name or "",
            "instruction": self.instruction or "",
            "judge": self._named_judge(),
            "musts": criteria_in("\n".join(_several(self.must))),
            "pass_percent": self.pass_mark,
            "margin_points": self.margin,
            "budget_usd": self.budget,
            "rubric": criteria_in("\n".join([*_several(rubric), *_several(self.criterion)])),
            "documents": _documents(_several(self.attach)),
        }

    def _named_judge(self) -> Mix | None:
        return _priced([Mix.of(load_config(self.judge))])[0] if self.judge else None


@dataclass(config=_STRICT)
class CompareRequest(_SharedOptions):
    """Puts several teams to a set of questions, and returns the study's record. The same call again continues it.

    Each config is as `run` takes it. The questions are a file, a folder or `@examples/starter`; a list of those; a list
    of texts, `Question`s or rows such as `{"question": "2 + 2?", "answer": 4}`; or a DataFrame. The keywords are the
    options of `massgen compare`. Bad input raises `InputError`, and a study that fails is a record.

    With the id of a stored `study` and no questions, any configs are added to it, and `again` makes a new edition.
    """

    configs: SkipValidation[Sequence[ConfigSource] | ConfigSource] = None
    questions: SkipValidation[QuestionSource | None] = None
    _: KW_ONLY
    study: str | None = None
    again: bool = False
    against: str | None = None
    fail_on_regression: bool = False
    repeats: int | None = None
    protocol: str | list[str] | None = None
    answer_line: bool | None = None

    @cached_property
    def teams(self) -> list[Config]:
        load_dotenv()
        return [load_config(config) for config in _several(self.configs)]

    @cached_property
    def given(self) -> GivenQuestions:
        if self.study:
            return GivenQuestions([], "", [])
        if self.questions is None:
            raise InputError("Give the questions with --questions, or the id of a stored study with --study.")
        return self._read(self.questions)

    @cached_property
    def plan(self) -> Plan:
        if self.output and (self.output.suffix.lower() not in (".csv", ".xlsx") or not self.output.parent.is_dir()):
            raise InputError(
                f"Cannot write {self.output}. Give a name that ends in .csv or .xlsx, in a folder that exists."
            )
        mixes = _priced(under_protocols([Mix.of(config) for config in self.teams], _several(self.protocol)))
        if self.against and not self.again:
            raise InputError("--against names the edition that a new one is compared with, so it needs --again.")
        if self.study:
            return self._from_the_store(self.study, mixes)
        if self.again or self.fail_on_regression:
            raise InputError("Only a stored study can be run again, and compared. Give its id with --study.")
        planning = self._planning(self.given)
        return make_plan(
            mixes, repeats=1 if self.repeats is None else self.repeats, answer_line=self.answer_line, **planning
        )

    def _from_the_store(self, study_id: str, mixes: list[Mix]) -> Plan:
        if fixed := [
            each.name
            for each in fields(self)
            if each.name in _KEPT and _is_given(getattr(self, each.name), each.default)
        ]:
            raise InputError(
                f"A stored study keeps its questions and how they are judged, so --study cannot go with "
                f"--{fixed[0].replace('_', '-')}. To change that, start another study: it reuses the runs that fit."
            )
        with Store() as store:
            plan = latest_edition(store, study_id)
            plan = next_edition(store, plan, self.against) if self.again else plan
        plan = with_added(plan, mixes, self._named_judge()).named(self.name or plan.name)
        if self.fail_on_regression and not (plan.compared_with and (plan.keyed or plan.rubric)):
            raise InputError("--fail-on-regression compares two editions, so it needs --again, and keys or a rubric.")
        plan = plan if self.repeats is None else with_repeats(plan, self.repeats)
        return plan.with_budget(plan.budget_usd if self.budget is None else self.budget)

    def write_output(self, store: Store, found: Findings, output: Path) -> bool:
        from massgen_core.findings.study.spreadsheets import to_csv, to_xlsx  # pandas is slow to import

        write_file(output, (to_csv if output.suffix.lower() == ".csv" else to_xlsx)(store, found))
        return True


@dataclass(config=_STRICT)
class RecommendRequest(_SharedOptions):
    """Finds the cheapest team that is good enough, and returns the search's record. The same call again continues it.

    `models` is a config, as `run` takes it, whose agents are those to choose from. The questions are as for `compare`,
    and the keywords are the options of `massgen recommend`. Bad input raises `InputError`.
    """

    models: SkipValidation[ConfigSource]
    questions: SkipValidation[QuestionSource]

    @cached_property
    def teams(self) -> list[Config]:
        if isinstance(self.models, list | tuple):
            raise InputError("The models must be one config, whose agents are those to choose from, and not a list.")
        load_dotenv()
        return [load_config(self.models)]

    @cached_property
    def given(self) -> GivenQuestions:
        return self._read(self.questions)

    @cached_property
    def plan(self) -> Plan:
        if self.output and (self.output.is_dir() or not self.output.parent.is_dir()):
            raise InputError(f"Cannot write {self.output}. Give the name of a file, in a folder that exists.")
        planning = self._planning(self.given)
        return plan_search(_priced(singles_of(self.teams[0])), self.teams[0].team, **planning)

    def write_output(self, store: Store, found: Findings, output: Path) -> bool:
        """Writes the pick as a team, if there is one yet."""
        if not (found.pick and found.is_finished):
            return False
        # Unlike the stored plan, this one knows which models on one server have different keys.
        pick = as_planned(store, self.plan).for_use(found.pick.members)
        write_file(output, to_yaml(team_to_store(pick.team)).encode())
        return True


StudyRequest = CompareRequest | RecommendRequest
"""A request reads its input when that is first needed. Its `plan` has only the MCP servers agreed to by then."""


def record_of(found: Findings) -> StudyRecord | RecommendationRecord:
    return recommendation_record(found) if found.plan.search else study_record(found)


def warnings_on(request: StudyRequest) -> list[str]:
    plan = request.plan
    return [*request.given.warnings, *unread_warnings(plan.documents), *study_warnings(plan, request.cluster)]


async def run_study(store: Store, request: StudyRequest, watcher: Callable[[Progress], None] | None = None) -> None:
    """Starts or continues a study. Cancelling stops it, and loses no finished call."""
    prepare = partial(
        prepare_study, cluster=request.cluster, retry_failed=request.retry_failed, at_once=request.at_once
    )
    order = await in_store_thread(prepare, store, request.plan)
    async with Runtime(store) as runtime:
        await (await start_study(runtime, order, watcher)).finish()


async def _carry_out(request: StudyRequest, make_record: Callable[[Findings], _Record]) -> _Record:
    if request.allow_tools:
        consent.agree_to([server for config in request.teams for server in config.team.mcp_servers])
    for warning in await in_store_thread(warnings_on, request):
        warnings.warn(warning, stacklevel=1)
    with await in_store_thread(Store) as store:
        if request.dry_run:
            return await in_store_thread(_dry_run, store, request, make_record)
        await run_study(store, request)
        found = await in_store_thread(findings_of, store, request.plan.id)
        if request.output and not await in_store_thread(request.write_output, store, found, request.output):
            warnings.warn(f"{request.output} was not written, since the search has no result yet.", stacklevel=1)
        if isinstance(request, CompareRequest) and request.fail_on_regression and (why := why_it_fails(found)):
            raise RegressionError(f"{why} The edition is {found.id}.")
        return await in_store_thread(make_record, found)


def _dry_run(store: Store, request: StudyRequest, make_record: Callable[[Findings], _Record]) -> _Record:
    """Returns the record of the study as it stands, with the estimate of the rest. Nothing is called."""
    plan, ahead = as_planned(store, request.plan), estimate(store, request.plan, request.retry_failed)
    results = current_results(store, plan.id, plan)
    done, total = len(results.cells), plan.runs + plan.judgements
    status: Status = "completed" if done == total else "stopped"
    progress = Progress(status=status, done=done, total=total, note=f"This is a dry run. {ahead.sentence}")
    found = Findings(plan.id, store.home, plan, progress, results.runs, results.pairs)
    return make_record(found).model_copy(update={"estimate": ahead})


def _functions(
    name: str, make: Callable[_Options, StudyRequest], make_record: Callable[[Findings], _Record]
) -> tuple[Callable[_Options, _Record], Callable[_Options, Coroutine[Any, Any, _Record]]]:
    """Makes a function and its async twin, which take the arguments of a request and carry it out."""

    async def twin(*args: _Options.args, **options: _Options.kwargs) -> _Record:
        try:
            request = make(*args, **options)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(f"{name}() cannot take {problem['loc'][0]!r} as given: {problem['msg']}.") from None
        return await _carry_out(request, make_record)

    def function(*args: _Options.args, **options: _Options.kwargs) -> _Record:
        return blocking(twin(*args, **options))

    signature = inspect.signature(make).replace(return_annotation=inspect.Signature.empty)
    for each, own_name in ((function, name), (twin, f"a{name}")):
        each.__name__ = each.__qualname__ = own_name
        each.__doc__, vars(each)["__signature__"] = make.__doc__, signature
    return function, twin


def _several(given: Any) -> list[Any]:
    """Takes one value, or none, for a list of them."""
    if isinstance(given, list | tuple):
        return list(given)
    return [] if given is None else [given]


def _is_given(value: object, default: object) -> bool:
    return value is not None if default is None else value != default


def _priced(mixes: list[Mix]) -> list[Mix]:
    return with_remembered_prices(data_home(), mixes)


def _documents(paths: Sequence[Path]) -> tuple[Attachment, ...]:
    return as_documents(list(map(read_file, paths)))


compare, acompare = _functions("compare", CompareRequest, study_record)
recommend, arecommend = _functions("recommend", RecommendRequest, recommendation_record)
