"""What a study will send first, for a person to check before it starts."""

from collections.abc import Iterable
from dataclasses import dataclass

from massgen_core import events as ev
from massgen_core.config.keys import KeyRemover
from massgen_core.grading.marks import short_key
from massgen_core.protocol.prompts import compose
from massgen_core.protocol.reducer import apply
from massgen_core.protocol.rules import next_move
from massgen_core.runtime.launch import new_run
from massgen_core.studies.plan import Plan

BEGUN_WITHOUT_THE_LINE = "This study was begun without asking for an ANSWER line, and goes on as it was."


@dataclass(frozen=True)
class FirstPrompt:
    reader: str
    """The agent that gets it, and its team."""
    messages: tuple[ev.Message, ...]
    key: str

    @property
    def heading(self) -> str:
        return f"The first prompt, exactly as it will be sent to {self.reader}"


def first_prompt(plan: Plan, typed_keys: Iterable[str] = ()) -> FirstPrompt:
    """Has the rules compose the first prompt, as they will in the first run, and removes API keys from it."""
    mix, question = plan.instructed[0], plan.questions[0]
    start = new_run(
        question.text, mix.team, {}, seed=0, study="preview", answer_form=plan.form_for(0), attachments=plan.documents
    ).start
    state = apply(None, ev.Entry(0, start))
    while not isinstance(move := next_move(state), list):
        state = apply(state, ev.Entry(0, move))
    backends = [agent.backend for each in plan.teams for agent in each.team.agents]
    remover = KeyRemover([*typed_keys, *(each.api_key.get_secret_value() for each in backends if each.api_key)])
    messages = [
        each.model_copy(update={"content": remover.text(each.content)}) for each in compose(state, move[0]).messages
    ]
    reader = state.names[move[0].agent]
    if len(state.names) > 1:
        reader += f", of {mix.name}"
    return FirstPrompt(reader, tuple(messages), remover.text(short_key(question.key)))
