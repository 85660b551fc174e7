"""The options of the commands that take part in a run. Each imports what it needs only when called."""

from pathlib import Path
from typing import Annotated

import typer

RunId = Annotated[str, typer.Argument(metavar="ID", help="A run's id, from massgen runs.")]
_Agent = Annotated[str, typer.Option("--agent", metavar="AGENT", help="The agent's id or name.")]
_Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def pause(run_id: RunId) -> int:
    """Pause a run when the step under way ends. massgen resume goes on with it."""
    from massgen_core.cli import taking_part

    return taking_part.pause(run_id)


def tell(
    run_id: RunId,
    text: Annotated[str, typer.Argument(help="A fact or an objection.")],
    to: Annotated[str | None, typer.Option(metavar="AGENT", help="Tell only this agent.")] = None,
    attach: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="A file. Can be repeated.")] = None,
    json: _Json = False,
) -> int:
    """Give the team a note. They write again and vote anew; if they had decided, it starts a what-if."""
    from massgen_core.cli import taking_part

    return taking_part.tell(run_id, text, to, attach or [], json)


def interview(
    run_id: RunId, text: Annotated[str, typer.Argument(help="The question.")], agent: _Agent, json: _Json = False
) -> int:
    """Ask one agent a question, during its run or after it. No other agent hears."""
    from massgen_core.cli import taking_part

    return taking_part.interview(run_id, agent, text, json)


def probe(
    run_id: RunId,
    agent: _Agent,
    repeats: Annotated[int | None, typer.Option(metavar="N", help="How often each way is tried. Default: 8.")] = None,
    json: _Json = False,
) -> int:
    """Test what made an agent change position, by asking for that revision again with things left out."""
    from massgen_core.analysis.probes import DEFAULT_REPEATS
    from massgen_core.cli import taking_part

    return taking_part.probe(run_id, agent, DEFAULT_REPEATS if repeats is None else repeats, json)


def turn(
    run_id: RunId,
    text: Annotated[
        str | None, typer.Argument(help="Your answer. An empty one keeps the answer that you have.")
    ] = None,
    position: Annotated[str, typer.Option(help="Your conclusion, in a few words.")] = "",
    reason: Annotated[str, typer.Option(help="Why you vote so, or why you changed or held.")] = "",
    vote: Annotated[str | None, typer.Option(metavar="LETTERS", help="Your choice or, best first, ranking.")] = None,
    revise: Annotated[bool, typer.Option("--revise", help="With a vote: ask to revise your answer.")] = False,
    skip: Annotated[bool, typer.Option("--skip", help="Let the team go on without you.")] = False,
    agent: Annotated[str | None, typer.Option(metavar="AGENT", help="Whose turn, if there are several.")] = None,
    json: _Json = False,
) -> int:
    """Take your turn as the person in a team. With only the id, it shows what you are asked."""
    from massgen_core.api.taking_part import labels_in
    from massgen_core.cli import taking_part
    from massgen_core.protocol.seat import Reply

    reply = Reply(text or "", position, reason, labels_in(vote or ""), revise, skip)
    return taking_part.turn(run_id, reply if skip or (text, vote) != (None, None) else None, agent, json)
