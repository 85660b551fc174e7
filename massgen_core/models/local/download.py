"""Downloads files from Hugging Face, going on from wherever an earlier download was stopped.

`huggingface_hub` itself starts each download afresh, under a new name, and leaves that file behind if it is killed.
"""

import hashlib
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import get_hf_file_metadata
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from tqdm import tqdm

from massgen_core.errors import LocalModelError

_SHA256_CHARS = 64
_ABANDONED_AFTER_S = 60


class Download:
    """One resumable download to `target`. The partial file in `folder` is named by content, so versions never mix."""

    def __init__(self, url: str, size: int, target: Path, folder: Path) -> None:
        self.size = size
        self._url, self._target, self._folder = url, target, folder

    @property
    def bytes_left(self) -> int:
        if self._target.exists():
            return 0
        return max(self.size - sum(partial.stat().st_size for partial in self._partials()), 0)

    def finish(self, on_progress: Callable[[], None]) -> None:
        etag = Path(get_hf_file_metadata(self._url).etag or "").name
        partial = self._folder / f"{self._target.name}.{etag}.incomplete"
        self._folder.mkdir(parents=True, exist_ok=True)
        left_by_the_hub = [file for file in self._folder.glob(f"{etag}.*.incomplete") if _is_abandoned(file)]
        for useless in {*self._partials(), *left_by_the_hub} - {partial}:
            useless.unlink()
        was_begun = partial.exists()
        if self.bytes_left or not was_begun:
            self._receive(partial, on_progress)
        if was_begun and not self._is_intact(partial, etag):
            partial.unlink()
            self._receive(partial, on_progress)
        partial.replace(self._target)

    def _partials(self) -> list[Path]:
        return list(self._folder.glob(f"{self._target.name}.*.incomplete"))

    def _receive(self, partial: Path, on_progress: Callable[[], None]) -> None:
        class Progress(tqdm):  # type: ignore[misc]
            def __init__(self, *_: Any, **__: Any) -> None:
                super().__init__(disable=True)

            def update(self, n: int = 1) -> None:
                file.flush()
                on_progress()

        with partial.open("ab") as file:
            http_get(self._url, file, resume_size=file.tell(), headers=build_hf_headers(), tqdm_class=Progress)
        if self.bytes_left:
            raise LocalModelError(
                f"The download of {self._target.name} ended early. Run again, and it goes on from there."
            )

    def _is_intact(self, partial: Path, etag: str) -> bool:
        """Checks a resumed file, which a power cut may have damaged. The hub names a large file by its SHA-256."""
        if len(etag) != _SHA256_CHARS:
            return partial.stat().st_size == self.size
        with partial.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == etag


def _is_abandoned(file: Path) -> bool:
    return time.time() - file.stat().st_mtime > _ABANDONED_AFTER_S


def download_all(downloads: Sequence[Download], report: Callable[[int, int], None]) -> None:
    """Downloads the files, and reports the bytes done and their total. Progress never falls, even on a restart."""
    total = sum(each.size for each in downloads)
    done = 0

    def on_progress() -> None:
        nonlocal done
        done = max(done, total - sum(each.bytes_left for each in downloads))
        report(done, total)

    for download in downloads:
        on_progress()
        download.finish(on_progress)
        on_progress()
