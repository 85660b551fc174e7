"""The `massgen export` command."""

from pathlib import Path

from massgen_core.cli.terminal import result, say
from massgen_core.reports.export_stored import ExportFormat, export_stored


def export_command(any_id: str, output: Path | None, format_: ExportFormat | None, baseline: str | None) -> int:
    tenths_told: set[int] = set()

    def tell(doing: str, share: float) -> None:
        if (tenths := int(10 * share)) not in tenths_told:
            tenths_told.add(tenths)
            say(f"{doing}: {share:.0%}")

    made = export_stored(any_id, output, format_, baseline, tell)
    if made.warning:
        say(f"Warning: {made.warning}")
    if output is None:
        result(made.content.decode())
    return 0
