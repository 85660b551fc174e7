"""Works out each finished step's share of an analysis once, so that a long run is no slower to follow than a short.

Later states share a finished step's object, while the step under way is a new object after every event. So what is
kept on a step is never stale, and goes when the run does.
"""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from massgen_core.protocol.state import RunState, Step

More = ParamSpec("More")
Made = TypeVar("Made")


def per_step(
    make: Callable[Concatenate[RunState, Step, More], Made],
) -> Callable[Concatenate[RunState, Step, More], Made]:
    """`make` may use the step, earlier steps, the agents' names and its positional arguments, which must be hashable.

    Keyword arguments are for what follows from those. The result is shared, so it must not be changed.
    """

    @wraps(make)
    def remembered(state: RunState, step: Step, /, *args: More.args, **derived: More.kwargs) -> Made:
        key = (make, state.cast, args)
        made: Made | None = step.derived.get(key)
        if made is None:
            made = step.derived[key] = make(state, step, *args, **derived)
        return made

    return remembered
