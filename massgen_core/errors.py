"""The errors people see. Each message says what failed and what to do."""


class MassGenError(Exception):
    """A fault that is shown as its message, never as a traceback."""


class InputError(MassGenError):
    """A prompt, file or run id that cannot be used."""


class ConfigError(InputError):
    """A team that cannot be used."""


class StoreError(MassGenError):
    """The stored runs cannot be read or written."""


class InternalError(MassGenError):
    """A fault in our own code. It has been logged, and the message says where."""


class EngineError(MassGenError):
    """The engine process cannot be reached."""


class StuckError(MassGenError):
    """After a resume or a sleep, an agent could not be reached. The run is interrupted, and can be resumed."""


class InquiryError(MassGenError):
    """An interview or a probe failed or was stopped. Its run is as it was."""


class RegressionError(MassGenError):
    """A study was to fail on a regression, and either has one or cannot rule one out."""


class LocalModelError(MassGenError):
    """A local model cannot be downloaded, converted or started."""


class MissingKeyError(ConfigError):
    """All that a team lacks is keys, which a page can ask for."""

    def __init__(self, message: str, lacking: str = "") -> None:
        super().__init__(message)
        self.lacking = lacking
        """The message without its advice."""
