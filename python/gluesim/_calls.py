"""Runs one of the program's commands."""

from __future__ import annotations

import atexit
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from . import _core
from ._answers import Answer
from ._errors import InputError, InputWarning
from ._inputs import Files, paths_of
from ._options import COMMANDS
from ._progress import watcher

atexit.register(_core.end_long_calls)
os.register_at_fork(after_in_child=_core.forget_long_calls)

_Answer = TypeVar("_Answer", bound=Answer)
_Function = TypeVar("_Function", bound=Callable[..., Any])


class Subject(NamedTuple):
    """What a command is asked about."""

    paths: list[bytes]
    files: Files
    loaded: _core.Job | None = None


def subject_of(
    inputs: Iterable[Any],
    name: Callable[[Iterable[Any], Files], list[bytes]] = paths_of,
) -> Subject:
    files: Files = {}
    return Subject(name(inputs, files), files)


def loaded(subject: Subject, catalogue: object, progress: object) -> Subject:
    command, files = COMMANDS["predict"], dict(subject.files)
    if not subject.paths:
        raise InputError("load needs an input: a log, run records or a scenario")
    options = command.parse({"catalogue": catalogue}, files)
    job = _core.load(command.place, subject.paths, options, files, watcher(progress))
    return subject._replace(loaded=job)


def run(
    kind: type[_Answer], name: str, subject: Subject, keywords: Mapping[str, Any]
) -> _Answer | str | None:
    """The answer, or else the file's text, or None where the file was written."""
    command, files, given = COMMANDS[name], dict(subject.files), dict(keywords)
    show = watcher(given.pop("progress", None))
    if command.writes_file and given.get("output") is None:
        given["output"] = "-"
    options = command.parse(given, files)
    result = _core.run(
        command.place, subject.loaded, subject.paths, options, files, show
    )
    cautions, error, output, has_answer = result.outcome()
    for caution in cautions:
        warnings.warn(caution, InputWarning, stacklevel=4)
    answer = kind(result) if has_answer else None
    if error is not None:
        refusal = InputError(error)
        refusal.answer = answer
        raise refusal
    return output if answer is None else answer


def ask(
    kind: type[_Answer], name: str, subject: Subject, keywords: Mapping[str, Any]
) -> _Answer:
    answer = run(kind, name, subject, keywords)
    assert isinstance(answer, kind)
    return answer


def write(name: str, subject: Subject, keywords: Mapping[str, Any]) -> str | None:
    text = run(Answer, name, subject, keywords)
    assert not isinstance(text, Answer)
    return text


def documented(function: _Function) -> _Function:
    """Adds the keywords of the command that it is named for to its docstring."""
    keywords = COMMANDS[function.__name__.rstrip("_")].help()
    lines = (function.__doc__ or "").strip().splitlines()
    function.__doc__ = "\n".join([*map(str.strip, lines), "", keywords])
    return function
