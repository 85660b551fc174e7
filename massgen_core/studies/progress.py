"""How far a study has come."""

import math
from contextlib import suppress

from pydantic import BaseModel

from massgen_core.analysis.captions import STATUS_WORDS
from massgen_core.errors import InputError, StoreError
from massgen_core.events import Status
from massgen_core.store.runs import Store
from massgen_core.store.studies import PairSlot, Slot, Studies, StudyRow
from massgen_core.studies.gradebook import needs_scoring
from massgen_core.studies.plan import Plan
from massgen_core.studies.results import Result, Results
from massgen_core.studies.spending import paid_by_run
from massgen_core.text.formats import count, dollars, duration


class Progress(BaseModel):
    """A study's counts and spending so far. It is stored with its study, so a new field needs a default."""

    status: Status = "running"
    done: int = 0
    total: int = 0
    """Runs and judgements."""
    judgements: int = 0
    failed: int = 0
    known_cost_usd: float = 0
    """What this study's own calls cost. A run that it reuses was paid for by another."""
    left_s: float | None = None
    note: str = ""
    on_cluster: bool = False
    replaced_usd: dict[str, float] = {}
    """What each run cost that was cut off, deleted or given up for a retry. It is part of `known_cost_usd`."""
    resumed_at_usd: dict[str, float] = {}
    """What each unfinished run of another study had cost when this one took it over."""
    disrupted: int = 0
    """Runs that met a fault which was not their team's. They are among the `failed`, which a retry runs again."""
    exams: dict[str, list[str]] = {}
    """The mistakes of each judge that has sat the exam, by its label. One that passed has none."""

    def count(self, slot: Slot | PairSlot, result: Result) -> None:
        self.done += 1
        if failures := bool(result.error or result.disruption) + result.failed_readings + result.scoring_failed:
            self.failed += failures
            self.disrupted += isinstance(slot, Slot) and result.disruption is not None

    def count_spending(self, store: Store, study_id: str) -> None:
        """Counts what was spent once the study is over, when the runs that were cut off are known."""
        paid = self.replaced_usd | paid_by_run(store, study_id, self.resumed_at_usd)
        self.known_cost_usd = math.fsum(paid.values())

    @property
    def which_to_retry(self) -> str:
        if not self.disrupted:
            return "failed"
        return "disrupted" if self.disrupted == self.failed else "failed and disrupted"

    @property
    def sentence(self) -> str:
        """The progress in words, such as "12 of 80 done · 1 failed · $0.020 spent · about 5 min left"."""
        parts = []
        if self.status != "running":
            parts.append(STATUS_WORDS[self.status])
        parts.append(f"{self.done:,} of {self.total:,} done")
        if self.judgements:
            parts[-1] += f" ({count(self.total - self.judgements, 'run')} and {count(self.judgements, 'judgement')})"
        if self.failed > self.disrupted:
            parts.append(f"{self.failed - self.disrupted:,} failed")
        if self.disrupted:
            parts.append(f"{self.disrupted:,} disrupted")
        if self.known_cost_usd:
            parts.append(f"{dollars(self.known_cost_usd)} spent")
        if self.status == "running" and self.left_s:
            parts.append(f"about {duration(_rounded(self.left_s)).removesuffix(' 0 s')} left")
        return " · ".join(parts)


def progress_of(store: Store, study_id: str) -> Progress:
    live = store.is_live(study_id)  # asked first, so that a study that ends in between is not taken for interrupted
    for row in Studies(store).rows(study_id):
        return _as_seen(row, live)
    raise InputError(f"There is no study “{study_id}”. The dashboard's Compare page lists them.")


def recounted(store: Store, plan: Plan, progress: Progress, results: Results) -> Progress:
    """The progress of a study that is not running, by what is stored now.

    Runs can have been deleted or graded anew since it was reported, and a study that was killed reported nothing more.
    """
    study_id, now = plan.id, progress.model_copy(update={"done": 0, "failed": 0, "disrupted": 0})
    for slot, result in results.cells:
        if result.scoring or isinstance(slot, PairSlot) or not needs_scoring(plan, slot, result):
            now.count(slot, result)
    now.count_spending(store, study_id)
    if now.status == "completed" and now.done < now.total:
        now.status = "stopped"
        now.note = "Some of its runs have been deleted, so those cells are missing."
    if now.sentence != progress.sentence:
        with suppress(StoreError):  # only the list of studies would gain by it
            for row in Studies(store).rows(study_id):
                if Progress.model_validate_json(row.progress) == progress:
                    Studies(store).correct_progress(study_id, row.progress, now.model_dump_json())
    return now


def all_studies(store: Store) -> list[tuple[StudyRow, Progress]]:
    return [(row, _as_seen(row, store.is_live(row.id))) for row in Studies(store).rows()]


def _rounded(seconds: float) -> float:
    step = 10 if seconds < 120 else 60
    return max(step, round(seconds / step) * step)


def _as_seen(row: StudyRow, live: bool) -> Progress:
    progress = Progress.model_validate_json(row.progress)
    if progress.status == "running" and not live:
        progress.status = "interrupted"
    return progress
