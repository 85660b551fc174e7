"""What a request or a socket is told about a fault. The presenter is told where the log is, and viewers never are."""

from starlette.responses import PlainTextResponse, Response

from massgen_core.faults import contained, fault_of

_NOT_UP_TO_DATE = "This page cannot be kept up to date just now"
_DOING_FOR_VIEWERS = "drawing the viewers' page"
_FOR_VIEWERS = f"{_NOT_UP_TO_DATE}, because of a fault in the presenter's dashboard."

viewers_endpoint = contained[Response](_DOING_FOR_VIEWERS, lambda _: PlainTextResponse(_FOR_VIEWERS, 500))
"""Decorates the handler of a request that viewers can make."""


def endpoint(doing: str) -> contained[Response]:
    """Decorates the handler of a request that only the presenter can make."""
    return contained(doing, lambda fault: PlainTextResponse(fault.message, 500))


def fault_for_presenter(error: Exception) -> str:
    return f"{_NOT_UP_TO_DATE}. {fault_of('drawing it', error).message}"


def fault_for_viewers(error: Exception) -> str:
    fault_of(_DOING_FOR_VIEWERS, error)  # logs it
    return _FOR_VIEWERS
