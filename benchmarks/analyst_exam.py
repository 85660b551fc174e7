"""Has models sit the analyst's exam afresh, whatever is known of them. No result is stored.

python -m benchmarks.analyst_exam MODEL ...

A MODEL is a team's config file, whose first model sits it, or the name of a local model.
"""

import asyncio
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from massgen_core.analysis.notes import Notes
from massgen_core.analyst.note_taker import GivenUpError, NoteTaker, Terms
from massgen_core.analyst.orders import own_analyst
from massgen_core.config.loading import load_config
from massgen_core.config.schema import Agent, Backend, Timeouts
from massgen_core.runtime.host import Runtime
from massgen_core.store.runs import Store

_LIMIT_S = 3600


async def sit(analyst: Agent, store: Store) -> tuple[bool, str]:
    """Says whether a model passed, and how it went."""

    async def nothing() -> None:
        pass

    timeouts = Timeouts(initial_round_timeout_seconds=_LIMIT_S, orchestrator_timeout_seconds=_LIMIT_S)
    async with Runtime(store) as runtime:
        taker, began = NoteTaker(runtime, Notes(analyst=""), nothing, nothing), time.monotonic()
        try:
            mistakes = await taker.mistakes_in_the_exam(Terms(analyst, {}, timeouts))
        except GivenUpError as error:
            return False, f"{analyst.backend.model} has no result in the exam. {error}"
    usage = taker.notes.usage
    took = (
        f"calls: {usage.calls}, tokens: {usage.input_tokens} + {usage.output_tokens}, {time.monotonic() - began:.0f} s"
    )
    result = f"{analyst.backend.model} {'failed' if mistakes else 'passed'} the exam ({took})."
    return not mistakes, "\n  ".join([result, *mistakes])


def main(models: list[str]) -> None:
    for model in models:
        is_a_team = model.endswith((".yaml", ".yml", ".json"))
        backend = load_config(model).team.agents[0].backend if is_a_team else Backend(type="local", model=model)
        with TemporaryDirectory() as folder, Store(Path(folder)) as store:
            print(asyncio.run(sit(own_analyst(backend), store))[1], flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
