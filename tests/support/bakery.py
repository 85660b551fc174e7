"""A small run whose reading is known. Ash comes round, Cedar holds out, and the presenter adds an idea of its own."""

from massgen_core.analysis.notes import Note, Notes, Point, texts_of
from massgen_core.events import TotalUsage
from massgen_core.text.sentences import sentences_of
from tests.support.table import Table

PROMPT = "How should my bakery grow?"
FIRST = {
    "ash": "Open a second shop. A shopfront advertises the brand.",
    "birch": "Sell wholesale. The ovens stand idle every afternoon.",
    "cedar": "Stay as you are. A lease is hard to leave.",
}
REVISED = "Sell wholesale after all. Your ovens are cold after noon. No shopfront will pay for itself."
FINAL = (
    "Sell wholesale to the cafés nearby.\n\nThe ovens have hours to spare. You sign no lease that you could regret."
    "\n\nBuy a van before the winter, while the dealers are quiet and the roads are dry, and keep it for deliveries "
    "alone, so that its costs can be told apart from those of the shop at the end of the year."
)
POSITIONS = {"Second shop": ["second shop"], "Wholesale": ["Sell wholesale"], "Stay put": ["Stay as"]}
IDEAS = {
    "A shopfront advertises": ["A shopfront"],
    "Idle ovens": ["ovens"],
    "Leases bind": ["lease"],
    "A van": ["Buy a van"],
}
AGAINST = {"A shopfront advertises": ["No shopfront"]}


def table():
    played = Table(FIRST, prompt=PROMPT).say(**FIRST).vote(ash="ash", birch="birch", cedar="birch", improve=["ash"])
    return played.say(ash=REVISED).vote(ash="birch", birch="birch", cedar="cedar").say(birch=FINAL)


def notes(state, **changes):
    """What an analyst that made no mistake would note."""

    def span(text, phrases):
        found = (each for each in sentences_of(text.text) if any(phrase in each.text for phrase in phrases))
        return next(((each.start, each.end) for each in found), None)

    def note(text):
        ((position, where),) = ((at, s) for at, phrases in enumerate(POSITIONS.values()) if (s := span(text, phrases)))
        points = [
            Point(idea=list(IDEAS).index(idea), stance=stance, span=span(text, phrases))
            for stance, ideas in (("for", IDEAS), ("against", AGAINST))
            for idea, phrases in ideas.items()
            if span(text, phrases)
        ]
        return Note(agent=text.agent, version=text.version, position=position, span=where, points=points)

    usage = TotalUsage(calls=3, cost_usd=0.004)
    noted = [note(text) for text in texts_of(state)]
    whole = Notes(analyst="wise-owl", status="done", positions=[*POSITIONS], ideas=[*IDEAS], notes=noted, usage=usage)
    return whole.model_copy(update={"unseen": ()} | changes)


def script(seen):
    """The same run for the loopback server, with its analyst."""
    if seen.purpose == "reading":
        return seen.reading(POSITIONS, IDEAS, AGAINST)
    if seen.purpose != "ballot":
        return {"answer": FIRST.get(seen.model), "revise": REVISED, "present": FINAL}[seen.purpose]
    if REVISED in seen.answers.values():
        return seen.ballot("Stay as" if seen.model == "cedar" else "stand idle")
    return seen.ballot("second shop" if seen.model == "ash" else "stand idle", improve=seen.model == "ash")
