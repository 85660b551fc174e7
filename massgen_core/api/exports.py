"""Writes a case study, a report, a talk or a portable run from Python."""

import warnings
from pathlib import Path

from massgen_core.api.arguments import as_path, require_id
from massgen_core.reports.export_stored import ExportFormat, export_stored


def export(id: str, path: str | Path, *, format: ExportFormat | None = None, baseline: str | None = None) -> Path:
    """Writes the run, case study or study with that id to `path`, as `massgen export` does, and returns the path.

    `format` defaults to the one that the path's suffix names, or else to JSON. `baseline` is the id of an earlier run
    to compare with. Bad input raises `InputError`, and leaves any file that was there as it was.
    """
    require_id(id)
    path = as_path(path, "path")
    if warning := export_stored(id, path, format, baseline).warning:
        warnings.warn(warning, stacklevel=2)
    return path
