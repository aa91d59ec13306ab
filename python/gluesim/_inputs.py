"""Paths, bytes and dicts as the inputs that the library reads."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
from typing import Any

from ._errors import ArgumentError, InputError

Files = dict[bytes, bytes]
"""What is held in memory, by the names that stand in for paths."""


def encoded(text: str, what: str) -> bytes:
    if "\0" in text:
        raise InputError(f"{what}: it holds a NUL character")
    try:
        return os.fsencode(text)
    except UnicodeEncodeError as error:
        raise InputError(f"{what}: {error}") from None


def duration_text(duration: timedelta) -> str:
    return f"{duration.total_seconds()!r}s"


def plain(value: Any) -> Any:
    """A numpy number or array as Python's own. Anything else as it is."""
    if not hasattr(value, "tolist"):
        return value
    # Python has no nanoseconds, so numpy would give a time as a bare count of them.
    if (kind := getattr(getattr(value, "dtype", None), "kind", "")) in ("m", "M"):
        value = value.astype(f"{kind}8[us]")
    return value.tolist()


def _for_json(value: Any) -> Any:
    if isinstance(value, datetime):
        # As version 1 of the AWS CLI saves it. ISO text takes twice as long to write.
        return value.timestamp()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        return duration_text(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return plain(value)
    if hasattr(value, "__float__"):
        return float(value)
    raise TypeError(f"JSON has no form for a {type(value).__name__}")


def _content(value: Any, what: str) -> bytes:
    if hasattr(value, "read"):
        try:
            value = value.read()
        except UnicodeDecodeError:
            raise InputError(f'{what}: it is not text; open it with "rb"') from None
        if isinstance(value, str):
            value = value.encode(errors="replace")
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if not isinstance(value, Mapping):
        raise ArgumentError(
            f"{what}: give a path, a URL, bytes, an open file or a dict, "
            f"and not {type(value).__name__}"
        )
    if hasattr(value.get("Body"), "read"):  # The answer of S3's get_object.
        return _content(value["Body"], what)
    try:
        return json.dumps(value, default=_for_json, allow_nan=False).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{what}: it cannot be read as JSON: {error}") from None


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_several(value: object) -> bool:
    """Whether it is a list, a paginator or the like, and not one value."""
    return (
        isinstance(value, Iterable)
        and not isinstance(value, str | bytes | bytearray | memoryview | Mapping)
        and not hasattr(value, "read")
    )


def path_of(value: Any, name: str, files: Files) -> bytes:
    """A path as it is. Anything else goes into `files`, under the name that is returned."""
    if not is_path(value):
        files[name.encode()] = _content(value, name)
        return name.encode()
    text = os.fsdecode(value)
    # An error would print it, and a log can hold secrets.
    if "\n" in text or text.startswith(('{"', "{ ")):
        raise InputError(f"{name}: a str is a path; give content as bytes or a dict")
    return encoded(text, name)


def flattened(values: Iterable[Any]) -> list[Any]:
    values = list(values)
    if any(hasattr(value, "iterrows") for value in values):
        raise ArgumentError('give a DataFrame of runs as frame.to_dict("records")')
    return [
        item for value in values for item in (value if is_several(value) else [value])
    ]


def paths_of(values: Iterable[Any], files: Files) -> list[bytes]:
    return [
        path_of(value, f"<input {number}>", files)
        for number, value in enumerate(flattened(values), 1)
    ]


def folder_of(values: Iterable[Any], files: Files) -> list[bytes]:
    """As paths_of(), but several inputs in memory make one folder."""
    items = flattened(values)
    if len(items) < 2 or any(map(is_path, items)):
        return paths_of(items, files)
    for number, item in enumerate(items, 1):
        path_of(item, f"<inputs>/{number}", files)
    return [b"<inputs>"]
