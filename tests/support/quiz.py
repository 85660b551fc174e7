"""Questions with keys, and scripted models that know some of the answers."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from massgen_core.config.loading import load_config
from massgen_core.findings.overview import findings_of
from massgen_core.questions.sets import Question
from massgen_core.runtime.attachments import as_documents, read_file
from massgen_core.runtime.resources import SharedResources
from massgen_core.store.runs import Store
from massgen_core.studies.driver import Driver
from massgen_core.studies.mixes import Mix
from massgen_core.studies.orders import prepare_study
from massgen_core.studies.plan import make_plan
from massgen_core.studies.search import plan_search

VAGUE = "That is hard to say without knowing more."


def sums(count, keyed=True):
    return [Question(text=f"What is {n} + 100?", key=str(n + 100) * keyed) for n in range(1, count + 1)]


def sums_file(count, path="sums.csv"):
    Path(path).write_text("question,answer\n" + "".join(f"{q.text},{q.key}\n" for q in sums(count)))
    return Path(path).absolute()


def number_of(seen):
    return int(re.search(r"What is (\d+) \+ 100", seen.prompt)[1])


def pupils(seen):
    """A model named "good…" is always right, "odd…" is right on odd questions, and others never are.

    One named "vague" gives no answer. Voters back a right answer if there is one, and the presenter repeats the winner.
    """
    right = number_of(seen) + 100
    if seen.purpose == "ballot":
        return seen.ballot(min(seen.answers.values(), key=lambda text: (f"is {right}." not in text, text)))
    if seen.purpose == "present":
        return list(seen.answers.values())[-1]
    if seen.model == "vague":
        return VAGUE
    knows = seen.model.startswith("good") or (seen.model.startswith("odd") and right % 2)
    return f"I am {seen.model}. The answer is {right if knows else 0}."


def takers(seen):
    """As `pupils`, with more: "third0" is wrong where the number divides by 3, "third1" one later, and so on.

    They also rank and debate, and a judge gives 5 or 1 for being right and 3 for anything else.
    """
    if seen.purpose == "grouping":
        return seen.groups({"Gets the sum wrong": "It is off", "Is only fair": "Fair"})
    right = number_of(seen) + 100
    if "CRITERION 1" in seen.prompt:
        verdict = "The sum holds.\nSCORE: 5" if f"is {right}." in seen.prompt else "It is off.\nSCORE: 1"
        return f"CRITERION 1\nREASON: {verdict}\n\nCRITERION 2\nREASON: Fair.\nSCORE: 3"
    if seen.purpose == "ranking":
        return seen.ranking(lambda text: f"is {right}." not in text)
    if seen.model.startswith("third") and seen.purpose in ("answer", "revise"):
        return f"I am {seen.model}. The answer is {0 if right % 3 == int(seen.model[-1]) else right}."
    return pupils(seen)


def priced(team, *usd_per_million):
    """Its first agents, at those prices."""
    for agent, usd in zip(team["agents"], usd_per_million, strict=False):
        agent["backend"]["price"] = {"input_per_million_usd": usd, "output_per_million_usd": usd}
    return team


def documents(*paths):
    return as_documents(list(map(read_file, paths)))


def mix(team, name):
    return Mix.of(load_config(team), name)


def studied(mixes, questions, *, watcher=None, retry_failed=False, at_once=None, search=False, **options):
    """Runs or continues a study in this process, and returns its findings."""
    plan = (
        plan_search(mixes, None, questions, "a test", **options)
        if search
        else make_plan(mixes, questions, "a test", **options)
    )
    return carried_out(plan, watcher, retry_failed, at_once)


def carried_out(plan, watcher=None, retry_failed=False, at_once=None):
    with Store() as store:
        order = prepare_study(store, plan, retry_failed=retry_failed, at_once=at_once)
        asyncio.run(Driver(store, order, SharedResources(), watcher).finish())
        return findings_of(store, plan.id)


def in_a_thread(work, *arguments):
    """For a test in a browser, where Playwright has this thread's event loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work, *arguments).result()


def studied_beside_a_browser(mixes, questions):
    return in_a_thread(studied, mixes, questions)
