"""The teams that the endpoint offers, by their names as models."""

from collections.abc import Sequence

from massgen_core.config.loading import Config, ConfigSource, load_config, unattended
from massgen_core.config.saved import TEAMS
from massgen_core.errors import InputError
from massgen_core.serve.refusals import RefusalError
from massgen_core.text.formats import clipped


def _loaded(source: ConfigSource) -> Config:
    return unattended(load_config(source), "The endpoint")


class Teams:
    def __init__(self, sources: Sequence[str]) -> None:
        """Loads the given teams, or the local one if none is given or saved. Saved ones are found for each request."""
        configs = [_loaded(source) for source in sources] or ([] if TEAMS.files() else [load_config()])
        self.given: dict[str, Config] = {}
        for config in configs:
            is_saved = config.path is None or config.path.parent == TEAMS.folder
            name = config.path.stem if config.path and not is_saved else config.team.name
            if self.given.setdefault(name, config).path != config.path:
                raise InputError(f"Two teams would be called “{name}”. Rename one of their files.")

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.given, *TEAMS.files()]))

    def named(self, name: str) -> Config:
        """Returns the team of that name. A client's word is never taken for a path."""
        if name in self.given:
            return self.given[name]
        if path := TEAMS.find(name):
            return _loaded(path)
        for known, config in self.given.items():
            if known.casefold() == name.casefold():
                return config
        offered = ", ".join(self.names())
        raise RefusalError(404, "model_not_found", f"There is no team “{clipped(name, 80)}”. These are: {offered}.")
