"""Answers, whose attributes are the fields of the command's JSON."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

if TYPE_CHECKING:
    import pandas

    from . import _core, _fields


def _no_field(owner: str, name: str, fields: object) -> AttributeError:
    return AttributeError(f'{owner} has no field "{name}"; it has {fields}')


class Fields(dict[str, Any]):
    """An object of the JSON. `run.cost_usd` is `run["cost_usd"]`."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise _no_field("this object", name, ", ".join(self))
        return self[name]

    def __dir__(self) -> list[str]:
        return [*self, "to_dict"]

    def to_dict(self) -> dict[str, Any]:
        """The same, in plain dicts and lists."""
        return dict(json.loads(json.dumps(self)))


_DECODER = json.JSONDecoder(object_hook=Fields)


def _column(cells: list[tuple[str, str]]) -> list[Any]:
    if {text for _, text in cells} <= {"true", "false", ""} and not any(
        figure for figure, _ in cells
    ):
        return [text == "true" if text else None for _, text in cells]
    return [json.loads(figure) if figure else text or None for figure, text in cells]


class Answer:
    """What a command answers. `print()` gives its text, and a notebook draws it."""

    _LISTS: ClassVar[tuple[str, ...]] = ()
    """Where the command has no CSV: the fields that may hold to_pandas()'s rows."""

    notes: list[_fields.Note]

    def __init__(self, result: _core.Result) -> None:
        self._result = result

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if (text := self._result.member(name)) is not None:
            value = self.__dict__[name] = _DECODER.raw_decode(text)[0]
            return value
        whole = _DECODER.decode(self.to_json())
        if name not in whole:
            raise _no_field(type(self).__name__, name, ", ".join(whole))
        self.__dict__[name] = whole[name]
        return whole[name]

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.to_dict()})

    def __repr__(self) -> str:
        return self._result.draw("text").rstrip("\n")

    def __reduce__(self) -> NoReturn:
        raise TypeError("an answer cannot be pickled or copied; use its to_dict()")

    def _repr_html_(self) -> str:
        from ._notebook import cell

        return cell(self._result.draw("html"), self.to_dict())

    @property
    def met(self) -> bool:
        """False where the command exits with 1: a check failed, or nothing meets the goal."""
        return self._result.met

    def to_json(self) -> str:
        """The text of `--format json`."""
        return self._result.draw("json")

    def to_dict(self) -> dict[str, Any]:
        """`--format json`, as a new dict."""
        return dict(json.loads(self.to_json()))

    def to_markdown(self) -> str:
        """The text of `--format markdown`."""
        return self._result.draw("markdown")

    def to_csv(self) -> str:
        """The text of `--format csv`, where the command has it."""
        if not self._result.columns():
            raise TypeError(f"{type(self).__name__} has no CSV; use to_pandas()")
        return self._result.draw("csv")

    def to_pandas(self, field: str | None = None) -> pandas.DataFrame:
        """The answer's table, or the list in one of its fields, such as "stages".

        The table is that of `--format csv`. Without one, it is the findings, results,
        stages or jobs. It needs pandas.
        """
        try:
            import pandas
        except ImportError as error:
            raise ImportError("to_pandas() needs pandas: pip install pandas") from error

        if field is None and (columns := self._result.columns()):
            return pandas.DataFrame({k: _column(v) for k, v in columns.items()})
        whole = self.to_dict()
        lists = [name for name, value in whole.items() if isinstance(value, list)]
        field = field or next((name for name in self._LISTS if name in lists), None)
        if field not in lists:
            raise ValueError(f"name one of this answer's lists: {', '.join(lists)}")
        rows = whole[field]
        return pandas.json_normalize(
            [row if isinstance(row, dict) else {field: row} for row in rows]
        )


class Prediction(Answer):
    """How long, and how much. A pipeline's has `jobs` in place of `config` and `stages`."""

    config: _fields.Config
    outcome: str
    cause: str | None
    partial: str | None
    spark_seconds: float
    execution_seconds: float
    wall_seconds: float
    dpu_seconds: float
    cost_usd: float
    range: _fields.Range
    stages: list[_fields.Stage]
    assumptions: list[str]
    warnings: list[str]


class Sweep(Answer):
    """Which configuration to pick. `recommended` is None where none meets the goal."""

    recommended: _fields.Run | None
    reason: str
    keep_today: bool
    today: _fields.Run
    candidates: list[_fields.Run]
    saves_usd_per_run: float | None
    saves_usd_per_month: float | None
    suggested_timeout_seconds: float | None
    assumptions: list[str]
    warnings: list[str]


class Explanation(Answer):
    """What holds the job back, and what each fix would save."""

    _LISTS = ("findings",)

    today: _fields.Run
    findings: list[_fields.Finding]


class Backtest(Answer):
    """How well each run is predicted from the others."""

    mean_error: float
    worst_error: float
    in_range: int
    runs: list[_fields.BacktestRun]


class Check(Answer):
    """Whether every limit is met. As a condition, it is `passed`."""

    _LISTS = ("results",)

    passed: bool
    results: list[_fields.CheckResult]

    def __bool__(self) -> bool:
        return self.passed

    def to_junit(self) -> str:
        """The text of `--format junit`."""
        return self._result.draw("junit")


class Inspection(Answer):
    """What a run did, or what a scenario or a file of records holds."""

    _LISTS = ("stages", "steps", "jobs")

    kind: str
    name: str
    complete: bool | None
    spark_seconds: float | None
    warnings: list[str]


class Fleet(Answer):
    """Where the bill goes, and what to do first."""

    usd_per_month: float
    saves_usd_per_month: float
    do_first: list[_fields.FleetFinding]
    jobs: list[_fields.FleetJob]


class Fetched(Answer):
    """What `fetch` brought."""

    _LISTS = ("jobs",)


class Page(str):
    """A report's HTML, which a notebook shows in a frame of its own."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        from ._notebook import frame

        return frame(self)

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(f"<a gluesim report of {len(self):,} characters>")
