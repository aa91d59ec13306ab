"""What the package raises and warns of."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._answers import Answer


class InputError(ValueError):
    """An input or a keyword cannot be used. The message names the cause and the mend."""

    __module__ = "gluesim"

    answer: Answer | None = None
    """Where only some inputs were at fault, as in `check`: the answer for them all."""


class ArgumentError(InputError, TypeError):
    """An unknown keyword, or a value of the wrong type."""


class InputWarning(UserWarning):
    """What the command prints as a warning, such as a log that was cut off."""

    __module__ = "gluesim"
