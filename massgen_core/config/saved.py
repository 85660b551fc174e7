"""The teams and servers that a person has saved by name. Each is one YAML file with that name."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from pydantic import BaseModel, Field, model_validator

from massgen_core.config import yaml_files
from massgen_core.config.schema import Agent, Backend, Team
from massgen_core.config.sections import Section
from massgen_core.errors import ConfigError, InputError
from massgen_core.system.paths import data_home

MAX_NAME_CHARS = 60

_UNFIT_FOR_A_FILE = re.compile(r'[%/\\:*?"<>|]|^\.|^(?=(?:con|prn|aux|nul|com\d|lpt\d)\b).', re.IGNORECASE)


class NameTakenError(InputError):
    """Something else is saved under that name."""


@dataclass(frozen=True)
class SavedFolder:
    """The folder of saved teams or servers. Names that differ only in case or spacing count as the same."""

    noun: str

    @property
    def folder(self) -> Path:
        return data_home() / f"{self.noun}s"

    def files(self) -> dict[str, Path]:
        """The saved files by name, in alphabetical order."""
        try:
            paths = [path for path in self.folder.iterdir() if path.suffix == ".yaml" and path.name[0] != "."]
        except OSError:
            return {}
        found = {self.name_of(path): path for path in paths}
        return {name: found[name] for name in sorted(found, key=_folded)}

    def name_of(self, path: Path) -> str:
        return unicodedata.normalize("NFC", unquote(path.stem))

    def find(self, name: str) -> Path | None:
        files = self.files()
        alike = (path for known, path in files.items() if _folded(known) == _folded(name))
        return files.get(name) or next(alike, None)

    def put(self, name: str, record: BaseModel, replace: bool = False) -> Path:
        path = self._path_for(name)
        with yaml_files.changing():
            if existing := self.find(name):
                if not replace:
                    raise self._taken(existing)
                existing.replace(path)  # the name may be spelled otherwise now
            yaml_files.write(path, record)
        return path

    def rename(self, name: str, new_name: str) -> Path:
        path = self._path_for(new_name)
        with yaml_files.changing():
            old, existing = self.find(name), self.find(new_name)
            if old is None:
                raise InputError(f"No {self.noun} is saved as “{name}” any more.")
            if existing and existing != old:
                raise self._taken(existing)
            old.replace(path)
        return path

    def delete(self, name: str) -> None:
        with yaml_files.changing():
            if path := self.find(name):
                path.unlink()

    def _path_for(self, name: str) -> Path:
        stem = _UNFIT_FOR_A_FILE.sub(lambda unfit: f"%{ord(unfit[0]):02X}", checked_name(name))
        return self.folder / f"{stem}.yaml"

    def _taken(self, existing: Path) -> NameTakenError:
        return NameTakenError(f"A {self.noun} is already saved as “{self.name_of(existing)}”.")


TEAMS = SavedFolder("team")
SERVERS = SavedFolder("server")


def checked_name(typed: str) -> str:
    """The name as it is saved, or an error that says what is wrong with it."""
    name = unicodedata.normalize("NFC", " ".join(typed.split()))
    if not name:
        raise InputError("The name is empty. Type one.")
    if len(name) > MAX_NAME_CHARS:
        raise InputError(f"The name has {len(name)} characters; the limit is {MAX_NAME_CHARS}. Shorten it.")
    if name.startswith("@"):
        raise InputError("A name cannot begin with @, which marks the packaged teams. Choose another.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise InputError("The name holds a control character. Type it again.")
    return name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(name.split()).casefold())


class Server(Section):
    """A server of the user's own, with the models that it had when it was last asked."""

    type: str
    base_url: str
    api_key_env: str | None = None
    models: tuple[str, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _can_be_called(self) -> Self:
        self.backends()
        return self

    def backends(self) -> list[Backend]:
        where = self.model_dump(exclude={"models"})
        return [Backend(model=model, **where) for model in self.models]


def saved_servers() -> tuple[dict[str, Server], dict[str, str]]:
    """The saved servers, and what is wrong with each file that cannot be used. Both are by name."""
    servers, faults = {}, {}
    for name, path in SERVERS.files().items():
        try:
            servers[name] = yaml_files.read(path, Server)
        except ConfigError as error:
            faults[name] = str(error)
    return servers, faults


def server_models() -> dict[str, Team]:
    """Each model on a saved server as a team of one, by the name SERVER/MODEL."""
    teams = {}
    servers, _ = saved_servers()
    for server_name, server in servers.items():
        for backend in server.backends():
            name = f"{server_name}/{backend.model}"
            teams[name] = Team(name=name, agents=(Agent(id="agent1", name=backend.model[:200], backend=backend),))
    return teams


def server_model(name: str) -> Team | None:
    teams = server_models()
    alike = (team for known, team in teams.items() if _folded(known) == _folded(name))
    return teams.get(name) or next(alike, None)
