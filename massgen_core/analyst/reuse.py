"""Begins a what-if's reading with its original's notes on the steps that it reuses, so they are paid for once."""

from massgen_core.analysis.notes import Notes, texts_of
from massgen_core.protocol.state import RunState
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store


def reused_notes(store: Store, state: RunState, model: str, is_the_teams_own: bool) -> Notes:
    """Returns the notes from which `model` starts on a run. They are empty unless that is a what-if.

    A model that is neither the team's analyst nor the original's was chosen for its own opinion, and reads it all. So
    does one whose forerunner had failed the exam, or was not shown what the agents were given.
    """
    branch, blank = state.start.branch, Notes(analyst=model, unseen=())
    original = notes_on(store, branch.run_id) if branch else None
    if not (branch and original) or original.unseen is None:
        return blank
    if model != original.analyst and (original.failed_exam or not is_the_teams_own):
        return blank
    reused = {text for text in texts_of(state) if text.step < branch.step}
    keys = {text.key for text in texts_of(store.state(branch.run_id)) if text in reused}
    notes = [note for key, note in original.by_text.items() if key in keys]
    # The labels that only the original's later steps had are left behind, so the others are numbered anew.
    positions = _renumbered({note.position for note in notes}, original.positions)
    mentioned = {each.idea for note in notes for each in note.points if each.stance != "unsure"}
    ideas = _renumbered(mentioned, original.ideas)
    kept = []
    for note in notes:
        points = tuple(each.model_copy(update={"idea": ideas[each.idea]}) for each in note.points if each.idea in ideas)
        position = None if note.position is None else positions.get(note.position)
        kept.append(note.model_copy(update={"position": position, "points": points}))
    givens = [each for each in original.givens if each.idea in ideas and each.step < branch.step]
    readers = dict.fromkeys([*original.earlier_analysts, original.analyst]) if kept else ()
    return Notes(
        analyst=model,
        earlier_analysts=tuple(each for each in readers if each != model),
        positions=tuple(original.positions[old] for old in positions),
        ideas=tuple(original.ideas[old] for old in ideas),
        notes=tuple(kept),
        givens=tuple(each.model_copy(update={"idea": ideas[each.idea]}) for each in givens),
        unseen=tuple(each for each in original.unseen if each.step < branch.step),
    )


def _renumbered(used: set[int] | set[int | None], labels: tuple[str, ...]) -> dict[int, int]:
    """Gives each label that is used its new index, by its old one."""
    return {old: new for new, old in enumerate(index for index in range(len(labels)) if index in used)}
