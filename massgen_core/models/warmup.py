"""Loads LiteLLM, which takes seconds, once for each process and without holding up the event loop."""

import asyncio
import gc
import threading
from concurrent.futures import Future
from functools import cache

_OBJECTS_BETWEEN_COLLECTIONS = 10_000


async def load_adapter() -> None:
    await asyncio.wrap_future(_loading())


def load_in_own_process() -> None:
    """Starts the loading, and keeps the garbage collector off what it makes, which a library must not decide.

    Collecting among those million lasting objects slows the import, and later stalls every stream.
    """

    def settle(_: object) -> None:
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()

    gc.disable()
    _loading().add_done_callback(settle)


@cache
def _loading() -> Future[None]:
    loaded: Future[None] = Future()
    loaded.set_running_or_notify_cancel()  # from here on, a waiter that gives up cannot cancel it

    def load() -> None:
        try:
            from massgen_core.models import adapter, library  # noqa: F401

            asyncio.run(library.warm_up())
        except Exception as error:  # noqa: BLE001  (raised again in whoever waits)
            loaded.set_exception(error)
        else:
            loaded.set_result(None)

    # A daemon, so that Ctrl-C need not wait for it.
    threading.Thread(target=load, daemon=True).start()
    return loaded
