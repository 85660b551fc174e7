"""How a what-if ended, against the run that it started from."""

from massgen_core.analysis.contrast import is_unchosen
from massgen_core.findings.finding import Finding
from massgen_core.findings.run.what_if import question
from massgen_core.findings.runs_compared.compared import ComparedRuns, sentences
from massgen_core.protocol.state import RunState


def what_if(runs: ComparedRuns) -> Finding[list[RunState]] | None:
    """Leads with what was changed, where runs are what-ifs of others among them. Its facts are those what-ifs."""
    pairs = [
        (runs.by_id[branch.run_id], state)
        for state in runs.by_id.values()
        if (branch := state.start.branch) and branch.run_id in runs.by_id
    ]
    if not pairs:
        return None
    detail = []
    for original, changed in pairs:
        its_name, its_source = runs.names[changed.start.run_id], runs.names[original.start.run_id]
        asked = question(changed) if len(pairs) > 1 else ""
        detail += [f"{its_name} is a what-if of {its_source}.", asked, against_original(original, changed)]
    headline = question(pairs[0][1]) if len(pairs) == 1 else "Several of the runs are what-ifs."
    return Finding("what_if", "What if", [changed for _, changed in pairs], [headline], sentences(*detail))


def against_original(original: RunState, changed: RunState) -> str:
    """Says whether a what-if ended otherwise than its original, once both have a final answer."""
    if not (original.winner and original.final and changed.winner and changed.final):
        return ""
    ending = "final answer is the same."
    if original.final.text != changed.final.text:
        ending = "final answer is different. Models vary from run to run, so chance may be the cause."
    if is_unchosen(original) or is_unchosen(changed):
        return f"At least one of the two runs rests on a draw or a fallback. The {ending}"
    if (
        not (original.counted_step and changed.counted_step)
        or original.winner.drawn_among
        or changed.winner.drawn_among
    ):
        return f"The {ending}"
    before, after = original.names[original.winner.agent], changed.names[changed.winner.agent]
    winner = f"{after} won both times" if before == after else f"The winner changed from {before} to {after}"
    return f"{winner}, and the {ending}"
