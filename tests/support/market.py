"""A small run in the agents' own words, with no analyst. Ash revises and says why, Cedar holds, and Birch presents."""

import json

from tests.support.table import Table
from tests.support.wire import Say

PROMPT = "What should the town do with its empty market hall?"
TEXTS = {
    "ash": "## A gallery\n\nHang local paintings there. Visitors would come by train at weekends.",
    "birch": "## Stalls\n\nLet the floor to cooks by the week. Their rent would mend the roof within three years.",
    "cedar": "## Sell\n\nThe town cannot afford the roof. A builder would pay well for the site.",
    "revised": "## Both\n\nHang paintings upstairs, and let the ground floor to cooks, whose rent covers the repairs.",
    "final": "Let the floor to cooks by the week, and put their rent into the roof. Review it after one year.",
}
LINES = {
    "ash": "Turn it into an art gallery",
    "birch": "A food hall with weekly stalls",
    "cedar": "Sell the site to a builder",
    "revised": "Food stalls below, a gallery above",
    "final": "Open a food hall, and mend the roof from its rent",
}
ASH_REASON = "Birch's answer showed that a gallery alone cannot pay for the roof."
CEDAR_REASON = "Nobody has priced the roof."
BALLOTS = {"ash": "birch", "birch": "birch", "cedar": "cedar"}


def reply(key, because="", lines=LINES):
    ending = f"<because>{because}</because>" if because else ""
    return f"{TEXTS[key]}\n\n<position>{lines[key]}</position>{ending}"


def table(lines=LINES, ash_reason=ASH_REASON, cedar_reason=CEDAR_REASON, **options):
    played = Table(BALLOTS, prompt=PROMPT, asks=True, **options)
    played.say(**{agent: reply(agent, lines=lines) for agent in BALLOTS})
    played.vote(ash="ash", birch="birch", cedar="cedar", improve=["ash", "cedar"])
    label = f"Answer {'ABC'[played.step.shown['ash'].index('birch')]}"
    replies = {
        "ash": reply("revised", ash_reason.replace("Birch's answer", label), lines),
        "cedar": reply("cedar", cedar_reason, lines),
        "birch": TEXTS["birch"],
    }
    played.say(**{ask.agent: replies[ask.agent] for ask in played.due()})
    return played.vote(**BALLOTS).say(birch=reply("final", lines=lines))


def script(seen):
    """The same run for the loopback server. Its replies come three characters at a time, which splits every tag."""
    if seen.purpose == "ballot":
        if TEXTS["revised"] in seen.answers.values():
            return seen.ballot(TEXTS[BALLOTS[seen.model]])
        return seen.ballot(TEXTS[seen.model], improve=seen.model != "birch")
    text = reply("final" if seen.purpose == "present" else seen.model)
    if seen.purpose == "revise" and seen.model == "ash":
        label = next(label for label, answer in seen.answers.items() if answer == TEXTS["birch"])
        text = reply("revised", ASH_REASON.replace("Birch's answer", f"Answer {label}"))
    elif seen.purpose == "revise" and seen.model == "cedar":
        text = reply("cedar", CEDAR_REASON)
    choices = [{"delta": {"content": text[at : at + 3]}} for at in range(0, len(text), 3)]
    choices.append({"delta": {}, "finish_reason": "stop"})
    head = {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": seen.model}
    chunks = [f"data: {json.dumps(head | {'choices': [{'index': 0} | choice]})}\n\n" for choice in choices]
    return Say(parts=[*chunks, "data: [DONE]\n\n"])
