"""The names that the manual shows, or showed in the last release, are where it says."""

import re
from importlib import import_module

import massgen_core
from tests.support.processes import ROOT

MANUAL = (ROOT / "docs/python-api.md").read_text(encoding="utf-8")
RELEASED = {
    "massgen_core": "run arun resume aresume",
    "massgen_core.errors": "MassGenError InputError ConfigError MissingKeyError StoreError InternalError",
    "massgen_core.config.loading": "load_config parse_config to_yaml Config",
    "massgen_core.events": "Event Entry",
    "massgen_core.protocol.state": "RunState Step Call",
    "massgen_core.protocol.reducer": "fold",
    "massgen_core.analysis.record": "run_record RunRecord",
    "massgen_core.store.runs": "Store",
    "massgen_core.runtime.host": "Runtime",
    "massgen_core.runtime.launch": "prepare prepare_resume",
    "massgen_core.runtime.what_if": "prepare_branch WhatIf",
    "massgen_core.transfer.imports": "import_path import_upload",
    "massgen_core.transfer.portable": "to_portable",
    "massgen_core.questions.sets": "read_questions load_questions Question",
    "massgen_core.studies.plan": "make_plan Mix",
    "massgen_core.studies.search": "make_search",
    "massgen_core.studies.orders": "prepare_study",
    "massgen_core.studies.driver": "start_study",
    "massgen_core.findings.overview": "findings_of",
    "massgen_core.findings.record": "study_record",
    "massgen_core.findings.search_record": "recommendation_record",
    "massgen_core.reports.case_study": "document_for",
    "massgen_core.reports.exports": "export",
}


def test_every_documented_name_can_be_imported():
    rows = re.findall(r"^\| `(massgen_core[\w.]*)` \| (.*?) \|", MANUAL, re.MULTILINE)
    listed = [(module, name) for module, names in [*rows, *RELEASED.items()] for name in re.findall(r"\w+", names)]
    assert rows and [each for each in listed if not hasattr(import_module(each[0]), each[1])] == []


def test_the_root_offers_just_the_functions_in_the_manual():
    described = {*re.findall(r"^\| `(\w+)\(", MANUAL, re.MULTILINE), *re.findall(r"`(a[a-z]+)`", MANUAL)}
    assert described == set(massgen_core.__all__)
    assert all(callable(getattr(massgen_core, name)) for name in described)
