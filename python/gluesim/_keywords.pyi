"""Each command's keywords. A test holds them against the command's flags."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from os import PathLike
from typing import Any, Protocol, SupportsFloat, SupportsIndex, TypeAlias, TypedDict

class _Readable(Protocol):
    def read(self) -> bytes | str: ...

Path: TypeAlias = str | PathLike[str]
Input: TypeAlias = Path | bytes | bytearray | memoryview | Mapping[str, Any] | _Readable
Inputs: TypeAlias = Input | Iterable[Input]
Progress: TypeAlias = bool | Callable[[str], object] | None
_Count: TypeAlias = SupportsIndex | str
_Number: TypeAlias = SupportsFloat | str
_Duration: TypeAlias = timedelta | str
_Words: TypeAlias = str | Iterable[str]
_Size: TypeAlias = _Count | Sequence[_Count] | PathLike[str] | Mapping[str, Any]

class _Watched(TypedDict, total=False):
    progress: Progress

class LoadKeywords(_Watched, total=False):
    catalogue: Input | None

class BacktestKeywords(LoadKeywords, total=False): ...

class InspectKeywords(LoadKeywords, total=False):
    all: bool | None

class ImportKeywords(LoadKeywords, total=False):
    output: Path | None
    anonymize: bool | None

class WorkersKeywords(LoadKeywords, total=False):
    region: str | None
    glue_version: str | float | None
    price_per_dpu_hour: _Number | None

class _Question(LoadKeywords, total=False):
    grow: _Words | None
    source: Mapping[str, _Size] | _Words | None
    assume: Mapping[str, _Number] | _Words | None
    seed: _Count | None
    no_auto_scaling: bool | None
    no_s3_shuffle: bool | None

class _Config(_Question, WorkersKeywords, total=False):
    worker_type: str | None
    workers: _Count | None
    conf: Mapping[str, _Number | timedelta] | _Words | None
    data_scale: _Number | None
    auto_scaling: bool | None
    execution_class: str | None
    executor_cores: _Count | None
    timeout: _Duration | int | None
    max_retries: _Count | None
    s3_shuffle: bool | None

class PredictKeywords(_Config, total=False):
    sample: Input | None

class ExplainKeywords(PredictKeywords, total=False):
    baseline: Inputs | None

class ExportKeywords(_Config, total=False):
    to: str
    output: Path | None

class CheckKeywords(PredictKeywords, total=False):
    max_runtime: _Duration | None
    max_cost: _Number | None
    max_monthly_cost: _Number | None
    max_drift: str | None
    percentile: _Count | None
    runs_per_month: _Number | None
    update_baseline: bool | None
    baseline: Path | None
    plan: Input | None
    deployed: Input | None
    parameter: Mapping[str, _Number] | _Words | None
    ignore_job: _Words | None
    allow_unknown: bool | None

class _Space(_Question, total=False):
    deadline: _Duration | None
    budget: _Number | None
    max_slowdown: str | None
    candidates: _Words | None
    worker_type: _Words | None
    workers: _Count | Iterable[_Count] | None
    conf: Mapping[str, _Number | timedelta | Iterable[_Number]] | _Words | None
    data_scale: _Number | Iterable[_Number] | None
    auto_scaling: bool | Iterable[bool] | None
    execution_class: _Words | None
    glue_version: _Words | float | None
    region: _Words | None
    price_per_dpu_hour: _Number | Iterable[_Number] | None
    executor_cores: _Count | Iterable[_Count] | None
    timeout: _Duration | int | Iterable[_Duration | int] | None
    max_retries: _Count | Iterable[_Count] | None
    s3_shuffle: bool | Iterable[bool] | None
    exhaustive: bool | None
    threads: _Count | None

class SweepKeywords(_Space, total=False):
    sample: Input | None
    details: bool | None

class ReportKeywords(_Space, total=False):
    sample: Input | None
    output: Path | None

class FleetKeywords(WorkersKeywords, total=False):
    """But for `changes` and `shard`, which fleet() takes by name."""

    output: Path | None
    format: str | None
    details: bool | None
    policy: Input | None
    deadline: _Duration | None
    max_slowdown: str | None
    execution_class: str | None
    merge: bool | None

class FetchKeywords(_Watched, total=False):
    job: str | None
    all: bool | None
    run_id: str | None
    last: _Count | None
    output: Path
    profile: str | None
    region: str | None
