"""Calls into the shared library. `frontends/python/interface.h` is the other half."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import json
import math
import operator
import os
import sys
import threading
from collections.abc import Callable, Generator, Mapping
from ctypes import c_bool, c_char, c_char_p, c_size_t, c_void_p
from pathlib import Path
from typing import Any


class _Message(ctypes.Structure):
    _fields_ = (
        ("kind", c_char_p),
        ("data", c_void_p),
        ("size", c_size_t),
        ("reply", c_char_p),
        ("reply_size", c_size_t),
        ("is_handled", c_bool),
    )


_Callback = ctypes.CFUNCTYPE(None, c_void_p)
_NAME = "libregraft-python.dll" if sys.platform == "win32" else "libregraft-python.so"
_LIBRARY = ctypes.CDLL(str(Path(__file__).with_name("lib") / _NAME))


def _declare(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    """The function releases the GIL."""
    return ctypes.CFUNCTYPE(result, *parameters)((name, _LIBRARY))


_call = _declare("regraft_call", None, c_void_p, c_char_p, c_char_p, _Callback)
_close = _declare("regraft_close", None, c_void_p)
_hash = _declare("regraft_hash", c_size_t, c_char_p, c_size_t)


def hash_of(data: bytes) -> int:
    return int(_hash(data, len(data)))


class Session:
    """Runs the commands of `commands.cc`, and owns what they leave in the library."""

    # Python would drop a Ctrl-C that lands in a `__del__`, so this one runs no bytecode.
    __del__ = property(operator.attrgetter("_close"))

    def __init__(self) -> None:
        self._handle = ctypes.pointer(c_void_p())
        self._close = functools.partial(_close, self._handle)
        # By process, since a fork lacks the thread that may have held its parent's.
        self._locks: dict[int, threading.RLock] = {}

    def call(self, command: str, /, **arguments: object) -> bytes:
        lent: list[bytes] = []
        answers: list[bytes] = []
        raised: list[BaseException] = []

        def handle(kind: str, data: bytes) -> bytes | None:
            if kind == "error":
                raise self._exception(json.loads(data), arguments)
            if kind != "answer":
                return self._reply(kind, data)
            answers.append(data)
            return None

        plain = {}
        for name, value in arguments.items():
            try:
                plain[name] = self._plain(value, lent)
            except (TypeError, UnicodeError):
                raise _wrong_type(name, value) from None
        request = json.dumps(plain).encode()
        lock = self._locks.setdefault(os.getpid(), threading.RLock())
        with lock, contextlib.closing(_serve(handle, raised)) as server:
            next(server)
            _call(self._handle, command.encode(), request, _Callback(server.send))
        if raised:
            raise raised.pop()
        return answers.pop()

    def text(self, command: str, /, **arguments: object) -> str:
        return self.call(command, **arguments).decode(errors="replace")

    def json(self, command: str, /, **arguments: object) -> Any:
        return json.loads(self.call(command, **arguments))

    def _plain(self, value: Any, lent: list[bytes]) -> object:
        """As `call.h` reads it. Bytes are not copied, so `lent` has to outlive the call."""
        if isinstance(value, str):
            value.encode()  # It refuses a lone surrogate.
            return value
        if value is None or isinstance(value, int):
            return value
        if isinstance(value, bytes):
            lent.append(value)
            return {"address": ctypes.cast(c_char_p(value), c_void_p).value, "size": len(value)}
        if isinstance(value, list | tuple):
            return [self._plain(each, lent) for each in value]
        if isinstance(value, Mapping):
            return {"items": self._plain(list(value.items()), lent)}
        with contextlib.suppress(TypeError):
            return operator.index(value)
        return float(value) if math.isfinite(value) else {"float": str(float(value))}

    def _reply(self, kind: str, data: bytes) -> bytes | None:
        """Handles a message that comes before the answer."""
        return None

    def _exception(self, error: Mapping[str, Any], arguments: Mapping[str, object]) -> Exception:
        if error["kind"] == "TypeError":
            return _wrong_type(error["text"], arguments[error["text"]])
        return (MemoryError if error["kind"] == "MemoryError" else RuntimeError)(error["text"])


def _wrong_type(name: str, value: object) -> TypeError:
    return TypeError(f"{name!r} cannot be {value!r:.200}; help() gives its type")


def _serve(
    handle: Callable[[str, bytes], bytes | None], raised: list[BaseException]
) -> Generator[None, int, None]:
    """Is sent the address of each message. After an exception, it handles no more.

    ctypes drops what a callback raises, and Ctrl-C can strike a function before its `try`. A
    generator is already inside its `try` when it is resumed.
    """
    try:
        while True:
            message = _Message.from_address((yield))
            # `ctypes.string_at` ends at 2 GiB.
            data = (c_char * message.size).from_address(message.data).raw
            message.reply = reply = handle(message.kind.decode(), data) or b""
            message.reply_size = len(reply)
            message.is_handled = True
    except GeneratorExit:
        return
    except BaseException as error:
        raised.append(error)
    while True:
        yield
