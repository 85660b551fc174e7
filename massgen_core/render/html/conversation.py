"""What people said to a run's agents, in order, and the probes of their changes of position."""

from collections.abc import Sequence
from dataclasses import dataclass

from massgen_core.analysis.notes import MODEL_LABELLED
from massgen_core.analysis.probes import is_told_by_rule, moves_to_probe
from massgen_core.analysis.reading import Reading
from massgen_core.events import NoteGiven
from massgen_core.findings.run import inquiries
from massgen_core.findings.run.notes import note_title
from massgen_core.protocol.inquiries import Interview, Probe
from massgen_core.protocol.state import RunState
from massgen_core.render.html.drawing import macros


@dataclass(frozen=True)
class _Note:
    title: str
    text: str
    remark: str = ""


def conversation_html(state: RunState, waiting: Sequence[NoteGiven] = (), is_live: bool = False) -> str:
    """Draws the notes and the interviews. `waiting` are the notes that have been sent, and have not entered."""
    remark = "The run ended before this reached anybody. Send it again for a what-if."
    notes = [_Note(note_title(state, each.given), each.given.text) for each in state.notes]
    notes += [
        _Note(note_title(state, each), each.text, "It enters when this step ends." if state.is_undecided else remark)
        for each in waiting
    ]
    said: list[tuple[int, _Note | Interview]] = [(2 * number + 1, note) for number, note in enumerate(notes)]
    said += [(2 * each.after_notes, each) for each in state.inquiries.interviews]
    in_order = [each for _, each in sorted(said, key=lambda pair: pair[0])]
    return str(macros("conversation").log(state, in_order, inquiries, is_live))


def probes_html(state: RunState, reading: Reading, is_live: bool) -> str:
    """Draws the latest probe of each revision. One that came to nothing does not hide an earlier result."""
    shown: dict[tuple[str, str | int, bool], Probe] = {}
    for probe in state.inquiries.probes:
        if probe.status == "done":
            shown.pop((*probe.asks, False), None)
        if probe.status == "done" or is_live:
            shown[*probe.asks, probe.status == "done"] = probe
    return str(macros("conversation").probes(state, reading, list(shown.values()), inquiries))


def probe_offers(state: RunState, reading: Reading) -> dict[str, str]:
    """Draws the button that probes each agent's change of position, with what that would take."""
    tried = {each.asks for each in state.inquiries.probes if each.status in ("asking", "done")}
    notes = reading.notes
    has_an_analyst = notes is not None and notes.analyst != MODEL_LABELLED and not notes.failed_exam
    return {
        agent: macros("conversation").probe_offer(state.names[agent], agent, inquiries.probe_offer(state, move))
        for agent, move in moves_to_probe(state, reading).items()
        if (agent, move.version) not in tried and (has_an_analyst or is_told_by_rule(state, move))
    }
