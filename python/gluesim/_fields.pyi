"""The main fields of the objects inside answers. The others are there too, as Any."""

from ._answers import Fields

class Note(Fields):
    code: str
    level: str
    text: str

class Config(Fields):
    worker_type: str
    workers: int
    slots: int
    dpu: float
    auto_scaling: bool
    execution_class: str
    glue_version: str
    region: str
    data_scale: float
    conf: dict[str, str]

class Range(Fields):
    """Each is the 10th and the 90th percentile."""

    spark_seconds: list[float]
    wall_seconds: list[float]
    cost_usd: list[float]

class Stage(Fields):
    id: int
    name: str
    tasks: int
    start_seconds: float
    end_seconds: float
    task_seconds: float
    spilled_bytes: int

class Run(Fields):
    config: Config
    outcome: str
    spark_seconds: float
    execution_seconds: float
    wall_seconds: float
    dpu_seconds: float
    cost_usd: float
    range: Range | None

class Finding(Fields):
    kind: str
    title: str
    evidence: str
    advice: str
    fix: str
    saves_seconds: float | None
    saves_usd: float | None

class BacktestRun(Fields):
    path: str
    actual_seconds: float
    predicted_seconds: float
    error: float
    in_range: bool

class CheckResult(Fields):
    subject: str
    case: str
    status: str
    reasons: list[str]

class FleetFinding(Fields):
    kind: str
    title: str
    evidence: str
    fix: str
    saves_usd_per_month: float | None

class FleetJob(Fields):
    name: str
    runs: int
    usd_per_month: float | None
    saves_usd_per_month: float | None
    findings: list[FleetFinding]
