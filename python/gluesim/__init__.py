"""Predicts the runtime and cost of AWS Glue jobs on other clusters.

    job = gluesim.load("s3://logs/jr_0123", glue.get_job_runs(JobName="nightly"))
    job.predict(worker_type="G.2X", workers=6, data_scale=3).cost_usd
    job.sweep(deadline="30m").recommended.config.workers

Keywords are the command's flags, with _ for -. Attributes are its JSON's fields.
"""

from . import _core
from ._answers import (
    Answer,
    Backtest,
    Check,
    Explanation,
    Fetched,
    Fields,
    Fleet,
    Inspection,
    Page,
    Prediction,
    Sweep,
)
from ._errors import InputError, InputWarning
from ._job import Job
from ._questions import (
    backtest,
    check,
    explain,
    export,
    fetch,
    fleet,
    import_,
    inspect,
    load,
    predict,
    report,
    sweep,
    workers,
)

__version__ = _core.version
__all__ = [
    "Answer",
    "Backtest",
    "Check",
    "Explanation",
    "Fetched",
    "Fields",
    "Fleet",
    "InputError",
    "InputWarning",
    "Inspection",
    "Job",
    "Page",
    "Prediction",
    "Sweep",
    "backtest",
    "check",
    "explain",
    "export",
    "fetch",
    "fleet",
    "import_",
    "inspect",
    "load",
    "predict",
    "report",
    "sweep",
    "workers",
]
