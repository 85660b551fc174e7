"""Exports a stored run, case study, study or collection in any format, for the command and for the Python API.

Each format's writer is imported when it is used, since most are slow to load.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from massgen_core.errors import InputError
from massgen_core.reports.export_types import Export, OnProgress, Private
from massgen_core.system.atomic import write_file

ExportFormat = Literal["html", "md", "pdf", "issue", "pptx", "mp4", "json", "site"]

_FORMAT_BY_SUFFIX: dict[str, ExportFormat] = {
    f".{each}": each for each in get_args(ExportFormat) if each not in ("issue", "site")
}
_FORMAT_BY_SUFFIX[".htm"] = "html"
_NOT_WRITTEN = (
    ".doc",
    ".docx",
    ".odt",
    ".rtf",
    ".ppt",
    ".odp",
    ".key",
    ".xls",
    ".xlsx",
    ".csv",
    ".png",
    ".gif",
    ".mov",
)
"""Suffixes of other kinds of document, under which JSON would be a surprise."""
_EXAMPLE_FILES = {"pdf": "case-study.pdf", "md": "case-study.md", "pptx": "talk.pptx", "mp4": "talk.mp4"}
"""The formats that can only go to a file, each with a name to suggest."""


class SiteOptions(NamedTuple):
    include: Sequence[Private] = ()
    address: str = ""
    before_writing: Callable[[str], None] = lambda _: None
    """A function that is told what will leave the computer."""


def export_stored(
    ids: Sequence[str],
    path: Path | None,
    format_: ExportFormat | None = None,
    baseline: str | None = None,
    on_progress: OnProgress = lambda doing, share: None,
    site: SiteOptions = SiteOptions(),  # noqa: B008  (never changed)
) -> Export:
    """Makes the export, and writes it if there is a `path`. The format defaults to the path's suffix, or else JSON."""
    suffix = path.suffix.lower() if path else ""
    if format_ is None and suffix in _NOT_WRITTEN:
        raise InputError(f"There is no export to a {suffix} file. Use one of {', '.join(_FORMAT_BY_SUFFIX)}.")
    format_ = format_ or _FORMAT_BY_SUFFIX.get(suffix, "json")
    if format_ not in get_args(ExportFormat):
        raise InputError(f"There is no format “{format_}”. Choose one of {', '.join(get_args(ExportFormat))}.")
    if format_ == "site":
        return _site(ids, path, baseline, site, on_progress)
    if len(ids) != 1 or site.include or site.address:
        raise InputError("Several ids, --include and --site-url are for a site. Add --format site -o FOLDER")
    if baseline and format_ == "json":
        raise InputError("--baseline is for a case study or a talk. Add --format html, md, pdf, pptx or mp4.")
    if path is None and format_ in _EXAMPLE_FILES:
        raise InputError(f"--format {format_} needs a file to write. Add -o {_EXAMPLE_FILES[format_]}")
    if path and not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: its folder does not exist. Create it, or choose another place.")
    made = _made(ids[0], format_, baseline, path.stem if path else "", on_progress)
    if path:
        write_file(path, made.content, made.beside)
    return made


def _site(
    ids: Sequence[str], folder: Path | None, baseline: str | None, options: SiteOptions, on_progress: OnProgress
) -> Export:
    from massgen_core.reports.library.cases import gathered
    from massgen_core.reports.library.publication import Publication
    from massgen_core.reports.library.site import build_site
    from massgen_core.reports.library.site_files import write_folder
    from massgen_core.store.runs import Store

    if folder is None or folder.is_file():
        raise InputError("--format site needs a folder to write. Add -o FOLDER")
    if not set(options.include).issubset(get_args(Private)):
        raise InputError(f"What a site can include is a list of these: {', '.join(get_args(Private))}.")
    with Store() as store:
        publication = Publication(store, gathered(store, ids, baseline), options.include)
        options.before_writing(publication.what_leaves)
        site = build_site(publication, options.address, on_progress)
    write_folder(folder, site.files)
    return Export(site.files["index.html"], warning=site.warning)


def _made(any_id: str, format_: ExportFormat, baseline: str | None, stem: str, on_progress: OnProgress) -> Export:
    from massgen_core.reports.library.collection import collection_with_id, is_collection
    from massgen_core.store.runs import Store
    from massgen_core.studies.recording import RECORDED_ID, add_recorded_study

    with Store() as store:
        if any_id == RECORDED_ID:
            add_recorded_study(store)
        if is_collection(any_id) and format_ not in ("pptx", "mp4"):
            from massgen_core.reports.library.portable import to_file

            if format_ != "json":
                raise InputError("A collection is exported as site, pptx, mp4 or json. Add --format site -o FOLDER")
            return Export(to_file(store, collection_with_id(store, any_id)).encode())
        if format_ == "json":
            from massgen_core.transfer.portable import to_portable
            from massgen_core.transfer.recordings import stored_run

            return Export(to_portable(store, stored_run(store, any_id).start.run_id).encode())
        if format_ == "pptx" or format_ == "mp4":
            from massgen_core.reports.talks.files import talk_file
            from massgen_core.reports.talks.makers import handout, talk_ids

            talk = handout(store, talk_ids(store, any_id, baseline))
            return Export(talk_file(talk, format_, on_progress), warning=talk.warning)
        assert format_ != "site"
        from massgen_core.reports.case_study import document_for
        from massgen_core.reports.exports import export

        return export(document_for(store, any_id, baseline), format_, stem)
