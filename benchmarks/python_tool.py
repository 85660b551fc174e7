"""Whether Python helps the default team's models with arithmetic.

python -m benchmarks.python_tool [QUESTIONS]

Each model answers the same seeded sums alone, with and without `tools: [python]`. These are ordinary studies, so the
same command continues them, and the dashboard shows them.
"""

import asyncio
import random
import sys

from massgen_core.config.loading import load_config
from massgen_core.findings.overview import findings_of
from massgen_core.findings.record import study_record
from massgen_core.models.local.files import SLOTS
from massgen_core.questions.sets import Question
from massgen_core.runtime.host import Runtime
from massgen_core.studies.driver import start_study
from massgen_core.studies.mixes import Mix, model_choices
from massgen_core.studies.orders import prepare_study
from massgen_core.studies.plan import make_plan


def sums(how_many: int) -> list[Question]:
    chance, questions = random.Random(1), []
    for _ in range(how_many):
        crates, each, broken = chance.randint(113, 987), chance.randint(113, 987), chance.randint(1013, 9876)
        text = f"A depot has {crates} crates of {each} jars each. {broken} jars are broken. How many jars are whole?"
        questions.append(Question(text=text, key=str(crates * each - broken)))
    return questions


def with_python(mix: Mix) -> Mix:
    agents = (mix.team.agents[0].with_backend(tools=("python",)),)
    return Mix(name=f"{mix.name}, with Python", team=mix.team.model_copy(update={"agents": agents}))


async def measure(alone: Mix, how_many: int) -> None:
    plan = make_plan([alone, with_python(alone)], sums(how_many), "seeded sums")
    async with Runtime() as runtime:
        store = await runtime.store()
        await (await start_study(runtime, prepare_study(store, plan, at_once=SLOTS))).finish()
        record = study_record(findings_of(store, plan.id))
        for mix in record.mixes:
            cells = [cell for cell in record.cells if cell.mix == mix.name]
            used = [cell for cell in cells if store.state(cell.run_id).tool_uses]
            marks = f"{mix.correct} of {mix.runs} right, {mix.unclear} unclear"
            right = sum(bool(cell.correct) for cell in used)
            print(f"{mix.name}: {marks}; it called Python on {len(used)}, and got {right} of those right")
        print(record.verdict, flush=True)


if __name__ == "__main__":
    for model in model_choices([Mix.of(load_config())]).values():
        asyncio.run(measure(model, int(sys.argv[1]) if len(sys.argv) > 1 else 12))
