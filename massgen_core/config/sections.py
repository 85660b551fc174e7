"""What every part of a config has in common."""

from pydantic import ConfigDict

from massgen_core.validation import FailsFast


class Section(FailsFast):
    """A part of a config. Unknown keys are the loader's to report."""

    model_config = ConfigDict(
        frozen=True,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
    )
