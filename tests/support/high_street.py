"""A small open run in which the agents give their own lines. Ash revises, Cedar holds, and Birch is not asked to."""

from tests.support.table import Table

PROMPT = "How can our town bring its high street back to life?"
FIRST = {
    "ash": "Turn the empty shops into studios for local artists. Hold a monthly night market under string lights.",
    "birch": "Cut the business rates for new tenants. Most shops closed because their fixed costs were too high.",
    "cedar": "Retail is not coming back. Convert the worst units into flats, whose tenants will support the rest.",
}
LINES = {
    "ash": "Fill empty shops with artists' studios and a night market",
    "birch": "Cut business rates for new tenants",
    "cedar": "Convert empty units into flats, since retail will not return",
}
NEW_LINE, FINAL_LINE = (
    "Lower the rates first, then invite artists",
    "Cut rates for two years, and lend shops to artists",
)
WHY_MOVED = "My studios would face the same fixed costs."
WHY_HELD = "Nobody explains where new shoppers would come from."


def tagged(text, line="", reason=""):
    return f"{text}\n\n" + f"<position>{line}</position>" * bool(line) + f"<because>{reason}</because>" * bool(reason)


REVISIONS = {
    "ash": tagged(f"{FIRST['birch']} Only then would makers dare to move in.", NEW_LINE, WHY_MOVED),
    "cedar": tagged(FIRST["cedar"], LINES["cedar"], WHY_HELD),
}
FINAL = tagged("Two years without rates would let painters and potters try their luck. " * 5, FINAL_LINE)


def at_the_revision(**settings):
    played = Table(FIRST, prompt=PROMPT, asks=True, **settings)
    played.say(**{agent: tagged(text, LINES[agent]) for agent, text in FIRST.items()})
    return played.vote(ash="birch", birch="birch", cedar="cedar", improve=REVISIONS)


def table(**revisions):
    played = at_the_revision().say(**REVISIONS | revisions)
    return played.vote(ash="ash", birch="ash", cedar="cedar").say(ash=FINAL)
