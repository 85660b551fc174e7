"""Keeps every released name importable from where it was released.

To move or rename a public module or name, add a line to `MOVED`. A module's line covers all its names, but for those
with a line of their own. Our own code never uses an old name.
"""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

MOVED = {
    "dashboard.live.cards": "massgen_core.web.cards",
    "dashboard.live.following": "dashboard.live.followers",
    "dashboard.live.parts": "massgen_core.web.run_parts",
    "dashboard.rendering": "dashboard.elements",
    "dashboard.views.starting": "dashboard.views.launcher",
    "dashboard.views.starting:key_field": "dashboard.views.tab_keys:key_field",
    "dashboard.views.starting:key_fields": "dashboard.views.tab_keys:key_fields",
    "dashboard.views.starting:keys_with": "dashboard.views.tab_keys:keys_with",
    "dashboard.views.starting:typed_keys": "dashboard.views.tab_keys:typed_keys",
    "dashboard.views.starting:without_own_keys": "dashboard.views.tab_keys:without_own_keys",
    "dashboard.views.team_draft:Draft": "dashboard.views.team_draft:TeamDraft",
    "dashboard.warming": "dashboard.warmup",
    "massgen_core.analysis.changes": "massgen_core.text.changes",
    "massgen_core.analysis.extraction": "massgen_core.grading.extraction",
    "massgen_core.analysis.given_number": "massgen_core.grading.marks",
    "massgen_core.analysis.grading": "massgen_core.grading.marks",
    "massgen_core.analysis.matching": "massgen_core.text.matching",
    "massgen_core.analysis.numbers": "massgen_core.grading.numbers",
    "massgen_core.analysis.remembering": "massgen_core.protocol.state",
    "massgen_core.analysis.sentences": "massgen_core.text.sentences",
    "massgen_core.analysis.statistics": "massgen_core.findings.statistics",
    "massgen_core.analysis.story:joined": "massgen_core.analysis.story:sentence_of",
    "massgen_core.analysis.wording": "massgen_core.analysis.captions",
    "massgen_core.analysis.wording:basename": "massgen_core.text.formats:basename",
    "massgen_core.analysis.wording:count": "massgen_core.text.formats:count",
    "massgen_core.analysis.wording:dollars": "massgen_core.text.formats:dollars",
    "massgen_core.analysis.wording:duration": "massgen_core.text.formats:duration",
    "massgen_core.analysis.wording:listed": "massgen_core.text.formats:listed",
    "massgen_core.analysis.wording:ordinal": "massgen_core.text.formats:ordinal",
    "massgen_core.analysis.wording:score": "massgen_core.text.formats:score",
    "massgen_core.cli.asking": "massgen_core.cli.run",
    "massgen_core.cli.checking": "massgen_core.cli.team",
    "massgen_core.cli.comparing": "massgen_core.cli.study",
    "massgen_core.cli.reporting": "massgen_core.cli.export",
    "massgen_core.cli.serving": "massgen_core.cli.dashboard",
    "massgen_core.cli.terminal:inert": "massgen_core.cli.terminal:printable",
    "massgen_core.config.document:Document": "massgen_core.config.document:ConfigFile",
    "massgen_core.config.document:Place": "massgen_core.config.document:KeyPath",
    "massgen_core.config.schema:Ballot": "massgen_core.config.schema:BallotForm",
    "massgen_core.importers": "massgen_core.transfer",
    "massgen_core.importers.checks": "massgen_core.transfer.checks",
    "massgen_core.importers.importing": "massgen_core.transfer.imports",
    "massgen_core.importers.layout": "massgen_core.transfer.layout",
    "massgen_core.importers.layout:Place": "massgen_core.transfer.layout:LogFolder",
    "massgen_core.importers.moves": "massgen_core.transfer.actions",
    "massgen_core.importers.moves:Move": "massgen_core.transfer.actions:Action",
    "massgen_core.importers.moves:MoveReader": "massgen_core.transfer.actions:ActionReader",
    "massgen_core.importers.moves:Version": "massgen_core.analysis.borrowing:Version",
    "massgen_core.importers.portable": "massgen_core.transfer.portable",
    "massgen_core.importers.privacy": "massgen_core.transfer.privacy",
    "massgen_core.importers.shapes": "massgen_core.transfer.shapes",
    "massgen_core.importers.shapes:Ballot": "massgen_core.transfer.shapes:VoteFile",
    "massgen_core.importers.shapes:Config": "massgen_core.transfer.shapes:UpstreamConfig",
    "massgen_core.importers.shapes:Line": "massgen_core.transfer.shapes:StreamLine",
    "massgen_core.importers.shapes:Shape": "massgen_core.transfer.shapes:LogPart",
    "massgen_core.importers.shapes:Status": "massgen_core.transfer.shapes:StatusFile",
    "massgen_core.importers.steps": "massgen_core.transfer.steps",
    "massgen_core.importers.stream": "massgen_core.transfer.stream",
    "massgen_core.importers.trees": "massgen_core.transfer.trees",
    "massgen_core.importers.upstream": "massgen_core.transfer.upstream",
    "massgen_core.marking": "massgen_core.web.credits",
    "massgen_core.web.run_parts:Made": "massgen_core.web.drawing:Made",
    "massgen_core.markup": "massgen_core.text.markdown",
    "massgen_core.models.settings:Plan": "massgen_core.models.settings:CallPlan",
    "massgen_core.protocol.rules:Move": "massgen_core.protocol.turns:Move",
    "massgen_core.protocol.trimming": "massgen_core.text.trim",
    "massgen_core.protocol.turns:turn": "massgen_core.protocol.rules:turn",
    "massgen_core.recordings": "massgen_core.transfer.recordings",
    "massgen_core.reports.composing": "massgen_core.reports.case_study",
    "massgen_core.reports.criteria:Check": "massgen_core.reports.criteria:CriterionResult",
    "massgen_core.reports.criteria:Measure": "massgen_core.reports.criteria:RunMeasure",
    "massgen_core.reports.describing": "massgen_core.reports.descriptions",
    "massgen_core.reports.describing:clipped": "massgen_core.text.formats:clipped",
    "massgen_core.reports.document:Columns": "massgen_core.reports.document:SideBySide",
    "massgen_core.reports.document:Fact": "massgen_core.reports.document:Statement",
    "massgen_core.reports.document:Line": "massgen_core.reports.document:RichText",
    "massgen_core.reports.drafts:Text": "massgen_core.reports.drafts:PassageText",
    "massgen_core.reports.exporting": "massgen_core.reports.exports",
    "massgen_core.reports.ghostwriting": "massgen_core.reports.model_drafts",
    "massgen_core.reports.passages": "massgen_core.reports.drafts",
    "massgen_core.runtime.branching": "massgen_core.runtime.what_if",
    "massgen_core.runtime.client": "massgen_core.engine.client",
    "massgen_core.runtime.journal:without_keys": "massgen_core.keys:without_keys",
    "massgen_core.runtime.launch:environment_keys": "massgen_core.keys:environment_keys",
    "massgen_core.store.log": "massgen_core.store.runs",
    "massgen_core.studies.charts": "massgen_core.findings.charts",
    "massgen_core.studies.comparison": "massgen_core.findings.comparison",
    "massgen_core.studies.findings": "massgen_core.findings.overview",
    "massgen_core.studies.grid": "massgen_core.findings.grid",
    "massgen_core.studies.grid:Outcome": "massgen_core.findings.grid:CellOutcome",
    "massgen_core.studies.grid:Row": "massgen_core.findings.grid:GridRow",
    "massgen_core.studies.judging": "massgen_core.studies.judge",
    "massgen_core.studies.plan:baselines": "massgen_core.studies.mixes:baselines",
    "massgen_core.studies.plan:model_choices": "massgen_core.studies.mixes:model_choices",
    "massgen_core.studies.plan:model_label": "massgen_core.studies.mixes:model_label",
    "massgen_core.studies.plan:models_alone": "massgen_core.studies.mixes:models_alone",
    "massgen_core.studies.questions": "massgen_core.questions.sets",
    "massgen_core.studies.questions:Columns": "massgen_core.questions.sets:ColumnChoice",
    "massgen_core.studies.record": "massgen_core.findings.record",
    "massgen_core.studies.spreadsheets": "massgen_core.findings.spreadsheets",
    "massgen_core.studies.summaries": "massgen_core.findings.summaries",
    "massgen_core.studies.tables": "massgen_core.questions.tables",
    "massgen_core.studies.tables:Row": "massgen_core.questions.tables:FileRow",
    "massgen_core.studies.tables:Table": "massgen_core.questions.tables:FileTable",
    "massgen_core.studies.teamwork": "massgen_core.findings.teamwork",
    "massgen_core.studies.teamwork:AgentRecord": "massgen_core.findings.teamwork:AgentScore",
    "massgen_core.studies.teamwork:TURNS": "massgen_core.findings.teamwork:EFFECTS",
    "massgen_core.studies.teamwork:Turn": "massgen_core.findings.teamwork:Effect",
    "massgen_core.studies.teamwork:turns_of": "massgen_core.findings.teamwork:effects_of",
    "massgen_core.studies.values": "massgen_core.questions.values",
    "massgen_core.studies.values:Cell": "massgen_core.questions.values:FileValue",
    "massgen_core.studies.values:Line": "massgen_core.questions.values:FileLine",
}

_OLD_MODULES = {old.partition(":")[0] for old in MOVED}


def install() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    """Finds the modules in the table, and leaves all others to Python."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name not in _OLD_MODULES:
            return None
        if name in MOVED:
            is_package = any(old.startswith(f"{name}.") for old in MOVED)
            return ModuleSpec(name, _Loader(name, ""), is_package=is_package)
        spec = PathFinder.find_spec(name, path)
        assert spec and spec.origin
        spec.loader = _Loader(name, spec.origin)
        return spec


class _Loader(SourceFileLoader):
    """Loads a module if it still has a file, and has it look up in the table whatever it lacks."""

    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)
        vars(module)["__getattr__"] = partial(_look_up, module)


def _look_up(module: ModuleType, name: str) -> Any:
    old = module.__name__
    if f"{old}:{name}" in MOVED:
        new, _, new_name = MOVED[f"{old}:{name}"].partition(":")
        return getattr(import_module(new), new_name)
    if f"{old}.{name}" in MOVED:
        return import_module(f"{old}.{name}")
    if name == "__all__":
        return _public_names(module)
    if old in MOVED and not name.startswith("__"):
        return getattr(import_module(MOVED[old]), name)
    raise AttributeError(f"module {old!r} has no attribute {name!r}")


def _public_names(module: ModuleType) -> list[str]:
    """For `from module import *`."""
    old = module.__name__
    home = import_module(MOVED.get(old, old))
    moved_out = [address.partition(":")[2] for address in MOVED if address.startswith(f"{old}:")]
    return [name for name in (*vars(home), *moved_out) if not name.startswith("_")]
