"""Masks keys and this computer's folders in whatever is to be published, the texts of people and models included.

A mask is as long as what it covers, because an analyst's notes point into the texts by position.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from massgen_core.config.keys import KeyRemover

_MASK = "•"
_Model = TypeVar("_Model", bound=BaseModel)


class Masker:
    def __init__(self, folders: Iterable[Path]) -> None:
        """Masks each of `folders` and the user's own. What follows one in a path stays."""
        roots = {str(folder) for folder in (*folders, Path.home()) if folder.name and folder.is_absolute()}
        either = "|".join(map(re.escape, sorted(roots, key=len, reverse=True))) or "(?!)"
        self._folder, self._keys = re.compile(rf"(?<![\w.])(?:{either})(?![\w-])"), KeyRemover()

    def text(self, text: str) -> str:
        return self._folder.sub(lambda found: _mask(found[0]), self._keys.text(text, _mask))

    def value(self, value: Any) -> Any:
        """Masks every text in some JSON."""
        if isinstance(value, dict):
            return {key: self.value(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self.value, value))
        return self.text(value) if isinstance(value, str) else value

    def model(self, model: _Model) -> _Model:
        fields = model.model_dump(mode="json")
        masked = self.value(fields)
        return model if masked == fields else type(model).model_validate(masked)


def _mask(secret: str) -> str:
    return _MASK * len(secret)
