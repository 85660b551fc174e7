"""Writes a case study, a study's report or a talk."""

from pathlib import Path

from massgen_core.cli.terminal import result, say
from massgen_core.errors import InputError
from massgen_core.reports.case_study import document_for
from massgen_core.reports.exports import Format, export
from massgen_core.reports.talks.files import TalkFormat, talk_file
from massgen_core.reports.talks.makers import handout, subjects_named
from massgen_core.store.runs import Store
from massgen_core.system.atomic import write_file


def export_document(any_id: str, baseline: str | None, format_: Format, output: Path | None) -> int:
    if output is None and format_ in ("pdf", "md"):
        raise InputError(f"--format {format_} needs a file to write. Add -o case-study.{format_}")
    _check_folder(output)
    with Store() as store:
        document = document_for(store, any_id, baseline)
    made = export(document, format_, output.stem if output else "")
    if made.warning:
        say(f"Warning: {made.warning}")
    if output is None:
        result(made.content.decode())
        return 0
    write_file(output, made.content, made.beside)
    return 0


def export_talk(any_id: str, baseline: str | None, format_: TalkFormat, output: Path | None) -> int:
    if output is None:
        raise InputError(f"--format {format_} needs a file to write. Add -o talk.{format_}")
    _check_folder(output)
    with Store() as store:
        talk = handout(store, subjects_named(store, any_id, baseline))
    if talk.warning:
        say(f"Warning: {talk.warning}")
    tenths_told: set[int] = set()

    def tell(doing: str, share: float) -> None:
        if (tenths := int(10 * share)) not in tenths_told:
            tenths_told.add(tenths)
            say(f"{doing}: {share:.0%}")

    write_file(output, talk_file(talk, format_, tell))
    return 0


def _check_folder(output: Path | None) -> None:
    if output and not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: its folder does not exist. Create it, or choose another with -o.")
