"""The one kind of error that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Something that the user can put right. It is shown as its message alone."""


class Paused(InputError):
    """A job was stopped on purpose, and has saved its state."""


class NeedsOption(ValueError):
    """A scan is ambiguous. The option has one name, but a command and a configuration spell it differently."""

    def __init__(self, problem: str, option: str, example: str = "") -> None:
        self.problem, self.option, self.example = problem, option, example

    def spelled(self, prefix: str) -> str:
        advice = f"{self.problem}; set {prefix}{self.option}"
        return f"{advice}, for example to {self.example}" if self.example else advice

    def __str__(self) -> str:
        return self.spelled("--")


@contextmanager
def reading(path: object, *errors: type[Exception]) -> Iterator[None]:
    """Blames `path` for whatever goes wrong while it is parsed."""
    malformed: tuple[type[Exception], ...] = (ValueError, TypeError, IndexError, OverflowError, *errors)
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except KeyError as error:
        raise InputError(f"{path}: {error} is missing") from error
    except malformed as error:
        cause = " ".join(str(error).split())[:400] or "it is malformed"
        raise InputError(f"{path}: {cause}") from error


def some(names: list[str], most: int = 20) -> str:
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed
