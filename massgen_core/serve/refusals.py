"""An error, in the form that OpenAI's clients read."""

from starlette.responses import JSONResponse

RUN_FAILED = 424
"""Clients retry a status of 500 or more by themselves, and each retry would be a whole new run."""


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
