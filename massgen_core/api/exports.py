"""Writes a case study, a report, a talk, a site or a portable file from Python."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from massgen_core.api.arguments import as_path, require_id
from massgen_core.reports.export_stored import ExportFormat, SiteOptions, export_stored
from massgen_core.reports.export_types import Private


def export(
    id: str | Sequence[str],
    path: str | Path,
    *,
    format: ExportFormat | None = None,
    baseline: str | None = None,
    include: Sequence[Private] = (),
    site_url: str = "",
) -> Path:
    """Writes the run, case study, study or collection with that id, as `massgen export` does, and returns the path.

    `format` defaults to the one that the path's suffix names, or else to JSON. `baseline` is the id of an earlier run
    to compare with. A site is a folder, and takes several ids, `include` and `site_url`. Bad input raises
    `InputError`, and leaves any file that was there as it was.
    """
    ids = list(id) if isinstance(id, list | tuple) and id else [id]
    for each in ids:
        require_id(each)
    path, site = as_path(path, "path"), SiteOptions(include, site_url)
    if warning := export_stored(cast(list[str], ids), path, format, baseline, site=site).warning:
        warnings.warn(warning, stacklevel=2)
    return path
