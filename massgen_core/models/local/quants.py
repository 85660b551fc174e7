"""Chooses one of the GGUF files in a repository or a folder."""

import re
from collections.abc import Iterable

from massgen_core.errors import LocalModelError

_QUANT = re.compile(
    r"(?<![a-z0-9])(?P<family>[it]?q|bf|fp?|mxfp)(?P<bits>\d\d?)(?P<variant>(?:_[a-z0-9]{1,3})*)(?![a-z0-9])"
)
# Bits for each weight, best for a laptop first. Below 3 a model is much worse. `None` is a name that does not say.
_BITS = (4, 5, 6, 8, 3, None, 16, 2, 1, 32)
_VARIANTS = ("_k_m", "_k_xl", "_k_l", "_k_s", "_k", "_0")
# An image projector, or one part of several.
_NOT_A_WHOLE_MODEL = re.compile(r"mmproj|-\d{5}-of-\d{5}", re.I)
_REPACKED = ("_0_4_4", "_0_4_8", "_0_8_8")  # llama.cpp no longer loads these


def choose_gguf(names: Iterable[str], wanted: str) -> str:
    """The file whose name holds `wanted`, or else a size that suits a laptop."""
    whole = sorted(name for name in names if _is_a_model(name))
    as_a_word = re.compile(rf"(?<![a-z0-9]){re.escape(wanted)}(?!\w)", re.I)
    holding = [name for name in whole if wanted.lower() in name.lower()]
    exact = [name for name in holding if wanted and as_a_word.search(name)]
    if holding:
        return min(exact or holding, key=_drawbacks)
    on_offer = ", ".join(whole) or "none"
    raise LocalModelError(f"There is no one-file GGUF named like “{wanted or '*.gguf'}”. On offer: {on_offer}.")


def _quant(name: str) -> re.Match[str] | None:
    found = [quant for quant in _QUANT.finditer(name.lower()) if int(quant["bits"]) in _BITS]
    return found[-1] if found else None


def _is_a_model(name: str) -> bool:
    """Whether a file is a whole model. One with "imatrix" in its name is only if the name has a quantisation too."""
    is_calibration_data = "imatrix" in name.lower() and _quant(name) is None
    return not is_calibration_data and not _NOT_A_WHOLE_MODEL.search(name)


def _drawbacks(name: str) -> tuple[bool, int, int]:
    """The sort key for a file: what makes it less suited to a laptop, with the most serious reason first."""
    quant = _quant(name)
    if quant is None:
        return False, _BITS.index(None), 0
    variant = quant["variant"]
    rank = _VARIANTS.index(variant) if variant in _VARIANTS else len(_VARIANTS)
    return variant in _REPACKED, _BITS.index(int(quant["bits"])), rank
