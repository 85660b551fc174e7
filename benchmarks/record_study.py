"""Runs the study in `support/`, and writes it as the recorded one: `python -m benchmarks.record_study FOLDER`.

Local models write the replies. The judge is a capable model that answers by hand-over: each prompt is written to FOLDER
as NAME.prompt.txt, and its reply is taken from NAME.reply.txt. Run it again until nothing waits.
"""

import asyncio
import sys
from pathlib import Path

from benchmarks.hand_over import HandOver
from massgen_core.analysis.notes import MODEL_LABELLED
from massgen_core.config.loading import load_config
from massgen_core.questions.sets import read_questions
from massgen_core.runtime.attachments import as_documents, read_file
from massgen_core.runtime.host import Runtime
from massgen_core.store.runs import Store
from massgen_core.studies import exam
from massgen_core.studies.driver import start_study
from massgen_core.studies.judge import scoring_prompt
from massgen_core.studies.mixes import Mix, model_label
from massgen_core.studies.orders import prepare_study
from massgen_core.studies.plan import Plan, make_plan
from massgen_core.studies.recording import FILE, as_recording
from massgen_core.studies.search import singles_of
from tests.support.loopback import Loopback

FOLDER = Path(__file__).with_name("support")
MUSTS = ("It keeps to the policy",)
CRITERIA = ("It tells the customer what to do or expect", "It is polite, brief and ready to send")


def plan_with(judge: Mix) -> Plan:
    """Plans each model alone, and the three smaller ones as a team."""
    models = load_config(FOLDER / "models.yaml")
    three = models.team.model_copy(update={"agents": models.team.agents[:3]})
    return make_plan(
        [*singles_of(models), Mix(name="Team of three", team=three)],
        read_questions(FOLDER / "tickets.csv").questions,
        "tickets.csv",
        name="Support replies",
        judge=judge,
        musts=MUSTS,
        rubric=CRITERIA,
        instruction=(FOLDER / "instruction.txt").read_text(encoding="utf-8"),
        documents=as_documents([read_file(FOLDER / "policy.md")]),
    )


async def carry_out(store: Store, plan: Plan) -> None:
    async with Runtime(store) as runtime:
        await (await start_study(runtime, prepare_study(store, plan, retry_failed=True))).finish()


def main(hand_over: HandOver) -> None:
    with Loopback(hand_over) as server, Store() as store:
        server.in_exam[MODEL_LABELLED] = hand_over
        judge = Mix.of(load_config(server.team(MODEL_LABELLED)))
        for paper in exam.PAPERS:  # all at once, where the study would stop at the first that waits
            hand_over.reply_to(scoring_prompt(judge, exam.TASK, paper.reply, exam.RUBRIC))
        plan = plan_with(judge)
        asyncio.run(carry_out(store, plan))
        if hand_over.waiting:
            raise SystemExit(f"{len(hand_over.waiting)} prompts wait for a reply.")
        recording = as_recording(store, plan.id).replace(
            model_label(judge.team.agents[0]), f"a capable model ({MODEL_LABELLED})"
        )
        FILE.write_text(recording.replace(server.url, "http://judge.invalid/v1"), encoding="utf-8")


if __name__ == "__main__":
    main(HandOver(Path(sys.argv[1])))
