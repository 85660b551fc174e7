"""A run that has one of everything that a site leaves out, and a way to read all that a site says."""

import gzip
import html
import json
import re
from base64 import b64decode
from pathlib import Path

from massgen_core import events as ev
from massgen_core.analysis.notes import Given, Note, Notes, Point
from massgen_core.protocol.inquiries import Inquiries, Interview
from massgen_core.store.readings import add_with_notes
from tests.support.table import Table

KEY = "sk-proj-aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
IN_THE_FILE = "The lease on the mill runs for nineteen more years at a fixed rent."
HOSTILE = '<script>window.hacked=1</script><img src="http://localhost:1/x" onerror="window.hacked=1">'
CANARIES = {
    "attachments": ["layoffs-plan", "QUINCE"],
    "tools": ["MEDLAR", "DAMSON", "greengage.example"],
    "interviews": ["RAMBUTAN"],
    "room": ["PERSIMMON"],
}


def private_run(store, run_id="private"):
    """Ash quotes the file and, after the room's note, so does Birch."""
    table = Table(["ash", "birch"], prompt="Should we buy the mill?", asks=True)
    file = ev.Attachment(name="layoffs-plan.txt", media_type="text/plain", text=f"{IN_THE_FILE} QUINCE is to go.")
    warnings = ("layoffs-plan.txt was shortened.",)
    start = table.state.start.model_copy(update={"run_id": run_id, "attachments": (file,), "warnings": warnings})
    table.state, table.log = None, []
    table.record(start)
    table.due()
    table.holds_between_steps = True
    ash = next(ask for ask in table.due() if ask.agent == "ash")
    request = ev.ToolRequest(id="1", tool="search_files", arguments='{"query": "DAMSON"}')
    table.reply(ash, "Let me look.", paused=True, tool_requests=(request,))
    table.record(ev.ToolStarted(call=ash.call, number=0))
    source = ev.Source(url="https://greengage.example/mill", title="Mill")
    table.record(ev.ToolFinished(call=ash.call, number=0, ok=True, text="MEDLAR owes us.", sources=(source,)))
    where = f"I read {Path.home() / 'mill' / 'lease.txt'} with {KEY}."
    first = f"{where} {IN_THE_FILE} {HOSTILE}\n\n<position>Buy it</position>"
    table.reply(next(ask for ask in table.due() if ask.agent == "ash"), first, streamed_by=7)
    table.say(birch="It floods.\n\n<position>Walk away</position>")
    table.tell(ev.NoteGiven(id="n", text="PERSIMMON is bidding too.", sender="room"))
    table.say(ash="Still buy it, and soon.\n\n<position>Buy it</position>")
    table.say(birch=f"{IN_THE_FILE} So buy.\n\n<position>Buy it</position>")
    table.vote(ash="birch", birch="birch").say(birch=f"{IN_THE_FILE} We should buy.\n\n<position>Buy it</position>")
    assert table.state.status == "completed"
    span = (len(where) + 1, len(where) + 1 + len(IN_THE_FILE))
    notes = Notes(
        analyst="reader",
        status="done",
        positions=("Buy it", "Walk away"),
        ideas=("The lease is long",),
        notes=(
            Note(agent="ash", version=1, position=0, span=span, points=(Point(idea=0, stance="for", span=span),)),
            Note(agent="birch", version=1, position=1, span=(0, 10)),
        ),
        givens=(Given(idea=0, source="prompt", name="layoffs-plan.txt", sentence="QUINCE is to go."),),
        unseen=(),
    )
    asked = Interview(id="i", agent="birch", moment=len(table.log), status="done", question="Why?", reply="RAMBUTAN.")
    return add_with_notes(store, table.log, notes, Inquiries(asked=(asked,)))


def all_that_is_said(folder):
    """Every file's name, and every text in a site but its assets, with the packed charts and replays unpacked."""
    texts = []
    for path in sorted(Path(folder).rglob("*")):
        texts.append(path.relative_to(folder).as_posix())
        if path.suffix in (".html", ".txt", ".json") and path.parent.name != "assets":
            texts.append(html.unescape(text := path.read_text(encoding="utf-8")))
            for packed in re.findall(r'id="data">([^<]+)<', text):
                texts.append(
                    json.dumps(json.loads(gzip.decompress(b64decode(html.unescape(packed)))), ensure_ascii=False)
                )
    return "\n".join(texts)
