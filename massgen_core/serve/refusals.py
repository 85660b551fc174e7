"""Errors, in the form that OpenAI's clients read."""

from starlette.responses import JSONResponse

from massgen_core.errors import ConfigError, InputError
from massgen_core.faults import fault_of

RUN_FAILED = 424
"""The status of a run that gave no answer. Clients retry one of 500 or more by themselves, with a whole new run."""


class RefusalError(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code

    @property
    def body(self) -> dict[str, object]:
        kind = "run_error" if self.status == RUN_FAILED else "invalid_request_error"
        return {"error": {"message": str(self), "type": kind, "param": None, "code": self.code}}

    @property
    def response(self) -> JSONResponse:
        headers = {"retry-after": "5"} if self.status == 429 else {"x-should-retry": "false"}
        return JSONResponse(self.body, self.status, headers)


def as_refusal(error: Exception) -> RefusalError:
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, InputError) and not isinstance(error, ConfigError):
        return RefusalError(400, "invalid_request", str(error))
    return RefusalError(RUN_FAILED, "failed", fault_of("serving a request", error).message)
