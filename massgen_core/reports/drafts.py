"""What the author has added to a case study. Everything else is worked out from its runs each time."""

import secrets
from collections.abc import Callable
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from massgen_core.errors import InputError
from massgen_core.findings.finding import Line, plain
from massgen_core.findings.runs_compared.criteria import Criterion
from massgen_core.reports.document import Block, Prose, Statement
from massgen_core.reports.markdown_text import escaped
from massgen_core.reports.sections import Arrangement
from massgen_core.reports.titles import title_from
from massgen_core.store.drafts import all_drafts, replace_draft, save_draft
from massgen_core.store.runs import Store
from massgen_core.store.studies import Studies
from massgen_core.text.formats import listed

_ABOUT_THE_BASELINE = ("failures", "desired")
_ABOUT_THE_OUTCOME = ("summary", "results", "conclusion")

Verdict = Literal["", "right", "wrong"]


class StaleEditError(InputError):
    """An edit was made to a text that has since been changed elsewhere."""


class Grounds(BaseModel):
    """What a draft was about when one of its passages was written."""

    run: str | None
    criteria: tuple[Criterion, ...]
    study: str | None
    verdict: Verdict = ""


class PassageText(BaseModel):
    markdown: str
    model: str = ""
    """The model that drafted it."""
    edited: bool = False
    grounds: Grounds | None = None
    """What it was written about. The draft that it is put into sets this, if nothing has."""
    from_trimmed: bool = False
    """Whether what the model read had to be cut to fit its window."""

    @property
    def is_the_authors(self) -> bool:
        """Whether the author wrote it or has worked on it."""
        return self.edited or not self.model

    @property
    def byline(self) -> str:
        if not self.model:
            return ""
        byline = f"Model-written by {self.model}"
        if self.from_trimmed:
            byline += ", from texts that were trimmed to fit its window"
        if self.edited:
            byline += ", then edited by the author"
        return f"{byline}."


class Draft(BaseModel):
    """An author's additions to one case study. It is stored, so a new field needs a default."""

    id: str = Field(default_factory=lambda: f"case-{secrets.token_hex(4)}")
    run: str | None = None
    """The run that it is about. With a baseline, the new run, which may be yet to come."""
    baseline: str | None = None
    title: str = ""
    texts: dict[str, PassageText] = {}
    criteria: list[Criterion] = []
    study: str | None = None
    reviewed: bool = False
    arrangement: Arrangement = Arrangement()
    verdict: Verdict = ""
    """Whether the author has found the final answer of a single run to be right or wrong."""

    @model_validator(mode="after")
    def _with_grounds(self) -> Self:
        self._note_grounds()
        return self

    def _note_grounds(self) -> None:
        for key, text in self.texts.items():
            if text.grounds is None:
                self.texts[key] = text.model_copy(update={"grounds": self.grounds})

    @property
    def grounds(self) -> Grounds:
        criteria = tuple(each.model_copy() for each in self.criteria)
        return Grounds(run=self.run, criteria=criteria, study=self.study, verdict=self.verdict)

    def title_for(self, prompt: str) -> str:
        return self.title or title_from(prompt)

    def outdated(self, key: str) -> str:
        """Gives a warning if what a passage speaks of has changed since it was written."""
        then = self.texts[key].grounds if key in self.texts else None
        if then is None or key in _ABOUT_THE_BASELINE or not self.texts[key].markdown.strip():
            return ""
        changed = []
        if then.run != self.run:
            changed.append("the new run")
        if key in _ABOUT_THE_OUTCOME and list(then.criteria) != self.criteria:
            changed.append("the success criteria")
        if key in _ABOUT_THE_OUTCOME and then.study != self.study:
            changed.append("the attached study")
        if key in _ABOUT_THE_OUTCOME and then.verdict != self.verdict:
            changed.append("the check of the final answer")
        if not changed:
            return ""
        return f"This passage may be out of date: {listed(changed)} changed after it was written."

    def confirm(self, key: str) -> None:
        """Records that the author has read an outdated passage again, and that it still holds."""
        if key in self.texts:
            self.texts[key] = self.texts[key].model_copy(update={"grounds": self.grounds})

    def set_new_run(self, run_id: str) -> None:
        """Sets the new run, and drops the ticks and a model's passages, which were about the one that it replaces."""
        if self.run:
            self.texts = {key: text for key, text in self.texts.items() if text.is_the_authors or key == "failures"}
            self.criteria = [criterion.model_copy(update={"met_after": False}) for criterion in self.criteria]
        self.run = run_id

    def save(self, store: Store, over: str | None = None) -> bool:
        """Stores it, and says whether it did. Given `over`, it does so only if that is still the stored JSON."""
        self._note_grounds()
        if over is not None:
            return replace_draft(store, self.id, over, self.model_dump_json())
        save_draft(store, self.id, self.model_dump_json())
        return True


def drafts(store: Store) -> list[Draft]:
    """Lists the drafts, the last saved first."""
    return [Draft.model_validate_json(body) for body in all_drafts(store)]


def draft_with_id(store: Store, draft_id: str) -> Draft:
    for body in all_drafts(store, draft_id):
        return Draft.model_validate_json(body)
    raise _missing(draft_id)


def change_draft(store: Store, draft_id: str, change: Callable[[Draft], object]) -> tuple[Draft, Draft]:
    """Changes a draft as it is stored, and returns it as it was and as it is. An edit undoes the author's review.

    If something else writes meanwhile, `change` is called again on what that wrote.
    """
    while bodies := all_drafts(store, draft_id):
        before, after = Draft.model_validate_json(bodies[0]), Draft.model_validate_json(bodies[0])
        change(after)
        if after == before:
            return before, after
        after.reviewed &= not before.reviewed
        if after.save(store, over=bodies[0]):
            return before, after
    raise _missing(draft_id)


def _missing(draft_id: str) -> InputError:
    return InputError(f"There is no case study “{draft_id}”. The dashboard's Library lists them.")


def draft_for(store: Store, run: str | None, baseline: str | None = None) -> Draft:
    """Finds the stored draft about these runs, or else makes a new one."""
    found = (draft for draft in drafts(store) if (draft.run, draft.baseline) == (run, baseline))
    return next(found, Draft(run=run, baseline=baseline))


def draft_named(store: Store, any_id: str, baseline: str | None) -> Draft | None:
    """Finds the draft that a run's or a case study's id stands for. Returns `None` for a study's id."""
    is_draft, is_study = any_id.startswith("case-"), bool(Studies(store).rows(any_id))
    if baseline and (is_draft or is_study):
        raise InputError("--baseline goes with a run's id. Leave it out.")
    if is_study:
        return None
    return draft_with_id(store, any_id) if is_draft else draft_for(store, any_id, baseline)


class Passages:
    """Chooses between the author's text and the log's for each passage of a case study."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.offered: list[Prose] = []

    def __call__(self, key: str, label: str, from_log: Line = (), hint: str = "") -> list[Block]:
        """Gives the passage with that key, even if it is empty, and a warning if it may be out of date."""
        passage = Prose(key, label, escaped(plain(from_log)), hint, from_log=from_log)
        self.offered.append(passage)
        if text := self._draft.texts.get(key):
            passage = Prose(key, label, text.markdown, hint, text.byline, text.is_the_authors)
        warning = self._draft.outdated(key)
        return [passage, Statement([warning], "warning")] if warning else [passage]

    def is_rewritten(self, key: str) -> bool:
        return key in self._draft.texts

    def left_over(self) -> list[Block]:
        """Gives the stored texts that nothing has asked for, since the place that they were written for is gone."""
        asked = {each.key for each in self.offered}
        keys = [key for key, text in self._draft.texts.items() if key not in asked and text.markdown.strip()]
        return [block for number, key in enumerate(keys, 1) for block in self(key, f"Earlier passage {number}")]
