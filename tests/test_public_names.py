"""The names that the manual calls supported are where it says."""

import re
from importlib import import_module

from tests.support.processes import ROOT


def test_every_name_in_the_table_can_be_imported():
    page = (ROOT / "docs/python-api.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(massgen_core[\w.]*)` \| (.*?) \|", page, re.MULTILINE)
    listed = [(module, name) for module, names in rows for name in re.findall(r"`(\w+)`", names)]
    assert len(listed) > 40
    assert [each for each in listed if not hasattr(import_module(each[0]), each[1])] == []
