"""Keywords as the command's options. The command's own table says which there are."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any, NamedTuple

from . import _core
from ._errors import ArgumentError, InputError
from ._inputs import Files, duration_text, encoded, is_path, is_several, path_of, plain

_READ = ("FILE", "LOG", "INPUT")
_PROGRESS_HELP = "False for no line of progress, or a function to be given each line."


class Option(NamedTuple):
    place: int
    keyword: str
    kind: str  # What help calls its value. Empty for a switch.
    help: str
    repeats: bool
    takes_list: bool

    def refusal(self, wanted: str, value: object) -> ArgumentError:
        return ArgumentError(
            f"{self.keyword}: give {wanted}, and not {type(value).__name__}"
        )

    def word(self, value: Any) -> str:
        """One value, as it would be typed."""
        value = plain(value)
        if isinstance(value, str):
            return value
        if isinstance(value, bool):
            if self.kind == "KEY=VALUE":
                return str(value).lower()
        elif isinstance(value, timedelta):
            if self.kind in ("DURATION", "KEY=VALUE"):
                return duration_text(value)
        elif isinstance(value, float):
            is_whole = value.is_integer() and self.kind != "VERSION"
            return str(int(value) if is_whole else value)
        elif hasattr(value, "__float__"):
            return str(value)
        elif isinstance(value, os.PathLike):
            return os.fsdecode(value)
        raise self.refusal(f"{self.kind} as text or a number", value)

    def words(self, value: Any) -> str:
        """One value, or a list of those to try."""
        if not is_several(value := plain(value)):
            return self.word(value)
        if not self.takes_list:
            raise self.refusal("one value", value)
        return ",".join(map(self.word, value))

    def pair(self, name: object, value: Any, files: Files) -> str:
        if self.kind != "NAME=SIZE":
            return f"{name}={self.words(value)}"
        if isinstance(value, Mapping | bytes):
            held = path_of(value, f"<{self.keyword} {len(files) + 1}>.json", files)
            return f"{name}={held.decode()}"
        size, *more = (list(value) if is_several(value) else [value]) or [""]
        unit = "B" if more and self.word(size).isdigit() else ""
        return ",".join([f"{name}={self.word(size)}{unit}", *map(self.word, more)])

    def values(self, value: Any, files: Files) -> Iterator[bytes]:
        """What each use of the flag would be given."""
        if isinstance(value, Mapping) and "=" in self.kind:
            for name, item in value.items():
                yield encoded(self.pair(name, item, files), self.keyword)
            return
        several = self.repeats and is_several(value)
        for number, item in enumerate(value if several else [value], 1):
            # A file that the command may write has to be on disk.
            if self.keyword == "output" or self[1:3] == ("baseline", "FILE"):
                if not is_path(item):
                    raise self.refusal("a path", item)
            elif self.kind not in _READ:
                yield encoded(self.words(item), self.keyword)
                continue
            name = f"<{self.keyword} {number}>" if several else f"<{self.keyword}>"
            yield path_of(item, name, files)


class Command:
    def __init__(
        self, place: int, name: str, rows: list[tuple[str, str, str, bool, bool]]
    ) -> None:
        self.place = place
        self.name = name
        self.options = {
            option.keyword: option
            for at, (flag, *rest) in enumerate(rows)
            for option in [Option._make([at, flag.replace("-", "_"), *rest])]
        }
        del self.options["help"]
        output = self.options.get("output")
        self.writes_file = output is not None and output.kind == "FILE"
        if not self.writes_file:
            self.options.pop("format", None)

    def parse(
        self, keywords: Mapping[str, Any], files: Files
    ) -> list[tuple[int, bytes]]:
        """Each option's place and value. None stands for a flag that is left out."""
        parsed: list[tuple[int, bytes]] = []
        for keyword, value in keywords.items():
            option = self.options.get(keyword)
            if option is None:
                raise self._unknown(keyword)
            if type(value) is int and option.kind in ("N", "FACTOR"):
                parsed.append((option.place, b"%d" % value))
            elif value is None:
                continue
            elif option.kind:
                parsed += [(option.place, one) for one in option.values(value, files)]
            else:
                parsed += self._switched(option, value)
        return parsed

    def _switched(self, option: Option, value: Any) -> Iterator[tuple[int, bytes]]:
        opposite = self.options.get("no_" + option.keyword)
        value = plain(value)
        states = list(value) if opposite and is_several(value) else []
        for state in states or [value]:
            if not isinstance(state, bool):
                raise option.refusal("True or False", state)
            if chosen := option if state else opposite:
                yield chosen.place, b""

    def _unknown(self, keyword: str) -> InputError:
        import difflib

        if keyword == "format":
            hint = "the answer has to_dict(), to_csv() and to_markdown()"
        elif close := difflib.get_close_matches(keyword, self.options, 1):
            hint = f'did you mean "{close[0]}"?'
        else:
            hint = "it takes " + ", ".join(self.options)
        return ArgumentError(f'{self.name} has no keyword "{keyword}"; {hint}')

    def help(self) -> str:
        """The keywords, for a docstring."""

        def respelled(flag: re.Match[str]) -> str:
            keyword = flag[1].replace("-", "_")
            return keyword if keyword in self.options else flag[0]

        lines = [
            f"    {keyword} ({option.kind or 'bool'}): {option.help}"
            for keyword, option in self.options.items()
        ]
        lines += ["    progress: " + _PROGRESS_HELP]
        return re.sub(
            r"--(?!conf )([a-z0-9-]+)", respelled, "\n".join(["Keywords:", *lines])
        )


COMMANDS = {
    name: Command(place, name, rows)
    for place, (name, rows) in enumerate(_core.commands())
}
