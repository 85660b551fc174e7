"""A file with a million wrong values is refused at the first, and not with a report on each."""

import json
from pathlib import Path

import pytest
from pydantic import ValidationError

from massgen_core.errors import InputError
from massgen_core.transfer.portable import read_portable
from massgen_core.transfer.shapes import Mappings, StatusFile

FLOOD = [None] * 10_000


@pytest.mark.parametrize(
    "spoil",
    [
        lambda run: run.update(texts=FLOOD),
        lambda run: run.update(files=dict(enumerate(FLOOD))),
        lambda run: run.update(reading={"analyst": "a", "notes": FLOOD}),
        lambda run: run["events"][0]["event"].update(attachments=FLOOD),
        lambda run: run["events"][0]["event"].update(prompt=FLOOD),
        lambda run: run["events"][0]["event"]["team"].update(agents=FLOOD),
        lambda run: next(row for row in run["events"] if "stream" in row).update(stream=[FLOOD, FLOOD]),
    ],
)
def test_in_a_portable_run(spoil):
    run = json.loads((Path(__file__).parent / "portable_v2.json").read_bytes())
    spoil(run)
    with pytest.raises(InputError) as raised:
        read_portable(json.dumps(run).encode(), "run.json")
    assert raised.value.__context__.error_count() < 10


def test_in_a_massgen_log():
    flood = {str(number): 1 for number in range(10_000)}
    for shape, data in ((Mappings, flood), (StatusFile, {"agents": flood})):
        with pytest.raises(ValidationError) as raised:
            shape.model_validate(data)
        assert raised.value.error_count() < 10
