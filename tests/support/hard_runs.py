"""Runs that are hard to fit on a slide. Every text is scripted."""

import json
from itertools import cycle

from massgen_core import events as ev
from tests.support import bakery, market
from tests.support.table import FAULT, Table, crowded_table, split_table

ESSAY = "\n\n".join(
    f"## Part {part}: what the ledger shows\n\n"
    f"The **{part}th quarter** was quiet, with $x_{part}^2 + 1$ orders a day. Nobody expected that. "
    "A longer look at the books shows that the costs rose faster than the takings did, month after month.\n\n"
    "1. Count the stock.\n    - Begin in the cellar, where the oldest of it lies.\n        - Take a torch.\n"
    "2. Ring the suppliers before noon.\n\n"
    r"$$\sum_{i=1}^{n} \frac{a_i + b_i}{2} = \int_0^1 f(x)\,dx + a_1 + a_2 + a_3 + a_4 + a_5 + a_6 + a_7 + a_8$$"
    for part in range(4, 16)
)
WIDE_TABLE = "\n".join(
    [
        "| " + " | ".join(f"Measurement {column}" for column in range(1, 19)) + " |",
        "|---" * 18 + "|",
        *("| " + " | ".join(f"{row * column:,}.25" for column in range(101, 119)) + " |" for row in range(1, 41)),
    ]
)
LONG_CODE = "```python\n{}\n```".format(
    "\n".join(f"total_{n} = reconcile(ledger_{n}, tolerance=0.01, {'in=EUR, ' * (n % 19)})" for n in range(120))
)
CHINESE = "我们建议先试行六个月，再决定是否长期采用四天工作制。客服团队应当错开休息日。" * 40
ARABIC = "نقترح تجربة أسبوع العمل لمدة أربعة أيام قبل اتخاذ القرار النهائي. " * 30
HINDI = "हमारा सुझाव है कि अंतिम निर्णय से पूर्व छह महीने तक चार दिन के कार्य-सप्ताह की प्रक्रिया को परखें। " * 20
THAI = "เราขอแนะนำให้ทดลองทำงานสี่วันต่อสัปดาห์เป็นเวลาหกเดือน ก่อนที่ผู้บริหารจะตัดสินใจขั้นสุดท้าย " * 20
ENDLESS = "https://example.org/" + "a1b2c3" * 400
HOSTILE = '<img src=x onerror="window.ran=1"> <script>window.ran=1</script>'
HOSTILE += " =1+1 {{ 7*7 }} \x1b[31m \ufffe ![a](http://x.example/a.png)"
TEXTS = [
    ESSAY,
    WIDE_TABLE,
    LONG_CODE,
    CHINESE,
    ARABIC,
    ENDLESS,
    HOSTILE,
    "Yes.",
    f"So:\n\n{WIDE_TABLE}",
    f"See:\n\n{LONG_CODE}",
]
LINES = [
    "Try it for six months, with staggered days off for support",
    "We should go ahead, "
    + "provided that every customer can still reach someone on a Friday, " * 5
    + "or not at all.",
    CHINESE[:120],
    ARABIC[:130],
    HOSTILE,
    ENDLESS[:390],
    "=1+1",
]
TEN = ["ash", "birch", "cedar", "dale", "elm", "fir", "gorse", "hazel", "ivy", "juniper"]


def entries_of(table, run_id):
    start, *rest = table.log
    return [ev.Entry(start.at, start.event.model_copy(update={"run_id": run_id})), *rest]


def voted(first, final, revised=None, prompt="What should we do?"):
    """The second agent wins. The first revises, if `revised` gives it a text."""
    agents = list(first)
    choices = dict.fromkeys(agents, agents[1]) | {agents[-1]: agents[0]}
    reason = "Answer {label} sets out the costs, and says what it does not know. " * 8
    table = Table(agents, prompt=prompt).say(**first)
    if revised:
        table.vote(improve=agents[:1], reason=reason, **choices).say(**{agents[0]: revised})
    return table.vote(reason=reason, **choices).say(**{agents[1]: final})


def ten_agents():
    first = {
        agent: f"{text}\n\nANSWER: {index % 4}" for index, (agent, text) in enumerate(zip(TEN, TEXTS, strict=True))
    }
    return voted(first, f"{ESSAY}\n\nANSWER: 1", f"{CHINESE}\n\nANSWER: 1", prompt="How many are left?")


def crowd(size=40):
    first = {f"agent{index}": f"I count {index % 13}.\n\nANSWER: {index % 13}" for index in range(size)}
    table = Table(first, prompt="How many are left?").say(**first)
    return table.stop()


def in_lines(texts, lines, rounds=1):
    """Every answer ends with a line, which is taken from `lines` in turn, and every revision with a reason."""
    agents, said = TEN[: len(texts)], cycle(lines)
    table = Table(agents, prompt="What should we do?", asks=True, min_rounds=rounds + 1, max_rounds=rounds + 1)
    while due := table.due():
        if table.step.is_vote:
            table.vote(**dict.fromkeys(agents, agents[1]))
            continue
        for ask in due:
            text = texts[agents.index(ask.agent)]
            if ask.purpose != "answer":
                text = f"{ESSAY[:300]}\n\n{' '.join(f'{ask.agent}{table.step.index}x{n}' for n in range(30))}"
            table.reply(ask, f"{text}\n\n<position>{next(said)}</position><because>{next(said)}</because>")
    return table


def tables():
    """By a name that can be a run's id."""
    three = dict(zip(TEN, TEXTS[:3], strict=False))
    tie = Table("ab").say(a="Take the train.", b="Take the plane.").vote(a="a", b="b")
    while tie.due():
        tie.vote(a="a", b="b") if tie.step.is_vote else tie.answer()
    return {
        "bakery": bakery.table(),
        "story": split_table(),
        "market": market.table(),
        "lines": in_lines(TEXTS, LINES),
        "rounds": in_lines(TEXTS[:3], LINES[::-1], rounds=4),
        "crowded": crowded_table(),
        "ten": ten_agents(),
        "table": voted(three, f"The figures:\n\n{WIDE_TABLE}", LONG_CODE + "\nDone.", prompt=ESSAY),
        "code": voted(three, LONG_CODE),
        "chinese": voted({"甲": CHINESE, "乙": ARABIC, "丙": ENDLESS}, CHINESE, prompt=CHINESE[:70]),
        "tall": voted({"पहला": HINDI, "ผู้ที่สอง": THAI, "الثالث": ARABIC}, THAI, HINDI[99:], prompt=HINDI[:190]),
        "hostile": voted({"=1+1": HOSTILE, "<b>b": f"{HOSTILE} two", "c" * 60: "Three."}, HOSTILE, prompt=HOSTILE),
        "alone": Table("a").say(a=ESSAY),
        "tie": tie,
        "failed": Table("abc").say(a=FAULT, b=FAULT, c=FAULT),
        "crowd": crowd(),
    }


def councils(path):
    """The real councils' answers, with votes that are scripted."""
    found = {}
    for number, trial in enumerate(json.loads(path.read_text(encoding="utf-8"))["trials"]):
        first = {model.partition("/")[0]: text for model, text in trial["first"].items()}
        texts = list(first.values())
        found[f"council{number}"] = voted(
            first, texts[1], f"{texts[3][:900]}\n\n{texts[2]}", prompt="Which option is right?"
        )
    return found
