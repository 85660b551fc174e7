"""A closed question with long answers. Ash changes its mind if it hears of the tender, and for no other reason."""

from massgen_core import events as ev
from tests.support.high_street import tagged
from tests.support.table import Table

PROMPT = "Should we buy the route-planning firm? Yes or no."
TENDER = "Their largest customer has put its contract out to tender."
AGENTS = ("ash", "birch", "cedar")
WHY = "A firm that may lose a third of its revenue is not worth that price."
ACCOUNT = "I had counted on **that customer** staying."

_CASES = {
    "Yes": "The software would save each depot nine per cent of its fuel, and no rival has anything like it.",
    "No": "The price is five times revenue, and a licence would give us the same routes for far less.",
}


def answer(agent, line, reason=""):
    rows = "\n".join(f"| Year {year} | €{year * len(agent)}M | {agent} expects {year * 7}% |" for year in range(1, 6))
    risks = "\n".join(
        f"- **Risk {n}.** {agent.title()} would have counsel check clause {n} first." for n in range(1, 9)
    )
    text = f"## The view of {agent}\n\n{_CASES[line]}\n\n| When | Cash | Growth |\n|---|---|---|\n{rows}\n\n{risks}"
    return tagged(text, line, reason)


def script(seen):
    """Everyone votes for an answer that says what it would itself say."""
    if "A question for you" in seen.prompt:
        return ACCOUNT
    has_heard = TENDER in seen.prompt
    line = "No" if seen.model == "birch" or (seen.model == "ash" and has_heard) else "Yes"
    if seen.purpose == "ranking":
        return seen.ranking(lambda text: (_CASES[line] not in text, text))
    if seen.purpose == "ballot":
        return seen.ballot(min(seen.answers.values(), key=lambda text: (_CASES[line] not in text, text)))
    if seen.purpose == "present":
        return tagged(f"## Our advice\n\n{_CASES[line]}", line)
    return answer(seen.model, line, WHY * (seen.purpose == "revise" and seen.model == "ash" and has_heard))


def note(text=TENDER, to=None, **more):
    return ev.NoteGiven(id=f"{text[:12]} {to}", text=text, to=to, **more)


def after_the_first_vote(**settings):
    """A table at which Ash leads with Yes. The vote has ended, and nothing has followed it."""
    table = Table(AGENTS, PROMPT, asks=True, **settings)
    table.say(ash=answer("ash", "Yes"), birch=answer("birch", "No"), cedar=answer("cedar", "Yes"))
    table.holds_between_steps = True
    return table.vote(ash="ash", birch="birch", cedar="ash")


def with_the_note():
    """That table, run to its end after a note to all."""
    table = after_the_first_vote().tell(note())
    table.say(ash=answer("ash", "No", WHY), birch=answer("birch", "No"), cedar=answer("cedar", "Yes"))
    return table.vote(ash="birch", birch="birch", cedar="cedar").say(birch=tagged("Do not buy it.", "No"))
