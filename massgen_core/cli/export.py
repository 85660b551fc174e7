"""The `massgen export` command."""

from pathlib import Path
from typing import cast

from massgen_core.cli.terminal import result, say
from massgen_core.reports.export_stored import ExportFormat, SiteOptions, export_stored
from massgen_core.reports.export_types import Private


def export_command(
    ids: list[str],
    output: Path | None,
    format_: ExportFormat | None,
    baseline: str | None,
    include: list[str],
    site_url: str,
) -> int:
    tenths_told: set[int] = set()

    def tell(doing: str, share: float) -> None:
        if (tenths := int(10 * share)) not in tenths_told:
            tenths_told.add(tenths)
            say(f"{doing}: {share:.0%}")

    parts = cast(list[Private], [part.lower() for each in include for part in each.replace(",", " ").split()])
    site = SiteOptions(parts, site_url, lambda what: say(f"What will be published:\n{what}"))
    made = export_stored(ids, output, format_, baseline, tell, site)
    if made.warning:
        say(f"Warning: {made.warning}")
    if output is None:
        result(made.content.decode())
    elif format_ == "site":
        say(f"Open {output / 'index.html'}")
    return 0
