"""The exception types, and their correspondence to TinctErrorCode."""


class Error(Exception):
    """The base class of Tinct's exceptions."""


class InputError(Error, ValueError):
    """An argument, a key or a file is invalid or unsupported, or exceeds a limit."""


class NotFoundError(Error, LookupError):
    """A file, a plugin or a named object does not exist."""


class FileError(Error, OSError):
    """A system call or a subprocess failed."""


class PluginError(Error):
    """A plugin is invalid or failed."""


class ClosedError(Error, ValueError):
    """The scene is closed."""


class TinctWarning(UserWarning):
    """A part of the input was ignored or repaired."""


CANCELLED_CODE = 9
_EXCEPTION_TYPES_BY_CODE: dict[int, type[Exception]] = {
    3: NotFoundError,
    6: MemoryError,
    7: FileError,
    8: PluginError,
    CANCELLED_CODE: Error,
    10: FileError,
}


def create_exception(code: int, message: bytes) -> Exception:
    return _EXCEPTION_TYPES_BY_CODE.get(code, InputError)(message.decode(errors="replace"))
