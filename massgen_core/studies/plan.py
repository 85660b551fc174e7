"""What a study is to run, and the hashes by which finished work is recognised."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, product
from itertools import count as count_from
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from massgen_core.config.limits import MAX_PROMPT_CHARS
from massgen_core.config.stored import StoredTeam
from massgen_core.errors import InputError
from massgen_core.events import Attachment
from massgen_core.grading.marks import answer_form
from massgen_core.questions.sets import Question
from massgen_core.store.studies import AnySlot, Slot
from massgen_core.studies.earlier_rules import earlier_forms
from massgen_core.studies.mixes import Mix, digest, limits, rules_of, told_apart
from massgen_core.studies.rubric import FULL_MARKS
from massgen_core.studies.subsets import MOST_SINGLES, MOST_TEAMS, Members
from massgen_core.text.formats import count, listed
from massgen_core.transfer.privacy import path_remover

MAX_MIXES = 8
MAX_REPEATS = 20


class Search(BaseModel):
    """What makes a study a search for the best team. Its first mixes are the models, each alone: see `search.py`."""

    model_config = ConfigDict(frozen=True)

    together: StoredTeam
    """All the models, with the settings that any team of them has."""
    margin: float
    finalists: tuple[Members, ...] = ()
    """Empty until they are chosen. The teams among them are then added to the mixes."""


class Plan(BaseModel):
    """Everything that a study is to run. It is stored with its study, so a new field needs a default."""

    model_config = ConfigDict(frozen=True)

    source: str
    """Where the questions came from, for people."""
    mixes: tuple[Mix, ...]
    questions: tuple[Question, ...]
    repeats: int = 1
    judge: Mix | None = None
    budget_usd: float | None = None
    answer_line: bool = False
    """Whether writers are asked to end with an ANSWER line, where the question has a key."""
    line_is_chosen: bool = False
    """Whether the user said so. If not, a stored study goes on as it was planned: see `orders.as_planned`."""
    judge_reads: bool = False
    """Whether the judge also reads the answer out of each unclear reply."""
    rubric: tuple[str, ...] = ()
    """If there is one, the judge scores each answer without a key on these criteria, and compares no pairs."""
    documents: tuple[Attachment, ...] = ()
    """Texts that come with every question."""
    search: Search | None = None

    @cached_property
    def id(self) -> str:
        """A hash of the teams and questions. The budget and the reader of unclear replies make no difference."""
        mixes = [(mix.name, mix.settings, limits(mix.team)) for mix in self.models]
        judge = None
        if self.judge and self.needs_a_judge:
            judge = (self.judge.settings, limits(self.judge.team))
        questions = [(question.text, question.key, question.category) for question in self.questions]
        choices: list[object] = [self.answer_line] if self.line_is_chosen else []
        if self.rubric or self.documents:
            choices += [self.rubric, self.shared_texts]
        if self.search:
            choices += [Mix(name="", team=self.search.together).settings, self.search.margin]
        return "s" + digest([mixes, judge, questions, self.repeats, *choices])[:11]

    @property
    def title(self) -> str:
        names = " vs ".join(mix.name for mix in self.mixes)
        if self.search:
            names = f"The best team of {listed([mix.name for mix in self.models])}"
        return f"{names}, on {count(len(self.questions), 'question')} from {self.source}"

    @property
    def teams(self) -> tuple[Mix, ...]:
        """The mixes, and then the judge."""
        return (*self.mixes, self.judge) if self.judge else self.mixes

    @cached_property
    def keyed(self) -> int:
        """How many questions have a key."""
        return sum(bool(question.key) for question in self.questions)

    @property
    def runs(self) -> int:
        """The number of the teams' runs. In a search it is an upper bound until the finalists are chosen."""
        if not self.search:
            return len(self.questions) * self.repeats * len(self.mixes)
        finalists = len(self.finalists) or MOST_SINGLES + self.most_teams
        return len(self.to_choose_on) * len(self.models) + len(self.to_measure_on) * finalists

    @property
    def models(self) -> tuple[Mix, ...]:
        """The mixes that were given, without the teams that a search has added."""
        return self.mixes[: len(self.search.together.agents)] if self.search else self.mixes

    @property
    def most_teams(self) -> int:
        return 1 if len(self.models) == 2 else MOST_TEAMS

    @property
    def finalists(self) -> dict[int, Members]:
        """The models in each finalist of a search, by its position among the mixes."""
        teams = count_from(len(self.models))
        chosen = self.search.finalists if self.search else ()
        return {members[0] if len(members) == 1 else next(teams): members for members in chosen}

    @cached_property
    def to_choose_on(self) -> list[int]:
        """Half of a search's questions, whatever their order. One that is given twice stays in one half."""
        texts = sorted({question.text for question in self.questions}, key=digest)
        half = set(texts[: len(texts) // 2])
        return [number for number, question in enumerate(self.questions) if question.text in half]

    @cached_property
    def to_measure_on(self) -> list[int]:
        return sorted(set(range(len(self.questions))).difference(self.to_choose_on))

    def mix_of(self, members: Members) -> Mix:
        """Makes the team of some of a search's models."""
        assert self.search
        models = [self.mixes[member] for member in members]
        if len(models) == 1:
            return models[0]
        agents = tuple(model.team.agents[0] for model in models)
        team = self.search.together.model_copy(update={"agents": agents, "name": "", "description": ""})
        return Mix(name=" + ".join(model.name for model in models), team=team, config_path=models[0].config_path)

    def with_finalists(self, finalists: Sequence[Members]) -> "Plan":
        assert self.search
        teams = [self.mix_of(members) for members in finalists if len(members) > 1]
        search = self.search.model_copy(update={"finalists": tuple(finalists)})
        # A copy would keep what has been worked out from the fewer mixes.
        return Plan(**dict(self) | {"mixes": (*self.models, *teams), "search": search})

    @cached_property
    def shared_texts(self) -> list[str]:
        """What the documents add to a cell's hash."""
        return [digest([each.name, each.text]) for each in self.documents]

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

    def mix_at(self, slot: AnySlot) -> Mix:
        """Returns the team or the judge that makes a cell's run."""
        mix = self.mixes[slot.mix] if isinstance(slot, Slot) else self.judge
        assert mix
        return mix

    def with_budget(self, budget_usd: float | None) -> "Plan":
        if budget_usd is not None and not 0 < budget_usd < float("inf"):
            raise InputError("The budget must be a number of dollars above 0.")
        return self.model_copy(update={"budget_usd": budget_usd})

    def read_by(self, judge: Mix) -> "Plan":
        """The same study, with a judge for its unclear replies. One that has judged pairs stays."""
        return self.model_copy(
            update={"judge": self.judge if self.needs_a_judge else _as_judge(judge), "judge_reads": True}
        )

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
        if self.search:
            alone = product(self.to_choose_on, [0], range(len(self.models)))
            return (Slot(*at) for at in chain(alone, product(self.to_measure_on, [0], self.finalists)))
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
        mix, text = self.mixes[slot.mix], self.questions[slot.question].text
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
    repeats: int = 1,
    judge: Mix | None = None,
    budget_usd: float | None = None,
    answer_line: bool | None = None,
    rubric: tuple[str, ...] = (),
    documents: Sequence[Attachment] = (),
) -> Plan:
    """Checks and plans a study. If a judge is needed and none is given, it is the first team's first model.

    Unless `answer_line` says otherwise, a new study asks for the ANSWER line, and a stored one does as it did.
    """
    if not 1 <= len(mixes) <= MAX_MIXES:
        raise InputError(f"A study takes 1 to {MAX_MIXES} teams, and this one has {len(mixes)}.")
    if not 1 <= repeats <= MAX_REPEATS:
        raise InputError(f"Each question can be run 1 to {MAX_REPEATS} times, not {repeats}.")
    if not questions:
        raise InputError("There are no questions. Add at least one.")
    keyed = any(question.key for question in questions)
    keyless = not all(question.key for question in questions)
    if rubric and not keyless:
        raise InputError("A rubric is for questions without a key, and all of these have one. Leave it out.")
    if max(len(each.text) for each in questions) + sum(len(each.text) for each in documents) > MAX_PROMPT_CHARS:
        raise InputError(f"A question and the documents can have {MAX_PROMPT_CHARS:,} characters in all. Attach less.")
    judged = keyless and (len(mixes) > 1 or bool(rubric))
    judge_reads = keyed and (judged or judge is not None)
    return Plan(
        source=source,
        mixes=tuple(told_apart(mixes)),
        questions=tuple(questions),
        repeats=repeats,
        judge=_as_judge(judge or mixes[0]) if judged or judge_reads else None,
        answer_line=keyed and answer_line is not False,
        line_is_chosen=keyed and answer_line is not None,
        judge_reads=judge_reads,
        rubric=rubric,
        documents=tuple(documents),
    ).with_budget(budget_usd)


def _as_judge(mix: Mix) -> Mix:
    judge = mix.alone(mix.team.agents[0])
    return judge.model_copy(update={"name": judge.team.agents[0].name})


def _copy_numbers(values: Iterable[Hashable]) -> list[int]:
    seen: Counter[Hashable] = Counter()
    numbers = []
    for value in values:
        numbers.append(seen[value])
        seen[value] += 1
    return numbers
