"""What own lines and a hosted analyst add to the input tokens of a three-agent run. No model is called.

python -m benchmarks.analyst_tokens FILE

FILE has `trials`, each with the `first` and the `revised` answers of four models, by model. Three of them are the team.
The final answer is a revision that the run has not used: the winner's, or else the fourth model's.
The analyst's schema counts as input. The exam, which a model sits once, is given apart.
"""

import json
import sys
from pathlib import Path

from massgen_core.analysis.notes import Notes, texts_of
from massgen_core.analyst.exam import exam_prompt
from massgen_core.analyst.prompts import MOST_CHARS_IN_A_CALL, Prompt, batches, step_prompt
from massgen_core.analyst.replies import with_reply
from massgen_core.analyst.second_look import second_looks, with_doubts
from massgen_core.analyst.sources import MOST_GIVEN_CHARS, excerpts_for, sources_of
from massgen_core.models.library import litellm
from massgen_core.protocol.state import RunState
from tests.support.table import Table

_TASK = "A question of about this length, since the file keeps none? " * 3
_NEW_IDEAS = (9, 2, 1)
"""How many ideas the analyst is taken to find in each step."""


def played(first: list[str], revised: list[str], with_revision: bool, asks: bool = True) -> RunState:
    table = Table("abc", prompt=_TASK, asks=asks).say(a=first[0], b=first[1], c=first[2])
    final = revised[1]
    if with_revision:
        final = revised[3]
        table.vote(a="b", b="b", c="c", improve="abc")
        table.say(**{ask.agent: revised["abc".index(ask.agent)] for ask in table.due()})
    state: RunState = table.vote(a="b", b="b", c="b").say(b=final).state
    return state


def input_tokens(state: RunState) -> int:
    calls = [call for step in state.steps for call in step.calls.values()]
    return _tokens([message.content for call in calls for message in call.messages])


def analysts_share(state: RunState) -> float:
    notes, prompts, texts = Notes(analyst=""), [], texts_of(state)
    for batch, new_ideas in zip(batches(texts, MOST_CHARS_IN_A_CALL), _NEW_IDEAS, strict=False):
        prompts.append(step_prompt(batch, excerpts_for(batch, sources_of(state), MOST_GIVEN_CHARS), notes))
        notes = with_doubts(with_reply(notes, prompts[-1], _reply(prompts[-1], new_ideas)), notes)
    prompts += [look.prompt for look in second_looks(notes, texts, MOST_CHARS_IN_A_CALL)]
    return _tokens_in(prompts) / input_tokens(state)


def _reply(prompt: Prompt, new_ideas: int) -> str:
    """Takes the longest sentences for ideas, and the first words of each for its label."""
    sentences = {number: sentence for number, (_, sentence) in prompt.written.items()}
    longest = sorted(sentences, key=lambda number: -len(sentences[number].words))[:new_ideas]
    ideas = [{"label": " ".join(sentences[number].words[:9]), "for": [number]} for number in longest]
    return json.dumps({"positions": [{"label": "A position in words", "for": list(sentences)}], "ideas": ideas})


def _tokens_in(prompts: list[Prompt]) -> int:
    return _tokens([prompt.text + json.dumps(prompt.schema, separators=(",", ":")) for prompt in prompts])


def _tokens(texts: list[str]) -> int:
    return sum(len(litellm.encoding.encode(text)) for text in texts)


def main(file: Path) -> None:
    for trial in json.loads(file.read_text(encoding="utf-8"))["trials"]:
        first, revised = list(trial["first"].values()), list(trial["revised"].values())
        for revises in (False, True):
            state, unasked = (played(first, revised, revises, asks) for asks in (True, False))
            own_lines = input_tokens(state) / input_tokens(unasked) - 1
            added = f"own lines add {own_lines:.1%}, and an analyst {analysts_share(state):.0%}"
            print(f"With {'one' if revises else 'no'} revision, {added}.")
    print(f"The exam has {_tokens_in([exam_prompt()])} tokens.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
