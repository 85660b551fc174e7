"""Reads a stored team as it was written. Today's rules are for new runs, and never make an old one unreadable."""

from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, TypeAdapter, ValidationError, ValidatorFunctionWrapHandler, WrapValidator, create_model

from massgen_core.config.schema import Team
from massgen_core.config.sections import Section
from massgen_core.errors import ConfigError


def _as_written(data: Any, by_todays_rules: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(data, Team):
        return data
    try:
        return by_todays_rules(data)
    except ValidationError:
        return _without_checks(TypeAdapter(_shape_of(Team)).validate_python(data))


StoredTeam = Annotated[Team, WrapValidator(_as_written)]


def check_for_a_new_run(team: Team) -> None:
    """Raises `ConfigError` unless a stored team meets today's rules, as it must in order to run again."""
    try:
        Team.model_validate(team.model_dump())
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(part for part in problem["loc"] if isinstance(part, str)) or "its team"
        why = problem["msg"].removeprefix("Value error, ").rstrip(".?")
        raise ConfigError(
            f"This team was made by an earlier release, and cannot run in this one ({where}: {why}). "
            "Its stored runs still open. Start a new run with a team of today's."
        ) from None


_SECTION_OF: dict[type[BaseModel], type[Section]] = {}


@cache
def _shape_of(kind: Any) -> Any:
    """The same type without its limits, choices and validators."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _shape_of(arguments[0])
    if origin is Literal:
        return str
    if origin in (Union, UnionType):
        return Union[*map(_shape_of, arguments)]
    if origin is tuple:
        return tuple[*map(_shape_of, arguments)]  # type: ignore[misc]
    if isinstance(kind, type) and issubclass(kind, Section):
        originals: dict[str, Any] = kind.model_fields
        fields: dict[str, Any] = {name: (_shape_of(each.annotation), each.default) for name, each in originals.items()}
        shape = create_model(f"Stored{kind.__name__}", __base__=Section, **fields)
        _SECTION_OF[shape] = kind
        return shape
    return kind


def _without_checks(value: Any) -> Any:
    """Turns instances of the `_shape_of` types into the real sections, without running their validators."""
    if isinstance(value, tuple):
        return tuple(map(_without_checks, value))
    if type(value) in _SECTION_OF:
        return _SECTION_OF[type(value)].model_construct(**{name: _without_checks(each) for name, each in value})
    return value
