"""A job that is read once, and asked many questions."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ._answers import Backtest, Check, Explanation, Inspection, Page, Prediction, Sweep
from ._calls import Subject, ask, documented, write

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import _keywords as kw


class Job:
    """What `load()` read. Nothing changes it, so threads may share it."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    def __repr__(self) -> str:
        return f"<gluesim.Job of {', '.join(map(os.fsdecode, self._subject.paths))}>"

    @property
    def kind(self) -> str:
        """Whether it is a "job", a "pipeline", or run "records" alone."""
        assert self._subject.loaded is not None
        return self._subject.loaded.kind

    @documented
    def predict(self, **keywords: Unpack[kw.PredictKeywords]) -> Prediction:
        """How long, and how much, on this configuration?"""
        return ask(Prediction, "predict", self._subject, keywords)

    @documented
    def sweep(self, **keywords: Unpack[kw.SweepKeywords]) -> Sweep:
        """Which configuration should I pick? A keyword may be a list or a range to try."""
        return ask(Sweep, "sweep", self._subject, keywords)

    @documented
    def explain(self, **keywords: Unpack[kw.ExplainKeywords]) -> Explanation:
        """Why is it slow, and what would each fix save?"""
        return ask(Explanation, "explain", self._subject, keywords)

    @documented
    def backtest(self, **keywords: Unpack[kw.BacktestKeywords]) -> Backtest:
        """How well does each run predict the others?"""
        return ask(Backtest, "backtest", self._subject, keywords)

    @documented
    def check(self, **keywords: Unpack[kw.CheckKeywords]) -> Check:
        """Does the job meet its limits, and what its scenario expects?"""
        return ask(Check, "check", self._subject, keywords)

    @documented
    def inspect(self, **keywords: Unpack[kw.InspectKeywords]) -> Inspection:
        """What did the run of the first input do? That input is read again."""
        return ask(
            Inspection,
            "inspect",
            self._subject._replace(paths=self._subject.paths[:1]),
            keywords,
        )

    @documented
    def import_(self, **keywords: Unpack[kw.ImportKeywords]) -> str | None:
        """The model as a scenario, to edit and commit: its text, unless `output` is given."""
        return write("import", self._subject, keywords)

    @documented
    def export(self, **keywords: Unpack[kw.ExportKeywords]) -> str | None:
        """A simulated run for another program: its text, unless `output` is given."""
        return write("export", self._subject, keywords)

    @documented
    def report(self, **keywords: Unpack[kw.ReportKeywords]) -> Page | None:
        """The recommendation as one page: its HTML, unless `output` is given."""
        text = write("report", self._subject, keywords)
        return None if text is None else Page(text)
