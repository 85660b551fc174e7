"""Scripts for the loopback server. The first two end as MassGen's two published case studies did."""

from tests.support.loopback import agree

STORIES = {
    "ash": "Tern sorted scrap at the harbour until a cracked radio sang from the pile. "
    "That night it tapped the tune on a hull.",
    "birch": "Every morning Bolt polished the station floor while a busker played. "
    "It counted the beats, lost count, and did not start again.",
    "cedar": "The archive robot filed the record under noise. Then it played the whole thing again, just to be sure.",
}
REVISED = "The archive robot filed the record under noise. It counted the beats, lost count, and did not start again."
FINAL = f"{STORIES['birch']} That night it tapped the tune on a hull. Something tapped back."


def unanimous(seen):
    """3–0 for ash."""
    if seen.purpose == "ballot":
        return seen.ballot("Tern", "Answer {label} has the strongest ending.")
    return STORIES[seen.model]


def split(seen):
    """2–1 for birch, which backs itself. Ash backs itself at first, then changes to cedar's revision."""
    if seen.purpose == "ballot":
        revised = REVISED in seen.answers.values()
        choice = {"ash": "archive" if revised else "Tern", "birch": "Bolt", "cedar": "Bolt"}[seen.model]
        return seen.ballot(choice, "Answer {label} earns its ending.", improve=seen.model == "cedar" and not revised)
    return {"answer": STORIES[seen.model], "revise": REVISED, "present": FINAL}[seen.purpose]


def with_exceptions(script=agree, **exceptions):
    """`script`, but for the calls named like `answer_ash=…`, or `present=…` for every model.

    A list gives one reply for each attempt, and then `script` takes over.
    """

    def reply(seen):
        found = exceptions.get(f"{seen.purpose}_{seen.model}", exceptions.get(seen.purpose))
        if isinstance(found, list):
            found = found.pop(0) if found else None
        return script(seen) if found is None else found

    return reply
