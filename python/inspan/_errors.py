class Error(Exception):
    """Bad input, or a failure while running. The message names the cause.

    `code` is stable: "invalid_argument", "not_found", "bad_input", "too_large" and so on.
    """

    __module__ = "inspan"
    code: str

    def __init__(self, message: str, code: str = "invalid_argument") -> None:
        super().__init__(message)
        self.code = code


class CopyNeededError(Error, ValueError):
    """NumPy raises a ValueError when copy=False cannot be honoured."""
