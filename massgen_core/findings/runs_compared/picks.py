"""What a blind pick among runs offers, and what people have picked."""

from collections import Counter
from collections.abc import Mapping
from string import ascii_uppercase

from massgen_core.findings.finding import Finding
from massgen_core.findings.runs_compared.compared import ComparedRuns, sentences
from massgen_core.text.formats import count, count_in_words, listed


def on_offer(runs: ComparedRuns) -> Finding[dict[str, str]]:
    """Asks which answer is best, and names no team. Its facts are the answers by run id, if there is a choice."""
    answers = {run_id: state.final.text for run_id, state in runs.by_id.items() if state.final}
    if len(set(answers.values())) < 2:
        why = {0: "No team gave a final answer", 1: "Only one team gave a final answer"}
        cause = why.get(len(answers), "The final answers are the same, word for word")
        return Finding("pick", "A blind pick", {}, [f"{cause}, so there is nothing to choose."])
    silent = len(runs.by_id) - len(answers)
    left_out = f"{count_in_words(silent, 'team').capitalize()} gave no final answer." if silent else ""
    detail = sentences("They are unnamed and shuffled.", left_out)
    return Finding("pick", "A blind pick", answers, ["Which answer is best?"], detail)


def picks_so_far(runs: ComparedRuns, picks: Mapping[frozenset[str], Counter[str]]) -> list[str]:
    """Gives a sentence for each set of runs that was picked from, since one that joined later could not be picked."""
    told = []
    for among, chosen in picks.items():
        offered = [letter for letter, run_id in zip(ascii_uppercase, runs.by_id, strict=False) if run_id in among]
        if others := len(among) - len(offered):
            offered.append(count(others, "other run"))
        tally = [
            f"{count(times, 'pick')} for {runs.names.get(run_id, 'a run that is not shown')}"
            for run_id, times in chosen.most_common()
        ]
        when = "so far" if among == set(runs.by_id) else f"among {listed(offered)}"
        told.append(f"Blind picks {when}: {listed(tally)}.")
    return told
