"""Each command as a function of its inputs."""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from ._answers import (
    Answer,
    Backtest,
    Check,
    Explanation,
    Fetched,
    Fleet,
    Inspection,
    Page,
    Prediction,
    Sweep,
)
from ._calls import ask, documented, loaded, subject_of, write
from ._errors import ArgumentError
from ._inputs import folder_of, paths_of
from ._job import Job

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import _keywords as kw


def load(*inputs: kw.Inputs, **keywords: Unpack[kw.LoadKeywords]) -> Job:
    """Reads one job's logs and records, a scenario or a pipeline, for many questions.

    An input is a path, an s3:// URL, bytes, an open file, or a dict: a scenario, or what
    boto3 returns. A list or a paginator stands for its items. Bytes and dicts stay in
    memory. The keywords are `catalogue` and `progress`, as predict() has them.
    """
    for keyword in keywords.keys() - {"catalogue", "progress"}:
        raise ArgumentError(
            f'load has no keyword "{keyword}"; give it to predict(), sweep() or another question'
        )
    return Job(
        loaded(subject_of(inputs), keywords.get("catalogue"), keywords.get("progress"))
    )


@documented
def predict(*inputs: kw.Inputs, **keywords: Unpack[kw.PredictKeywords]) -> Prediction:
    """How long, and how much, on this configuration?"""
    return ask(Prediction, "predict", subject_of(inputs), keywords)


@documented
def sweep(*inputs: kw.Inputs, **keywords: Unpack[kw.SweepKeywords]) -> Sweep:
    """Which configuration should I pick? A keyword may be a list or a range to try."""
    return ask(Sweep, "sweep", subject_of(inputs), keywords)


@documented
def explain(*inputs: kw.Inputs, **keywords: Unpack[kw.ExplainKeywords]) -> Explanation:
    """Why is it slow, and what would each fix save?"""
    return ask(Explanation, "explain", subject_of(inputs), keywords)


@documented
def backtest(*inputs: kw.Inputs, **keywords: Unpack[kw.BacktestKeywords]) -> Backtest:
    """How well does each run predict the others?"""
    return ask(Backtest, "backtest", subject_of(inputs), keywords)


@documented
def check(*inputs: kw.Inputs, **keywords: Unpack[kw.CheckKeywords]) -> Check:
    """Does each input meet its limits? Each is a job of its own."""
    return ask(Check, "check", subject_of(inputs), keywords)


@documented
def inspect(*inputs: kw.Inputs, **keywords: Unpack[kw.InspectKeywords]) -> Inspection:
    """What did this run do, and can its log be trusted?"""
    return ask(Inspection, "inspect", subject_of(inputs), keywords)


@documented
def import_(*inputs: kw.Inputs, **keywords: Unpack[kw.ImportKeywords]) -> str | None:
    """The model as a scenario, to edit and commit: its text, unless `output` is given."""
    return write("import", subject_of(inputs), keywords)


@documented
def export(*inputs: kw.Inputs, **keywords: Unpack[kw.ExportKeywords]) -> str | None:
    """A simulated run for another program: its text, unless `output` is given."""
    return write("export", subject_of(inputs), keywords)


@documented
def report(*inputs: kw.Inputs, **keywords: Unpack[kw.ReportKeywords]) -> Page | None:
    """The recommendation as one page: its HTML, unless `output` is given."""
    text = write("report", subject_of(inputs), keywords)
    return None if text is None else Page(text)


@overload
def fleet(*inputs: kw.Inputs, **keywords: Unpack[kw.FleetKeywords]) -> Fleet: ...
@overload
def fleet(
    *inputs: kw.Inputs, changes: str, **keywords: Unpack[kw.FleetKeywords]
) -> str | None: ...
@overload
def fleet(
    *inputs: kw.Inputs, shard: str, **keywords: Unpack[kw.FleetKeywords]
) -> str | None: ...
@documented
def fleet(
    *inputs: kw.Inputs,
    changes: str | None = None,
    shard: str | None = None,
    **keywords: Unpack[kw.FleetKeywords],
) -> Fleet | str | None:
    """Where does the Glue bill go, and what comes first?

    Give one folder or s3:// prefix, or any number of dicts and bytes. With `changes` or
    `shard` it returns that file's text, unless `output` is given.
    """
    subject = subject_of(inputs, paths_of if keywords.get("merge") else folder_of)
    if changes is None and shard is None:
        return ask(Fleet, "fleet", subject, keywords)
    return write("fleet", subject, {**keywords, "changes": changes, "shard": shard})


@documented
def workers(**keywords: Unpack[kw.WorkersKeywords]) -> Answer:
    """Glue's worker types and prices, and what gluesim assumes."""
    return ask(Answer, "workers", subject_of(()), keywords)


@documented
def fetch(**keywords: Unpack[kw.FetchKeywords]) -> Fetched:
    """Brings runs' logs, records and metrics into the folder `output`, through the AWS CLI."""
    return ask(Fetched, "fetch", subject_of(()), keywords)
