"""Whether Python helps the default team's models with arithmetic.

python -m benchmarks.python_tool [QUESTIONS]

Each model answers the same seeded sums alone, with and without `tools: [python]`. It is an ordinary study, so the same
command continues it, and the dashboard shows it.
"""

import asyncio
import random
import sys

from massgen_core.config.loading import load_config
from massgen_core.findings.overview import findings_of
from massgen_core.findings.record import study_record
from massgen_core.questions.sets import Question
from massgen_core.runtime.host import Runtime
from massgen_core.studies.driver import start_study
from massgen_core.studies.orders import prepare_study
from massgen_core.studies.plan import Mix, make_plan, models_alone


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


async def main(how_many: int) -> None:
    alone = models_alone([Mix.of(load_config())]).values()
    plan = make_plan([mix for each in alone for mix in (each, with_python(each))], sums(how_many), "seeded sums")
    async with Runtime() as runtime:
        store = await runtime.store()
        await (await start_study(runtime, prepare_study(store, plan))).finish()
        record = study_record(findings_of(store, plan.id))
        for mix in record.mixes:
            runs = [store.state(cell.run_id) for cell in record.cells if cell.mix == mix.name]
            used = sum(bool(run.tool_uses) for run in runs)
            marks = f"{mix.correct} of {mix.runs} right, {mix.unclear} unclear"
            print(f"{mix.name}: {marks}; Python was used in {used}; {mix.mean_duration_s:.0f} s a question")


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 12))
