"""Turns a model's name into one GGUF file on disk, downloading and converting at most once.

A file gets its final name only when it is whole, so an interruption leaves nothing that looks usable.
"""

import json
import re
import shutil
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from pathlib import Path

from filelock import FileLock
from huggingface_hub import HfApi, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]  # the HTTP library that it uses

from massgen_core.config.local_models import KNOWN
from massgen_core.errors import LocalModelError
from massgen_core.models.local.convert import check_layout, convert, converted_bytes
from massgen_core.models.local.download import Download, download_all
from massgen_core.models.local.files import cached_folder, free_bytes, hub_cache, kept_path
from massgen_core.models.local.quants import choose_gguf

Report = Callable[[str, int, int], None]
"""A callback that is given a stage, and how many of how many bytes or tensors are done."""
Announce = Callable[[int, int], None]
"""A callback that is given the bytes to download and the bytes to convert, before the work begins."""

_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
_HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?:[:/](?P<wanted>.+))?")
_NOT_SERVED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


def fetch(model: str, report: Report, announce: Announce = lambda *_: None) -> Path:
    """Gets the GGUF file for `model`: a file, a folder, `owner/repo`, `owner/repo:QUANT` or `owner/repo/file.gguf`."""
    target = kept_path(model)
    if target.exists():
        return target
    local = cached_folder(model) or Path(model).expanduser()
    if local.is_file():
        return local
    if local.is_dir():
        ggufs = [file.name for file in local.glob("*.gguf")]
        if ggufs:
            return local / choose_gguf(ggufs, "")
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            fetcher = _Fetcher(model, target, report, announce)
            if local.is_dir():
                fetcher.from_folder(local)
            else:
                fetcher.from_hub()
    return target


class _Fetcher:
    """Downloads or converts one model into `target`."""

    def __init__(self, model: str, target: Path, report: Report, announce: Announce) -> None:
        self._model, self._target, self._report, self._announce = model, target, report, announce

    def from_folder(self, folder: Path) -> None:
        weights_bytes = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
        self._announce(0, weights_bytes)
        self._convert(folder)

    def from_hub(self) -> None:
        name = _HUB_NAME.fullmatch(self._model)
        if not name or name["repo"].endswith(".gguf"):
            raise LocalModelError(
                f"“{self._model}” is not a file or folder here, nor a Hugging Face name. "
                "Write a path, or owner/repository."
            )
        repo = name["repo"]
        try:
            if not self._from_publishers_gguf():
                self._from_repository(repo, name["wanted"] or "")
        except GatedRepoError as error:
            raise LocalModelError(f"{repo} is gated. Accept its terms on Hugging Face and set HF_TOKEN.") from error
        except (RepositoryNotFoundError, HFValidationError) as error:
            raise LocalModelError(f"Hugging Face has no model named {repo}. Check the spelling.") from error
        except httpx.TransportError as error:
            raise LocalModelError(
                f"Could not download {repo}: {error}. Check the connection, then run again."
            ) from error

    def _from_publishers_gguf(self) -> bool:
        """Downloads the publisher's GGUF file, if any. A temporary fault is raised, as the weights are far larger."""
        known = KNOWN.get(self._model)
        if known is None or not known.ready_made:
            return False
        try:
            self._from_repository(known.ready_made, "")
        except HfHubHTTPError as error:
            if error.response.status_code in _NOT_SERVED:
                return False
            raise
        return True

    def _from_repository(self, repo: str, wanted: str) -> None:
        info = HfApi().model_info(repo, files_metadata=True)
        listed = {file.rfilename: file.size for file in info.siblings or []}
        ggufs = [file for file in listed if file.endswith(".gguf")]
        if ggufs:
            ((file, size),) = _sizes(repo, [choose_gguf(ggufs, wanted)], listed).items()
            self._from_gguf(repo, file, size)
            return
        weights = [file for file in listed if re.fullmatch(r"model[^/]*\.safetensors", file)]
        if not weights:
            raise LocalModelError(f"{repo} has no GGUF or safetensors weights. Choose a GGUF repository.")
        tokenizer = [file for file in listed if file in _TOKENIZER_FILES]
        self._from_safetensors(repo, _sizes(repo, tokenizer + weights, listed))

    def _from_gguf(self, repo: str, file: str, size: int) -> None:
        folder = self._target.with_suffix(".download")
        download = Download(hf_hub_url(repo, file), size, self._target, folder)
        self._check_room(self._target.parent, download.bytes_left)
        self._announce(size, 0)
        download_all([download], partial(self._report, "downloading"))
        shutil.rmtree(folder)

    def _from_safetensors(self, repo: str, sizes: dict[str, int]) -> None:
        # Refuse an unknown layout before downloading gigabytes of it.
        config_file = Path(hf_hub_download(repo, "config.json"))
        config = json.loads(config_file.read_bytes())
        check_layout(config)
        all_bytes = sum(sizes.values())
        snapshot, stored = config_file.parent, config_file.parents[2]
        # The cache is shared with other data folders, whose downloads of this model would join ours.
        with FileLock(hub_cache() / ".locks" / stored.name / "massgen.lock"):
            missing = [
                Download(hf_hub_url(repo, file, revision=snapshot.name), size, snapshot / file, stored / "blobs")
                for file, size in sizes.items()
                if not (snapshot / file).exists()
            ]
            self._check_room(hub_cache(), sum(each.bytes_left for each in missing) + converted_bytes(config, all_bytes))
            self._announce(sum(each.size for each in missing), all_bytes)
            download_all(missing, partial(self._report, "downloading"))
        self._convert(snapshot)

    def _check_room(self, folder: Path, needed_bytes: int) -> None:
        free = free_bytes(folder)
        if free < needed_bytes:
            raise LocalModelError(
                f"{self._model} needs {needed_bytes / 1e9:.1f} GB of disk, and {free / 1e9:.1f} GB is free. "
                "Make room, or set MASSGEN_HOME and HF_HOME to folders on another disk, then run again."
            )

    def _convert(self, folder: Path) -> None:
        unfinished = self._target.with_suffix(".partial")
        try:
            convert(folder, unfinished, partial(self._report, "converting"))
            unfinished.replace(self._target)
        finally:
            unfinished.unlink(missing_ok=True)


def _sizes(repo: str, files: list[str], listed: dict[str, int | None]) -> dict[str, int]:
    """The size of each file. A mirror may list none, and is then asked for each."""
    return {file: listed[file] or get_hf_file_metadata(hf_hub_url(repo, file)).size or 0 for file in files}
