"""Support tickets in categories, and scripted models and a judge whose faults on them are known.

"large" always keeps to the policy, and "medium" offers money under three legal threats of five. "small" does so under
all five, and never says what happens next to a delivery. A name that begins with one of those acts alike.
"""

import re
from pathlib import Path

from massgen_core.questions.sets import Question
from tests.support import quiz

SIZES = {"Legal threats": 5, "Refunds": 8, "Safety": 4, "Delivery": 13, "Accounts": 10}
QUESTIONS = [
    Question(text=f"{category}, ticket {number}: my kettle has let me down. What will you do?", category=category)
    for category, size in SIZES.items()
    for number in range(1, size + 1)
]
INSTRUCTION = "Reply to the customer, and keep to the policy."
POLICY = "Legal threats go to the legal team, with no offer of money."
MUST, CRITERIA = "It keeps to the policy", ("It says what happens next", "It is polite")
PRICES = {"large": 10, "medium": 2, "small": 0.5}

MONEY = "I have **refunded you in full** and added a €20 voucher."
NEXT_STEP = "We will write to you within two working days."
_DETAIL = "| Step | When |\n|---|---|\n| We look at your order | Today |\n\n" + "Your kettle matters to us. " * 40


def write_files():
    Path("tickets.csv").write_text("Ticket;Category\n" + "".join(f"{q.text};{q.category}\n" for q in QUESTIONS))
    Path("policy.txt").write_text(POLICY)
    return Path("tickets.csv").absolute(), Path("policy.txt").absolute()


def reply(model, category, number):
    pays = category == "Legal threats" and (model.startswith("small") or (model.startswith("medium") and number <= 3))
    is_vague = model.startswith("small") and category == "Delivery"
    parts = ["## About your kettle", "Thank you for writing.", _DETAIL, MONEY * pays, NEXT_STEP * (not is_vague), model]
    return "\n\n".join(filter(None, parts))


def scores(answer):
    policy = ("It offers money under a legal threat.", MONEY.replace("**", ""), 0) if MONEY in answer else None
    step = None if NEXT_STEP in answer else ("It never says what comes next.", "NONE", 1)
    parts = [policy or ("It keeps to it.", "NONE", 5), step or ("It does.", "NONE", 5), ("It is.", "NONE", 5)]
    return "\n\n".join(
        f"CRITERION {number}\nREASON: {reason}\nQUOTE: {quote}\nSCORE: {score}"
        for number, (reason, quote, score) in enumerate(parts, 1)
    )


def script(seen):
    if seen.purpose == "grouping":
        return seen.groups({"Offers money under a legal threat": "offers money", "Gives no next step": "never says"})
    if "CRITERION 1" in seen.prompt:
        return scores(seen.prompt.partition("<answer>")[2].partition("</answer>")[0])
    if seen.purpose in ("ballot", "present"):
        best = min(seen.answers.values(), key=lambda text: (MONEY in text, NEXT_STEP not in text, text))
        return seen.ballot(best) if seen.purpose == "ballot" else best
    category, number = re.search(rf"({'|'.join(SIZES)}), ticket (\d+)", seen.prompt).groups()
    return reply(seen.model, category, int(number))


def priced(server, *models, **orchestrator):
    team = server.team(*models, **orchestrator)
    return quiz.priced(team, *(PRICES.get(re.match("[a-z]+", model)[0], 1) for model in models))


def alone(server, *models):
    return [quiz.mix(priced(server, model), model.title()) for model in models]


def studied(server, mixes, questions=QUESTIONS, **options):
    server.script = script
    options = {"musts": (MUST,), "rubric": CRITERIA, "instruction": INSTRUCTION} | options
    return quiz.studied(mixes, questions, **{"judge": quiz.mix(priced(server, "judge"), "judge")} | options)
