"""Everything that a study has found so far, as one ordered list for its page, its report, its talk and the command.

To add a finding, write a function that takes a `Study` and yields `evidence.finding(...)`, and put it in `FINDINGS`.
"""

from collections.abc import Callable, Iterable
from functools import cached_property

from massgen_core.findings.finding import plain
from massgen_core.findings.study import caveats, expenses, method, scores, solo, teamwork, verdicts
from massgen_core.findings.study.evidence import StudyFinding
from massgen_core.findings.study.facts import Study
from massgen_core.store.runs import Store
from massgen_core.studies.gradebook import current_results
from massgen_core.studies.orders import stored_plan
from massgen_core.studies.progress import progress_of, recounted

FINDINGS: tuple[Callable[[Study], Iterable[StudyFinding]], ...] = (
    verdicts.verdicts,
    caveats.caveats,
    scores.scores,
    scores.by_criterion,
    expenses.expenses,
    solo.each_alone,
    solo.shared_failures,
    teamwork.teamwork,
    teamwork.changes_of_mind,
    teamwork.agent_records,
    scores.head_to_head,
    scores.by_category,
    scores.example,
    method.teams,
    method.method,
)


class Findings(Study):
    """A study's figures, with what we tell people about them."""

    @cached_property
    def in_order(self) -> list[StudyFinding]:
        return [each for find in FINDINGS for each in find(self)]

    def of_kind(self, *kinds: str) -> list[StudyFinding]:
        return [each for each in self.in_order if each.kind in kinds]

    @property
    def verdict(self) -> str:
        return plain(self.of_kind("verdict")[0].text)

    @property
    def caveats(self) -> list[str]:
        """Each caveat with its cause, which can name a path or a server."""
        return [f"{plain(each.text)} {each.facts.private}".strip() for each in self.of_kind("caveat")]


def findings_of(store: Store, study_id: str) -> Findings:
    """Reads a stored study. Results from older rules are graded again first, with no call."""
    progress = progress_of(store, study_id)
    plan = stored_plan(store, study_id)
    results = current_results(store, study_id, plan)
    if progress.status != "running":
        progress = recounted(store, study_id, progress, results)
    return Findings(study_id, store.home, plan, progress, results.runs, results.pairs)
