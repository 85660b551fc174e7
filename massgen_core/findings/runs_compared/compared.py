"""Several runs that are set against each other, with what the sentences call each of them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from massgen_core.analysis.contrast import Contrast, conclusions_through_reused_answer, contrast_of
from massgen_core.analysis.corrections import Regrouped
from massgen_core.analysis.notes import Notes
from massgen_core.findings.finding import Line
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import listed


@dataclass(frozen=True)
class ComparedRuns:
    states: Sequence[RunState]
    names: Mapping[str, str]
    """What each run is called, by its id, such as "Team A" or "the baseline"."""
    notes: Notes | None = None
    """The notes of an analyst that read the final answers together."""
    own_notes: Sequence[Notes | None] = ()
    """The notes on each run by itself, in the order of `states`."""

    @cached_property
    def by_id(self) -> dict[str, RunState]:
        """The runs in order, each once even if it is compared with itself."""
        return {state.start.run_id: state for state in self.states}

    @cached_property
    def contrast(self) -> Contrast:
        contrast = contrast_of(self.states, self.notes)
        is_regrouped = any(isinstance(each.correction, Regrouped) for each in contrast.corrections)
        is_settled = is_regrouped or all(map(contrast.conclusion_of, contrast.answered))
        if contrast.obstacle or len(self.own_notes) != 2 or is_settled:
            return contrast
        found = conclusions_through_reused_answer(*zip(self.states, self.own_notes, strict=True))
        return replace(contrast, conclusions=found, by_rule=False) if found else contrast

    @property
    def can_be_measured(self) -> bool:
        """Whether there are several runs, and all of them have ended."""
        return len(self.by_id) > 1 and all(state.status != "running" for state in self.states)

    @property
    def share_a_prompt(self) -> bool:
        return self.contrast.obstacle != "other prompts"

    def named(self, run_ids: Collection[str]) -> str:
        return listed([self.names[run_id] for run_id in self.by_id if run_id in run_ids])


def sentences(*each: str) -> Line:
    """Joins the sentences that are not empty. One that opens with a name such as "the baseline" gets its capital."""
    whole = " ".join(f"T{text[1:]}" if text.startswith("the ") else text for text in each if text)
    return [whole] if whole else []
