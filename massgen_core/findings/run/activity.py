"""What each agent is doing at this moment, for its card in the page and its line in the terminal."""

from dataclasses import dataclass

from massgen_core import events as ev
from massgen_core.analysis.activity import models_in_progress
from massgen_core.analysis.captions import has_chair
from massgen_core.analysis.votes import current_vote
from massgen_core.config.local_models import KNOWN
from massgen_core.findings.run.tools import doing
from massgen_core.findings.run.vote import earned
from massgen_core.protocol.interface import type_of
from massgen_core.protocol.state import RunState, Step
from massgen_core.protocol.turns import is_asked_afterwards
from massgen_core.text.formats import basename, listed

_DROPPED = {"timeout": "Timed out", "skipped": "Left out"}


@dataclass(frozen=True)
class Activity:
    label: str
    busy: bool = False
    retrying: str = ""
    """Why a call is being tried again."""


def activity(state: RunState, agent: str) -> Activity:
    if agent in state.removed:
        return Activity("Removed")
    if agent in state.dropped:
        return Activity(_DROPPED.get(state.dropped[agent].kind, "Dropped out"))
    if not state.steps:
        return Activity("Waiting" if state.status == "running" else "Did not start")
    step = state.steps[-1]
    if state.status == "running" and agent in step.waiting_for and not state.final:
        return _busy(state, step, agent)
    return Activity(_result(state, agent))


def progress_text(progress: ev.ModelProgressed) -> str:
    """Says what is happening to a local model that is not ready yet."""
    model = _name(progress.model)
    if progress.stage == "downloading":
        if not progress.total:
            return f"Downloading {model}, once"
        return f"Downloading {model}, once: {progress.done / 1e9:.2f} of {progress.total / 1e9:.2f} GB"
    if progress.stage == "converting":
        return f"Converting {model} for this computer, once"
    return f"Loading {model}"


@dataclass(frozen=True)
class Preparation:
    """How far a run's local models are, all together."""

    text: str
    share: float | None
    """The share that is done of the bytes to download and to convert, or `None` while there is nothing to count."""


def preparation(state: RunState) -> Preparation | None:
    waited_for = models_in_progress(state)
    if not waited_for:
        return None
    if unsized := [model for model in waited_for if model.stage == "downloading" and not model.download_bytes]:
        return Preparation(f"Looking for {_named(unsized)}", None)
    if all(model.stage == "loading" for model in waited_for):
        return Preparation(f"Loading {_named(waited_for)}", None)
    models = [model for model in state.models.values() if model.stage != "failed"]
    downloaded, to_download = sum(map(_downloaded_bytes, models)), sum(model.download_bytes for model in models)
    converted, to_convert = sum(map(_converted_bytes, models)), sum(model.convert_bytes for model in models)
    if any(model.stage == "downloading" for model in waited_for):
        names = _named([model for model in models if model.download_bytes])
        text = f"Downloading {names}, once: {downloaded / 1e9:.2f} of {to_download / 1e9:.2f} GB"
        if to_convert:
            text += ", then converting"
    else:
        names = _named([model for model in waited_for if model.stage == "converting"])
        text = f"Converting {names} for this computer, once"
    if not to_download + to_convert:
        return Preparation(text, None)
    return Preparation(text, (downloaded + converted) / (to_download + to_convert))


def _named(models: list[ev.ModelProgressed]) -> str:
    return listed(sorted(_name(progress.model) for progress in models))


def _name(model: str) -> str:
    return KNOWN[model].name if model in KNOWN else basename(model)


def _downloaded_bytes(progress: ev.ModelProgressed) -> int:
    return progress.done if progress.stage == "downloading" else progress.download_bytes


def _converted_bytes(progress: ev.ModelProgressed) -> float:
    if progress.stage == "downloading":
        return 0
    if progress.stage == "converting":
        return progress.convert_bytes * progress.done / max(progress.total, 1)
    return progress.convert_bytes


def _busy(state: RunState, step: Step, agent: str) -> Activity:
    if state.is_veiled or state.team.agent(agent).is_person:
        return Activity(type_of(step).doing, True)
    for use in step.tool_uses:
        if use.agent == agent and use.is_open:
            return Activity(doing(use.request), True)
    calls = [call for call in step.calls.values() if call.agent == agent and not call.settled]
    retried = next((call.failures[-1] for call in calls if call.failures), None)
    why = retried.failure.message if retried else ""
    if retried and all(call.ended_at for call in calls):
        return Activity(f"Retrying in {retried.retry_in_s or 0:.0f} s", True, why)
    writing = step.writing.get(agent)
    if writing and writing.reply and not writing.reply.paused:
        return Activity("Summing up" if is_asked_afterwards(state, agent) else type_of(step).doing, True, why)
    if not calls and not step.is_vote and not state.start.imported_from:
        return Activity("Waiting its turn", True)
    if any(call.thinking and not call.text for call in calls):
        return Activity("Thinking", True, why)
    return Activity(type_of(step).doing, True, why)


def _result(state: RunState, agent: str) -> str:
    step, vote = state.steps[-1], current_vote(state)
    if agent not in state.standing:
        return "Waiting" if state.status == "running" else "Unfinished"
    if state.winner is None:
        if not step.is_vote:
            return "Answered"
        if isinstance(step.outcomes.get(agent), ev.VoteCast):
            return "Ranked" if step.is_ranking else "Voted"
        return "Waiting" if state.status == "running" else "Answered"
    if vote and not any(agent in order for order in vote.shown.values()):
        return "Not in the run-off"
    if agent in state.winner.agreed:
        return "★ In the majority" if agent == state.winner.agent else "In the majority"
    parts = []
    if agent == state.winner.agent and len(state.names) > 1:
        parts.append(f"★ {_winners_title(state.winner)}")
    if agent == state.presenter and has_chair(state):
        parts.append("Chair")
    if vote and (vote.votes or not vote.is_ranking):
        parts.append(earned(vote, agent))
    return " · ".join(parts) or "Answered"


def _winners_title(winner: ev.WinnerDecided) -> str:
    if winner.decided_by == "fallback":
        return "Fallback"
    if winner.drawn_among:
        return "Won the draw"
    return "First" if winner.decided_by == "ranking" else "Winner"
