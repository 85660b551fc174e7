"""What has been entered in the form for a study. It is kept in the data folder, so that it survives a reload."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from dashboard import services
from dashboard.session import per_tab, seeded
from dashboard.views.common import tab_keys
from massgen_core.config.keys import KeyRemover, with_each_text
from massgen_core.events import Attachment
from massgen_core.questions.sets import Question
from massgen_core.studies.mixes import Mix
from massgen_core.studies.plan import DEFAULT_MARGIN_POINTS, Plan
from massgen_core.studies.rubric import DEFAULT_PASS_PERCENT
from massgen_core.system.atomic import replace_files
from massgen_core.teams.keys import team_to_store

SOURCES = STARTER_SET, A_FILE, SEVERAL_FILES, TYPED = "The starter set", "A file", "Several files", "Type them"


class Entries(BaseModel):
    """The form's fields. They are stored, so a new one needs a default."""

    teams: list[Mix] = []
    tries_teams: bool = False
    source: str = STARTER_SET
    typed_questions: str = ""
    instruction: str = ""
    musts: str = ""
    criteria: str = ""
    judge: str = ""
    """Its label, or empty to have it chosen."""
    name: str = ""
    limit: int | None = None
    repeats: int = 1
    budget_usd: float | None = None
    pass_percent: float = DEFAULT_PASS_PERCENT
    margin_points: float = DEFAULT_MARGIN_POINTS
    answer_line: bool = True


class Files(BaseModel):
    """What was read from uploads. It is kept apart, since it can be large and seldom changes."""

    source: str = ""
    questions: list[Question] = []
    documents: list[Attachment] = []


_Part = TypeVar("_Part", Entries, Files)


def _read(kind: type[_Part]) -> _Part:
    with suppress(OSError, ValidationError):
        return kind.model_validate_json((services.store().home / _file_of(kind)).read_bytes())
    return kind()


@dataclass
class Form:
    entries: Entries = field(default_factory=lambda: _read(Entries))
    files: Files = field(default_factory=lambda: _read(Files))
    is_new: bool = True
    """Whether its teams and documents have yet to be put into the parts of the page that hold them."""
    generation: int = 0
    saved: Mapping[Path, tuple[BaseModel, set[str]]] = field(default_factory=dict)
    """What each file was last written from, with the keys that were then known."""

    def key(self, name: str) -> str:
        """Returns the key of the widget for one of the entries, which starts with that entry's value."""
        return seeded(f"study-{name}-{self.generation}", getattr(self.entries, name))

    def fill(self, entries: Entries, files: Files) -> None:
        self.entries, self.files, self.is_new = entries, files, True
        self.generation += 1

    def save(self) -> None:
        """Writes whatever has changed, without any key. A folder that cannot be written to only loses that comfort."""
        agents = [agent for mix in self.entries.teams for agent in mix.team.agents]
        keys = {each.backend.api_key.get_secret_value() for each in agents if each.backend.api_key}
        keys.update(tab_keys.typed_keys().values())
        teams = [mix.model_copy(update={"team": team_to_store(mix.team)}) for mix in self.entries.teams]
        parts = (self.entries.model_copy(update={"teams": teams}), self.files.model_copy())
        now = {services.store().home / _file_of(type(part)): (part, keys) for part in parts}
        before, self.saved = self.saved, now
        for path, (part, _) in now.items() if now != before else ():
            if before.get(path) != now[path] or not path.exists():
                with suppress(OSError):
                    replace_files({path: with_each_text(part, KeyRemover(keys).text).model_dump_json().encode()}, 0o600)

    def forget(self) -> None:
        """Leaves a new tab an empty form, once a study has been started. This tab keeps it, for going back."""
        for path in self.saved:
            with suppress(OSError):
                path.unlink()


form = per_tab(Form)


def fill_from(plan: Plan, judge: str) -> None:
    """Fills the form with all that a stored study was given."""
    entries = Entries(
        teams=[plan.mixes[place] for place in plan.given],
        tries_teams=bool(plan.search),
        source=A_FILE,
        instruction=plan.instruction,
        musts="\n".join(plan.musts),
        criteria="\n".join(each for each in plan.rubric if each not in plan.musts),
        judge=judge,
        repeats=plan.repeats,
        budget_usd=plan.budget_usd,
        pass_percent=round(100 * plan.pass_mark, 6),
        margin_points=round(100 * plan.margin, 6),
        answer_line=plan.answer_line or not plan.keyed,
    )
    form().fill(entries, Files(source=plan.source, questions=list(plan.questions), documents=list(plan.documents)))


def _file_of(kind: type[BaseModel]) -> str:
    return f"study-form-{kind.__name__.lower()}.json"
