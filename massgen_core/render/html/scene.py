"""Where a run stands, as far as that decides how its page is laid out."""

from massgen_core.analysis.captions import step_title, steps_ahead
from massgen_core.protocol.state import RunState
from massgen_core.render.html.banner import is_short

_FITS_A_COLUMN_CHARS = 1500


def scene(state: RunState) -> dict[str, str | bool]:
    """Gives the `data-` attributes by which the page's style sheet lays it out."""
    is_running = state.status == "running"
    is_blank = is_running and not state.answers
    is_unvoted = is_running and not state.winner and not any(step.outcomes for step in state.vote_steps)
    layout: dict[str, str | bool] = {"stage": _stage(state), "answer": _length(state), "unvoted": is_unvoted}
    return {**layout, "writing": is_running, "paused": bool(state.pause) and state.is_between_steps, "blank": is_blank}


def step_list(state: RunState) -> list[tuple[str, str]]:
    """Gives each step's title, and whether it is done, current or ahead."""
    titles = [step_title(step) for step in state.steps if not step.presents] or ["First answers"]
    ahead = steps_ahead(state)
    if state.winner:
        titles += ahead
    steps = [(title, "done") for title in titles[:-1]]
    steps.append((titles[-1], "current"))
    if state.status == "running" and not state.winner:
        steps += [(title, "ahead") for title in ahead]
    return steps


def _stage(state: RunState) -> str:
    if state.winner:
        return "final"
    if state.steps and state.steps[-1].is_vote:
        return "vote"
    return "write"


def _length(state: RunState) -> str:
    """Sizes the final answer: a "short" one stands in the banner, and a "long" one needs the page's whole width.

    Until it is written, it is taken to be as long as the winning answer.
    """
    if state.winner is None:
        return "unknown"
    answer = state.final or state.answer(state.winner.agent, state.winner.version)
    if is_short(answer.text):
        return "short"
    return "medium" if len(answer.text) <= _FITS_A_COLUMN_CHARS else "long"
