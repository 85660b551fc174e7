"""The child process for one local model: fetches it, then serves it on loopback until its parent goes.

It writes JSON lines to standard output: progress, then either the address or an error. `output.py` reads them.
"""

import json
import os
import secrets
import sys
import threading
import traceback
from pathlib import Path
from typing import BinaryIO

import xllamacpp

from massgen_core.errors import LocalModelError
from massgen_core.models.local.files import SLOTS, kept_path
from massgen_core.system.pipes import take_parents_pipe

_MAX_THREADS = 8
_AS_MANY_AS_FIT = -1  # none, if the wheel was built without a GPU backend


def _say(**message: object) -> None:
    # One write that opens with a line break, since llama.cpp prints to the same pipe and may be in mid-line.
    sys.stdout.write(f"\n{json.dumps(message)}\n")
    sys.stdout.flush()


def _exit_with_parent(pipe: BinaryIO) -> None:
    # The pipe closes however the parent ends, even on kill -9.
    os.read(pipe.fileno(), 1)
    os._exit(0)


def _file_of(model: str, sizes: dict[str, int]) -> Path:
    """Gets the model's GGUF file, and notes in `sizes` how much there is to download and to convert."""
    kept = kept_path(model)
    if kept.exists():
        return kept
    from massgen_core.models.local.fetch import fetch  # takes seconds to import

    return fetch(
        model,
        lambda stage, done, total: _say(stage=stage, done=done, total=total, **sizes),
        lambda download, convert: sizes.update(download_bytes=download, convert_bytes=convert),
    )


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _serve(path: Path, window_tokens: int, key: str) -> xllamacpp.Server:
    threads = min(_usable_cores(), _MAX_THREADS)
    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [key]
    params.ui = False
    params.n_parallel = SLOTS
    params.n_ctx = window_tokens * SLOTS
    params.warmup = False
    params.cache_ram_mib = 1024
    # Small batches let a Stop take effect, and other agents keep writing, while a long prompt is read.
    params.n_batch = 128
    params.cpuparams.n_threads = threads
    params.cpuparams_batch.n_threads = threads
    params.cpuparams.poll = params.cpuparams_batch.poll = 0  # sleep between jobs, as another model may need the cores
    params.n_gpu_layers = _AS_MANY_AS_FIT
    params.verbosity = 1
    try:
        return xllamacpp.Server(params)
    except RuntimeError as error:
        raise LocalModelError(
            f"llama.cpp could not load {path.name}. Check that it is a whole GGUF file and fits in memory."
        ) from error


def _explain(model: str, error: Exception) -> str:
    if isinstance(error, OSError):
        return f"Could not prepare {model}: {error}. Check the connection and free disk space, then run again."
    return f"Could not prepare {model} ({type(error).__name__}: {error})."


def main(model: str, window_tokens: int) -> None:
    """Fetches and serves `model`."""
    # A daemon, or a crash of the main thread would leave the process alive and its parent waiting.
    threading.Thread(target=_exit_with_parent, args=[take_parents_pipe()], daemon=True).start()
    key = secrets.token_urlsafe()
    sizes: dict[str, int] = {}
    try:
        path = _file_of(model, sizes)
        _say(stage="loading", done=0, total=0, **sizes)
        server = _serve(path, window_tokens, key)
    except LocalModelError as error:
        _say(error=str(error))
    except Exception as error:  # noqa: BLE001  (the process ends here, and reports the cause)
        traceback.print_exc()
        _say(error=_explain(model, error))
    else:
        _say(url=f"{server.listening_address}/v1", key=key)
        threading.Event().wait()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
