"""Finds the judge for a reply: one that has passed the exam and did not write it, unless the user has named one."""

import asyncio
from collections.abc import Callable, Collection

from massgen_core.errors import StuckError
from massgen_core.protocol.state import RunState
from massgen_core.store.studies import AnySlot, ChoreSlot
from massgen_core.studies import exam
from massgen_core.studies.cells import Cells, WantedRun
from massgen_core.studies.disruptions import disruption_of
from massgen_core.studies.judge import scoring_of, scoring_prompt
from massgen_core.studies.judges import model_of
from massgen_core.studies.marking import spending_of
from massgen_core.studies.mixes import digest, model_label, rules_of
from massgen_core.studies.orders import StudyOrder
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import Result
from massgen_core.text.formats import listed

_CHOOSE_ONE = "Set the study up again with a judge of your choice, which is used whatever its exam shows."


class Panel:
    """A study's judges, by their places in `Plan.judges`. Each sits the exam when it is first needed."""

    def __init__(
        self, plan: Plan, order: StudyOrder, cells: Cells, exams: dict[str, list[str]], pay: Callable[[Result], None]
    ) -> None:
        """Each exam's mistakes are put into `exams`, and `pay` is given what each of its runs spent."""
        self._plan, self._order, self._cells, self._exams, self._pay = plan, order, cells, exams, pay
        self._objections: dict[int, str] = {}
        self._one_at_a_time = asyncio.Lock()

    async def assemble(self) -> None:
        """Makes sure of a judge for every reply, before any is paid for. Raises `StuckError` if one has none."""
        for authors in self._plan.authors:
            await self.judge_for(authors)

    async def judge_for(self, authors: Collection[str] = (), teammates: Collection[str] = ()) -> int:
        """Chooses a judge that is none of these models, and if possible none of their `teammates` either."""
        plan = self._plan
        if plan.judge_is_named:
            if plan.needs_a_judge:
                await self._objection_to(0)
            return 0
        models = [model_of(judge.team.agents[0]) for judge in plan.judges]
        eligible = [at for at, model in enumerate(models) if model not in authors]
        for at in sorted(eligible, key=lambda at: models[at] in teammates):
            if not await self._objection_to(at):
                return at
        whose = f" for the replies of {listed(sorted(authors))}" if authors else ""
        raise StuckError(
            " ".join([f"There is no judge{whose}.", *(self._objections[at] for at in eligible), _CHOOSE_ONE])
        )

    def wanted(
        self, judge: int, slot: AnySlot, prompt: str, about: list[str], has_failed: Callable[[RunState], bool]
    ) -> WantedRun:
        """Describes a judge's run. What it is `about` goes into its hash."""
        mix = self._plan.judges[judge]
        settings = digest([mix.settings, prompt, *about, *rules_of(mix.team)])
        return WantedRun(slot, mix, self._order.judges_keys[judge], prompt, [settings], has_failed)

    async def _objection_to(self, judge: int) -> str:
        async with self._one_at_a_time:
            if judge not in self._objections:
                self._objections[judge] = await self._examine(judge)
        return self._objections[judge]

    async def _examine(self, judge: int) -> str:
        mix = self._plan.judges[judge]
        name, scorings = model_label(mix.team.agents[0]), []
        for number, paper in enumerate(exam.PAPERS):
            prompt = scoring_prompt(mix, exam.TASK, paper.reply, exam.RUBRIC)
            # A bad sitting counts like any other, or a judge could sit again until it passed by luck.
            wanted = self.wanted(judge, ChoreSlot(judge, number), prompt, [], lambda _: False)
            state = await self._cells.ended_run(wanted)
            if state is None:
                raise StuckError(f"The exam of {name} was cut short.")
            self._pay(await self._cells.keep(wanted.slot, wanted.settings[0], spending_of(state)))
            if fault := disruption_of(state):
                return f"{name} could not sit the exam: {fault.message}"
            scorings.append(scoring_of(state, mix, paper.reply, exam.RUBRIC))
        mistakes = self._exams[name] = exam.mistakes_in(scorings)
        return f"{name} failed the exam. {' '.join(mistakes)}" if mistakes else ""
