"""The child process for one local model: fetches it, then serves it on loopback until its parent goes.

It writes JSON lines to standard output: progress, then either the address or an error.
"""

import json
import os
import secrets
import sys
import threading
from pathlib import Path

import xllamacpp

from massgen_core.errors import LocalModelError
from massgen_core.models.local.files import SLOTS, kept_path

_MAX_THREADS = 8


def _say(**message: object) -> None:
    print(json.dumps(message), flush=True)


def _exit_with_parent() -> None:
    # The pipe closes however the parent ends, even on kill -9.
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _file_of(model: str) -> Path:
    if (kept := kept_path(model)).exists():
        return kept
    from massgen_core.models.local.fetch import fetch  # takes seconds to import

    return fetch(model, lambda stage, done, total: _say(stage=stage, done=done, total=total))


def _serve(path: Path, window_tokens: int, key: str) -> xllamacpp.Server:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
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
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = min(cores, _MAX_THREADS)
    params.verbosity = 1
    try:
        return xllamacpp.Server(params)
    except RuntimeError as error:
        raise LocalModelError(
            f"llama.cpp could not load {path.name}. Check that it is a whole GGUF file and fits in memory."
        ) from error


def main(model: str, window_tokens: int) -> None:
    """Fetches and serves `model`."""
    threading.Thread(target=_exit_with_parent).start()
    key = secrets.token_urlsafe()
    try:
        path = _file_of(model)
        _say(stage="loading", done=0, total=0)
        server = _serve(path, window_tokens, key)
    except LocalModelError as error:
        _say(error=str(error))
    except Exception as error:  # noqa: BLE001  (the process ends here, and reports the cause)
        _say(error=f"Could not prepare {model}: {error}. Check the connection and free disk space, then run again.")
    else:
        _say(url=f"{server.listening_address}/v1", key=key)
        threading.Event().wait()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
