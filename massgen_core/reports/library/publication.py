"""Reads a collection for publishing: each case's article and card, with no more than may leave the computer."""

from collections import Counter
from collections.abc import Collection as Several
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from massgen_core.errors import InputError
from massgen_core.events import Attachment
from massgen_core.render.html.case_cards import CaseCard
from massgen_core.reports.case_study import case_study, report_of
from massgen_core.reports.document import Document
from massgen_core.reports.drafts import Draft, draft_for
from massgen_core.reports.export_types import Private
from massgen_core.reports.library.cards import runs_card, study_card
from massgen_core.reports.library.cases import compared, draft_of, require_all, run_ids, study_findings
from massgen_core.reports.library.collection import Collection, Item, OwnSlide, StudyItem
from massgen_core.reports.library.comparison_report import comparison_report
from massgen_core.reports.library.private import NOT_PUBLISHED, TITLES, PrivatePart, files_of, private_parts, screened
from massgen_core.reports.reported_run import ReportedRun, ended_run
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store
from massgen_core.studies.orders import stored_plan
from massgen_core.text.formats import count, plural
from massgen_core.transfer.masking import Masker

QUOTING = "An answer that quotes something which is left out still does so. Read the site before you put it online."


@dataclass(frozen=True)
class Case:
    """One page of a site."""

    card: CaseCard
    document: Document
    files: list[Attachment]
    """The attachments that are published with it."""
    members: dict[str, "Case"] = field(default_factory=dict)
    """In a comparison, the case of each team, by its name."""


class Publication:
    def __init__(self, store: Store, collection: Collection, included: Several[Private] = ()) -> None:
        """Raises `InputError` if the collection has no case, or one whose run or study is gone or has not ended."""
        self.store, self.collection, self.included = store, collection, included
        self.items = [item for item in collection.items if not isinstance(item, OwnSlide)]
        if not self.items:
            raise InputError("This collection has no run or study yet. Add one first.")
        require_all(store, collection)
        ids = dict.fromkeys(each for item in self.items for each in run_ids(store, item))
        self._states = [ended_run(store, each) for each in ids]
        studies = [study_findings(store, item.study) for item in self.items if isinstance(item, StudyItem)]
        self._studies = {found.id: found for found in studies}
        self.masker = Masker(self._folders())

    def private_parts(self) -> list[PrivatePart]:
        """Lists what is published only if it is asked for."""
        documents = (each for found in self._studies.values() for each in found.plan.documents)
        of_runs = (part for state in self._states for part in private_parts(state))
        return [*of_runs, *(PrivatePart("attachments", each.name) for each in documents)]

    @property
    def what_leaves(self) -> str:
        """Says in a few lines what is published, and which private parts are and are not."""
        counts = Counter(part.kind for part in self.private_parts())
        lines = self.always_published
        for kind, title in TITLES.items():
            if counts[kind]:
                fate = "published" if kind in self.included else f"left out, unless you add --include {kind}"
                lines.append(f"{title} ({counts[kind]:,}): {fate}.")
        return "\n".join([*lines, *[QUOTING] * any(kind not in self.included for kind in counts)])

    @property
    def always_published(self) -> list[str]:
        parts = []
        if self._states:
            parts.append(
                f"Of {count(len(self._states), 'run')}: the prompts, the teams' settings, the presenter's notes to the "
                "team, and all that the agents thought, answered and voted."
            )
        if self._studies:
            studies = plural(len(self._studies), "one study", f"{len(self._studies)} studies")
            parts.append(f"Of {studies}: the questions, the results, the judge's reasons and some replies.")
        return [*parts, "Your own titles and texts. Everywhere, keys and this computer's folders are masked."]

    def case(self, item: Item) -> Case:
        if isinstance(item, StudyItem):
            return self._study(item.study)
        ids, draft = run_ids(self.store, item), draft_of(self.store, item)
        roles = ["baseline", "new"] if draft and draft.baseline else ["team"] * len(ids)
        whole = map(ReportedRun.read, [self.store] * len(ids), ids, roles)
        runs = [screened(run, self.included, self.masker) for run in whole]
        return self._of_runs(runs, draft)

    def _of_runs(self, runs: list[ReportedRun], draft: Draft | None) -> Case:
        ids = [run.state.start.run_id for run in runs]
        together = compared([(run.state, run.notes) for run in runs], notes_on(self.store, *ids))
        card = runs_card(together, draft)
        if draft:
            files = list(dict.fromkeys(each for run in runs for each in files_of(run.state)))
            return Case(card, case_study(self.store, draft, runs), files if "attachments" in self.included else [])
        members = {
            together.names[run_id]: self._of_runs([run], draft_for(self.store, run_id))
            for run_id, run in zip(ids, runs, strict=True)
        }
        return Case(card, comparison_report(runs, together), [], members)

    def _study(self, study_id: str) -> Case:
        found = self._studies[study_id]
        files = list(found.plan.documents)
        if "attachments" not in self.included:
            unnamed = [each.model_copy(update={"name": f"a document {NOT_PUBLISHED}"}) for each in files]
            found, files = replace(found, plan=found.plan.model_copy(update={"documents": tuple(unnamed)})), []
        return Case(study_card(found), report_of(self.store, found), files)

    def _folders(self) -> Iterator[Path]:
        yield self.store.home
        configs = [self.store.config_path(state.start.run_id) for state in self._states]
        teams = [state.team for state in self._states]
        for study_id in self._studies:
            mixes = stored_plan(self.store, study_id).teams
            configs += [mix.config_path for mix in mixes]
            teams += [mix.team for mix in mixes]
        yield from (config.parent for config in configs if config)
        yield from (Path(each.path) for team in teams for each in team.orchestrator.context_paths)
