"""Owns one engine and its scene, and serializes the calls that use them."""

import ctypes
import os
import sys
import threading
import warnings
import weakref
from dataclasses import dataclass
from typing import Any

from ._arrays import convert_integer
from ._errors import CANCELLED_CODE, ClosedError, TinctWarning, create_exception
from ._library import (
    TinctEngineOptions,
    TinctError,
    TinctLoadOptions,
    WarningLog,
    call_checked,
    create_string_array,
    library,
)

MAX_THREAD_COUNT = 256


@dataclass(frozen=True)
class SessionOptions:
    threads: int
    plugin_dirs: tuple[str, ...]
    asset_dirs: tuple[str, ...]
    strict: bool


def _destroy_handles(scene: ctypes.c_void_p, engine: ctypes.c_void_p, _warning_log: WarningLog) -> None:
    """Sets `scene` and `engine` to null first, which the library rejects. `_warning_log` must outlive `engine`."""
    scene_address, engine_address = scene.value, engine.value
    scene.value = engine.value = None
    library.tinct_scene_destroy(scene_address)
    library.tinct_engine_destroy(engine_address)


def _find_caller_stack_level() -> int:
    """The `stacklevel` of the first frame outside this package, for a warning that the caller issues."""
    frame, stack_level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, stack_level = frame.f_back, stack_level + 1
    return stack_level


def issue_warnings(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, TinctWarning, stacklevel=_find_caller_stack_level())


class Session:
    """`with session:` locks the session, raises if it is closed, and issues the library's warnings at the end."""

    def __init__(self, options: SessionOptions, path: bytes | None = None, overrides: tuple[str, ...] = ()) -> None:
        self.options = options
        self.scene = ctypes.c_void_p()
        self._engine = ctypes.c_void_p()
        self._lock = threading.RLock()
        self._error = TinctError()
        self._warning_log = WarningLog()
        self._finalizer = weakref.finalize(self, _destroy_handles, self.scene, self._engine, self._warning_log)
        # At exit, a daemon thread may still be rendering.
        self._finalizer.atexit = False  # type: ignore[misc]
        with _session_registry_lock:
            _sessions.add(self)
        self._create_engine()
        self._create_scene(path, overrides)
        issue_warnings(self._drain_warnings())

    def _create_engine(self) -> None:
        options = TinctEngineOptions(
            convert_integer(self.options.threads, "threads", 0, MAX_THREAD_COUNT),
            create_string_array(self.options.plugin_dirs),
            ctypes.cast(library.tinct_python_append_warning, ctypes.c_void_p),
            ctypes.addressof(self._warning_log),
        )
        self._engine.value = call_checked(library.tinct_engine_create, options)

    def _create_scene(self, path: bytes | None, overrides: tuple[str, ...]) -> None:
        options = TinctLoadOptions(
            create_string_array(self.options.asset_dirs), create_string_array(overrides), strict=self.options.strict
        )
        if path is None:
            self.scene.value = call_checked(library.tinct_scene_create, self._engine, options)
        else:
            self.scene.value = self.call_interruptibly(library.tinct_python_load_scene, self._engine, path, options)

    def close(self) -> None:
        with self._lock:
            self._finalizer()

    def __enter__(self) -> None:
        self._lock.acquire()
        if not self.scene:
            self._lock.release()
            raise ClosedError("the scene is closed")

    def __exit__(self, *_exception: object) -> None:
        try:
            messages = self._drain_warnings()
        finally:
            self._lock.release()
        issue_warnings(messages)

    def call_function(self, function: Any, *arguments: object) -> Any:
        """Calls `function(scene, *arguments, error)`, and raises the error if it fails."""
        result = function(self.scene, *arguments, self._error)
        if not result:
            raise create_exception(self._error.code, self._error.message)
        return result

    def call_interruptibly(self, function: Any, *arguments: object) -> Any:
        """Calls `function` of support.h with `arguments`, and retries if SIGINT cancels it but no handler raises."""
        engine_to_cancel = self._engine if threading.current_thread() is threading.main_thread() else None
        while not (result := function(engine_to_cancel, *arguments, self._error)):
            if self._error.code != CANCELLED_CODE:
                raise create_exception(self._error.code, self._error.message)
        return result

    def _drain_warnings(self) -> list[str]:
        log = self._warning_log
        if log.text_size == 0:
            return []
        text = ctypes.string_at(ctypes.addressof(log) + WarningLog.text.offset, log.text_size - 1)
        messages = text.decode(errors="replace").split("\0")
        if log.dropped_count:
            messages.append(f"{log.dropped_count} further warnings were omitted")
        log.text_size = log.dropped_count = 0
        return messages


# A fork waits for the calls on other threads, so that the child inherits each scene unlocked and consistent.
_sessions: weakref.WeakSet[Session] = weakref.WeakSet()
_session_registry_lock = threading.RLock()
_sessions_locked_for_fork: list[Session] = []


def _lock_all_sessions() -> None:
    _session_registry_lock.acquire()
    for session in list(_sessions):
        session._lock.acquire()
        _sessions_locked_for_fork.append(session)


def _unlock_all_sessions() -> None:
    while _sessions_locked_for_fork:
        _sessions_locked_for_fork.pop()._lock.release()
    _session_registry_lock.release()


os.register_at_fork(
    before=_lock_all_sessions, after_in_parent=_unlock_all_sessions, after_in_child=_unlock_all_sessions
)
