"""What a hosted analyst adds to the input tokens of a three-agent run, on long answers. No model is called.

python -m benchmarks.analyst_tokens FILE

FILE has `trials`, each with the `first` and the `revised` answers of four models, by model. Three of them are the team.
The final answer is a revision that the run has not used: the winner's, or else the fourth model's.
"""

import json
import sys
from pathlib import Path

from massgen_core.analysis.notes import Notes, texts_of
from massgen_core.analyst import large
from massgen_core.models.library import litellm
from massgen_core.protocol.state import RunState
from tests.support.table import Table

_TASK = "A question of about this length, since the file keeps none? " * 3
_KNOWN = Notes(analyst="", positions=("A position in words",) * 2, ideas=("An idea of about eight words in all",) * 9)


def played(first: list[str], revised: list[str], with_revision: bool) -> RunState:
    table = Table("abc", prompt=_TASK).say(a=first[0], b=first[1], c=first[2])
    final = revised[1]
    if with_revision:
        final = revised[3]
        table.vote(a="b", b="b", c="c", improve="abc")
        table.say(**{ask.agent: revised["abc".index(ask.agent)] for ask in table.due()})
    state: RunState = table.vote(a="b", b="b", c="b").say(b=final).state
    return state


def share_added(state: RunState) -> float:
    messages = [message for step in state.steps for call in step.calls.values() for message in call.messages]
    batches = large.batches(texts_of(state), large.MOST_CHARS_IN_A_CALL)
    prompts = [
        large.prompt_for(_TASK, batch, _KNOWN if number else Notes(analyst=""), with_positions=True)
        for number, batch in enumerate(batches)
    ]
    return _tokens(prompts) / _tokens([message.content for message in messages])


def _tokens(texts: list[str]) -> int:
    return sum(len(litellm.encoding.encode(text)) for text in texts)


def main(file: Path) -> None:
    for trial in json.loads(file.read_text(encoding="utf-8"))["trials"]:
        first, revised = list(trial["first"].values()), list(trial["revised"].values())
        without, with_one = (share_added(played(first, revised, revises)) for revises in (False, True))
        print(f"With no revision {without:.0%}; with one {with_one:.0%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
