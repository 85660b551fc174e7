"""What a study is to run, and the hashes by which finished work is recognised."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from massgen_core.config.limits import MAX_PROMPT_CHARS
from massgen_core.config.stored import StoredTeam
from massgen_core.errors import InputError
from massgen_core.events import Attachment
from massgen_core.grading.marks import answer_form
from massgen_core.questions.sets import Question
from massgen_core.store.studies import Slot
from massgen_core.studies.earlier_rules import earlier_forms
from massgen_core.studies.judges import as_judge, judges_at_hand, model_of
from massgen_core.studies.mixes import Mix, digest, limits, rules_of, told_apart
from massgen_core.studies.rubric import DEFAULT_PASS_PERCENT, FULL_MARKS, MOST_CRITERIA
from massgen_core.studies.subsets import Members
from massgen_core.text.formats import count, listed, storable
from massgen_core.transfer.privacy import path_remover

MAX_MIXES = 8
MAX_REPEATS = 20
MAX_NAME_CHARS = 120
DEFAULT_MARGIN_POINTS = 3.0

_DEFAULT_BARS = (DEFAULT_PASS_PERCENT / 100, DEFAULT_MARGIN_POINTS / 100)


class Search(BaseModel):
    """What a study needs in order to try teams of its single models too: see `search.py`."""

    model_config = ConfigDict(frozen=True)

    together: StoredTeam
    """A team with the settings that any team of those models has."""
    teams: dict[int, Members]
    """The models in each team that the search has added to the mixes, by its position there."""
    finalists: tuple[int, ...] | None = None
    """In a search of an earlier release, the only mixes that were given the second half of the questions."""


class Plan(BaseModel):
    """Everything that a study is to run. It is stored with its study, so a new field needs a default."""

    model_config = ConfigDict(frozen=True)

    source: str
    """Where the questions came from, for people."""
    mixes: tuple[Mix, ...]
    """A cell knows its mix by position, so new ones go at the end."""
    questions: tuple[Question, ...]
    name: str = ""
    repeats: int = 1
    judge: Mix | None = None
    judge_is_named: bool = True
    other_judges: tuple[Mix, ...] = ()
    """Unless the user has named the judge, these step in where it fails its exam or wrote the reply."""
    budget_usd: float | None = None
    answer_line: bool = False
    """Whether writers are asked to end with an ANSWER line, where the question has a key."""
    line_is_chosen: bool = False
    """Whether the user said so. If not, a stored study goes on as it was planned: see `orders.as_planned`."""
    judge_reads: bool = False
    """Whether the judge also reads the answer out of each unclear reply."""
    rubric: tuple[str, ...] = ()
    """If there is one, the judge scores each answer without a key on these criteria, and compares no pairs."""
    musts: tuple[str, ...] = ()
    """The criteria that a reply has to meet in order to pass."""
    pass_mark: float = _DEFAULT_BARS[0]
    margin: float = _DEFAULT_BARS[1]
    """How far behind the best a cheaper pick may be."""
    instruction: str = ""
    documents: tuple[Attachment, ...] = ()
    """Texts that come with every question."""
    search: Search | None = None
    edition: int = 1
    compared_with: str | None = None
    """The id of the edition that this one is set against."""
    stored_as: str = Field(default="", exclude=True)
    """The id that a stored study keeps, whatever is added to it."""

    @model_validator(mode="before")
    @classmethod
    def _from_an_earlier_search(cls, data: Any) -> Any:
        """Migrates a search that listed its finalists' models. The teams among those followed the single models."""
        search = data.get("search") if isinstance(data, dict) else None
        if not isinstance(search, dict) or "teams" in search:
            return data
        chosen = search.get("finalists", [])
        teams = dict(enumerate((each for each in chosen if len(each) > 1), len(search["together"]["agents"])))
        finalists = [*(each[0] for each in chosen if len(each) == 1), *teams]
        migrated = {"together": search["together"], "teams": teams, "finalists": sorted(finalists) or None}
        return data | {"search": migrated, "margin": search["margin"]}

    def changed(self, **changes: object) -> "Plan":
        """Makes a changed plan. A copy would keep what has been worked out from this one."""
        return Plan(**{name: getattr(self, name) for name in Plan.model_fields} | changes)

    @cached_property
    def id(self) -> str:
        """At first a hash of the teams and questions. The name, the budget and the reader make no difference."""
        if self.stored_as:
            return self.stored_as
        mixes = [(mix.name, mix.settings, limits(mix.team)) for mix in map(self.mixes.__getitem__, self.given)]
        judge = None
        if self.judge and self.needs_a_judge:
            judge = (self.judge.settings, limits(self.judge.team))
        questions = [(question.text, question.key, question.category) for question in self.questions]
        choices: list[object] = [self.answer_line] if self.line_is_chosen else []
        if self.rubric or self.documents:
            choices += [self.rubric, self.shared_texts]
        if self.search:
            choices += [Mix(name="", team=self.search.together).settings]
        if self.instruction or self.musts or (self.pass_mark, self.margin) != _DEFAULT_BARS or not self.judge_is_named:
            choices += [self.instruction, self.musts, self.pass_mark, self.margin, self.judge_is_named]
        return "s" + digest([mixes, judge, questions, self.repeats, *choices])[:11]

    @property
    def title(self) -> str:
        names = " vs ".join(self.mixes[place].name for place in self.given)
        if self.search:
            names = f"The best team of {listed([self.mixes[place].name for place in self.given])}"
        title = self.name or f"{names}, on {count(len(self.questions), 'question')} from {self.source}"
        return f"{title} (edition {self.edition})" if self.edition > 1 else title

    @property
    def judges(self) -> tuple[Mix, ...]:
        """Those who may judge, in the order in which they are tried."""
        return (self.judge, *self.other_judges) if self.judge else ()

    @property
    def teams(self) -> tuple[Mix, ...]:
        """The mixes, and then the judges."""
        return (*self.mixes, *self.judges)

    @property
    def made(self) -> dict[int, Members]:
        """The models in each team that a search has made, by its position."""
        return self.search.teams if self.search else {}

    @property
    def given(self) -> list[int]:
        """The positions of the mixes that the user gave."""
        return [place for place in range(len(self.mixes)) if place not in self.made]

    @property
    def models(self) -> list[int]:
        """The positions of the models that work alone."""
        return [place for place, mix in enumerate(self.mixes) if len(mix.team.agents) == 1]

    @cached_property
    def keyed(self) -> int:
        """How many questions have a key."""
        return sum(bool(question.key) for question in self.questions)

    @property
    def runs(self) -> int:
        """The number of the teams' runs. A search can add to them."""
        return len(self.questions) * self.repeats * len(self.mixes)

    def mix_of(self, members: Members) -> Mix:
        """Makes the team of some of a search's models, or returns the one mix at that position."""
        models = [self.mixes[member] for member in members]
        if len(models) == 1:
            return models[0]
        assert self.search
        agents = tuple(model.team.agents[0] for model in models)
        team = self.search.together.model_copy(update={"agents": agents, "name": "", "description": ""})
        return Mix(name=" + ".join(model.name for model in models), team=team, config_path=models[0].config_path)

    def with_teams(self, wanted: Iterable[Members] = ()) -> "Plan":
        """Adds teams to a search, and gives those that it has its models' current prices and keys."""
        if not self.search:
            return self
        new = [members for members in dict.fromkeys(wanted) if members not in self.made.values()]
        teams = self.made | dict(enumerate(new, len(self.mixes)))
        mixes = dict(enumerate(self.mixes)) | {place: self.mix_of(members) for place, members in teams.items()}
        return self.changed(mixes=tuple(mixes.values()), search=Search(together=self.search.together, teams=teams))

    @cached_property
    def instructed(self) -> list[Mix]:
        """The mixes as they are run, with the instruction in every agent's role."""
        return [mix.told(self.instruction) for mix in self.mixes]

    def for_use(self, members: Members) -> Mix:
        """Returns a mix for use outside the study, with the instruction and the documents in every agent's role."""
        documents = (f"Attached file {each.name}:\n{each.text}" for each in self.documents)
        return self.mix_of(members).told("\n\n".join([self.instruction, *documents]).strip())

    @cached_property
    def shared_texts(self) -> list[str]:
        """What the documents add to a cell's hash."""
        return [digest([each.name, each.text]) for each in self.documents]

    @property
    def shared_chars(self) -> int:
        """The length of what every question's prompt begins with."""
        return len(self.instruction) + sum(len(each.text) for each in self.documents)

    @property
    def steps(self) -> int:
        """The number of steps into which a run's score divides."""
        return FULL_MARKS * len(self.rubric) or 1

    @property
    def needs_a_judge(self) -> bool:
        return bool(self.judgements or self.rubric)

    @property
    def judgements(self) -> int:
        """The number of pairs to judge: each pair of answers without a key, in both orders, if there is no rubric."""
        if self.rubric:
            return 0
        return (len(self.questions) - self.keyed) * self.repeats * len(self.mixes) * (len(self.mixes) - 1)

    @property
    def authors(self) -> list[frozenset[str]]:
        """Each set of models whose replies a judge can be shown in one call."""
        models = [{model_of(agent) for agent in mix.team.agents} for mix in self.mixes]
        sets = {frozenset([model]) for each in models for model in each}
        if self.judgements:
            sets = {
                frozenset(pair) for at, each in enumerate(models) for to in models[:at] for pair in product(each, to)
            }
        return sorted(sets, key=sorted) if self.needs_a_judge else []

    def with_judges(self, named: Mix | None = None) -> "Plan":
        """Gives the plan its judges. Raises `InputError` if some reply could only be judged by its author."""
        judge = as_judge(named, len(self.rubric)) if named else None
        if judge or not self.needs_a_judge:
            reads = bool(self.keyed and judge)
            return self.changed(judge=judge if reads or self.needs_a_judge else None, judge_reads=reads)
        first, *others = judges = [as_judge(each, len(self.rubric)) for each in judges_at_hand(self.mixes)]
        for authors in self.authors:
            if authors.issuperset(model_of(each.team.agents[0]) for each in judges):
                raise InputError(
                    f"No model is at hand to judge the replies of {listed(sorted(authors))}, and none judges its own "
                    "unless you say so. Choose a judge; at the command line, with --judge."
                )
        return self.changed(judge=first, other_judges=others, judge_is_named=False, judge_reads=bool(self.keyed))

    def with_budget(self, budget_usd: float | None) -> "Plan":
        if budget_usd is not None and not 0 < budget_usd < float("inf"):
            raise InputError("The budget must be a number of dollars above 0.")
        return self.model_copy(update={"budget_usd": budget_usd})

    def named(self, name: str) -> "Plan":
        name = storable(" ".join(name.split()))
        if len(name) > MAX_NAME_CHARS:
            raise InputError(f"A study's name has up to {MAX_NAME_CHARS} characters. This one has {len(name):,}.")
        return self.model_copy(update={"name": name})

    def read_by(self, judge: Mix) -> "Plan":
        """The same study, with a judge for its unclear replies. One that has judged pairs stays."""
        return self.changed(judge=self.judge if self.needs_a_judge else as_judge(judge), judge_reads=True)

    def form_for(self, question: int) -> str:
        """Returns the request for an ANSWER line that comes with a question, or "" if it has none."""
        asked = self.questions[question]
        return answer_form(asked.text) if self.answer_line and asked.key else ""

    def path_remover(self, home: Path) -> Callable[[str], str]:
        """Makes a function that takes this computer's paths out of an error message that is to leave it."""
        folders = [mix.config_path.parent for mix in self.teams if mix.config_path]
        return path_remover([mix.team for mix in self.teams], [home, *folders])

    def slots(self) -> Iterator[Slot]:
        """Yields the runs question by question, so that a study that is stopped early compares like with like."""
        return (Slot(*at) for at in product(range(len(self.questions)), range(self.repeats), range(len(self.mixes))))

    def settings_of(self, slot: Slot) -> str:
        """Hashes what shapes a run. A team or a question that is given twice is run twice, to show chance at work."""
        return self._settings_with(slot, self.form_for(slot.question))

    def reusable_settings(self, slot: Slot) -> list[str]:
        """Returns a cell's hash, and the one that an earlier release gave it unless its request gave a key away."""
        forms = [self.form_for(slot.question)]
        if forms[0] and self.earlier_forms:
            forms.append(self.earlier_forms[slot.question])
        return [self._settings_with(slot, form) for form in dict.fromkeys(forms)]

    @cached_property
    def earlier_forms(self) -> list[str] | None:
        return earlier_forms(self.questions)

    def _settings_with(self, slot: Slot, form: str) -> str:
        mix_copy, question_copy = self._copies[0][slot.mix], self._copies[1][slot.question]
        mix, text = self.instructed[slot.mix], self.questions[slot.question].text
        shaping = [mix.settings, mix_copy, text, question_copy, slot.repeat, *rules_of(mix.team)]
        if form:
            shaping.append(form)
        return digest([*shaping, *self.shared_texts])

    @cached_property
    def _copies(self) -> tuple[list[int], list[int]]:
        return _copy_numbers(mix.settings for mix in self.mixes), _copy_numbers(q.text for q in self.questions)


def make_plan(
    mixes: Sequence[Mix],
    questions: Sequence[Question],
    source: str,
    *,
    name: str = "",
    repeats: int = 1,
    judge: Mix | None = None,
    budget_usd: float | None = None,
    answer_line: bool | None = None,
    rubric: tuple[str, ...] = (),
    musts: tuple[str, ...] = (),
    pass_percent: float = DEFAULT_PASS_PERCENT,
    margin_points: float = DEFAULT_MARGIN_POINTS,
    instruction: str = "",
    documents: Sequence[Attachment] = (),
) -> Plan:
    """Checks and plans a study. The `musts` are criteria too, whether the `rubric` has them or not.

    Unless `answer_line` says otherwise, a new study asks for the ANSWER line, and a stored one does as it did.
    """
    rubric = tuple(dict.fromkeys([*musts, *rubric]))
    if not 1 <= len(mixes) <= MAX_MIXES:
        raise InputError(f"A study takes 1 to {MAX_MIXES} teams, and this one has {len(mixes)}.")
    if not 1 <= repeats <= MAX_REPEATS:
        raise InputError(f"Each question can be run 1 to {MAX_REPEATS} times, not {repeats}.")
    if not questions:
        raise InputError("There are no questions. Add at least one.")
    if len(rubric) > MOST_CRITERIA:
        raise InputError(f"A rubric has up to {MOST_CRITERIA} criteria, with its musts. This one has {len(rubric)}.")
    if rubric and all(question.key for question in questions):
        raise InputError("A rubric is for questions without a key, and all of these have one. Leave it out.")
    if not 0 <= margin_points <= 100:
        raise InputError("The margin must be from 0 to 100 points.")
    if not 0 <= pass_percent <= 100 or 0 < pass_percent <= 1:
        raise InputError("The pass mark is a percentage of the rubric's marks, from 0 to 100, such as 80.")
    keyed = any(question.key for question in questions)
    plan = Plan(
        source=source,
        mixes=tuple(told_apart(mixes)),
        questions=tuple(questions),
        repeats=repeats,
        answer_line=keyed and answer_line is not False,
        line_is_chosen=keyed and answer_line is not None,
        rubric=rubric,
        musts=musts,
        pass_mark=pass_percent / 100,
        margin=margin_points / 100,
        instruction=storable(instruction.strip()),
        documents=tuple(documents),
    )
    if max(len(each.text) for each in questions) + plan.shared_chars > MAX_PROMPT_CHARS:
        raise InputError(
            f"A question, the instruction and the documents can have {MAX_PROMPT_CHARS:,} characters. Attach less."
        )
    return plan.with_budget(budget_usd).named(name).with_judges(judge)


def _copy_numbers(values: Iterable[Hashable]) -> list[int]:
    seen: Counter[Hashable] = Counter()
    numbers = []
    for value in values:
        numbers.append(seen[value])
        seen[value] += 1
    return numbers
