"""Everything that a study has found so far, as one ordered list for its page, its report, its talk and the command.

To add a finding, write a function that takes a `Study` and yields `evidence.finding(...)`, and put it in `FINDINGS`.
"""

from collections.abc import Callable, Iterable
from functools import cached_property

from massgen_core.findings.finding import plain
from massgen_core.findings.study import (
    caveats,
    decision,
    expenses,
    failures,
    method,
    scores,
    solo,
    teamwork,
    trends,
    trust,
    verdicts,
)
from massgen_core.findings.study.evidence import StudyFinding
from massgen_core.findings.study.facts import Edition, Study
from massgen_core.store.runs import Store
from massgen_core.store.studies import Studies
from massgen_core.studies.gradebook import current_results
from massgen_core.studies.orders import stored_plan
from massgen_core.studies.progress import progress_of, recounted
from massgen_core.studies.recording import is_a_recording
from massgen_core.studies.results import Result

_A_DAY_S = 86_400

Finder = Callable[[Study], Iterable[StudyFinding]]

LEADING: tuple[Finder, ...] = (
    decision.decision,
    decision.how_sure,
    trends.since,
    caveats.caveats,
    expenses.expenses,
    failures.by_category,
    failures.reasons,
    failures.worst,
    trust.judge,
)
"""The findings that a page opens with. They are quick to make, however large the study."""

FINDINGS: tuple[Finder, ...] = (
    teamwork.teamwork,
    teamwork.changes_of_mind,
    teamwork.agent_records,
    solo.shared_failures,
    verdicts.verdicts,
    scores.scores,
    scores.by_criterion,
    scores.head_to_head,
    scores.example,
    method.teams,
    method.method,
)


class Findings(Study):
    """A study's figures, with what we tell people about them."""

    @cached_property
    def leading(self) -> list[StudyFinding]:
        return [each for find in LEADING for each in find(self)]

    @cached_property
    def further(self) -> list[StudyFinding]:
        return [each for find in FINDINGS for each in find(self)]

    @property
    def in_order(self) -> list[StudyFinding]:
        return [*self.leading, *self.further]

    def of_kind(self, *kinds: str) -> list[StudyFinding]:
        return [each for each in self.in_order if each.kind in kinds]

    def leading_of(self, *kinds: str) -> list[StudyFinding]:
        return [each for each in self.leading if each.kind in kinds]

    @property
    def verdict(self) -> str:
        """What to use, and how sure that is."""
        return " ".join(plain(each.text) for each in self.leading_of("pick", "rivals", "sure"))

    @property
    def standing(self) -> str:
        """Whether one team is shown to do better than the others."""
        return " ".join(plain(each.text) for each in self.of_kind("verdict")[:1])

    @property
    def caveats(self) -> list[str]:
        """Each caveat with its cause, which can name a path or a server."""
        return [f"{plain(each.text)} {each.facts.private}".strip() for each in self.leading_of("caveat")]


def findings_of(store: Store, study_id: str) -> Findings:
    """Reads a stored study. Results from older rules are graded again first, with no call."""
    progress = progress_of(store, study_id)
    plan = stored_plan(store, study_id)
    results = current_results(store, study_id, plan)
    if progress.status != "running":
        progress = recounted(store, plan, progress, results)
    chores = list(map(Result.model_validate_json, Studies(store).chores(study_id)))
    earlier = _edition(store, plan.compared_with) if plan.compared_with else None
    old_runs = (0, None) if is_a_recording(study_id) else Studies(store).runs_from_before(study_id, _A_DAY_S)
    return Findings(study_id, store.home, plan, progress, results.runs, results.pairs, chores, earlier, old_runs)


def _edition(store: Store, study_id: str) -> Edition | None:
    """Reads an earlier edition, unless it has been deleted."""
    for row in Studies(store).rows(study_id):
        plan = stored_plan(store, study_id)
        return Edition(row.started_at, plan, current_results(store, study_id, plan).runs)
    return None
