"""Every answer is the command's."""

import gc
import shlex
from datetime import timedelta
from pathlib import Path

import gluesim
import numpy as np
import pytest

LOG = "bench/accuracy/logs/star_join/G.1Xx5.zstd"
OTHER = "bench/accuracy/logs/star_join/G.1Xx10.zstd"
FULL = "bench/lab/logs/revenue/sf5.zstd"
SMALL = "bench/lab/logs/revenue/sf0.1.zstd"
SAMPLE = "bench/lab/logs/revenue_udf/sf0.1.zstd"
SCENARIO = "examples/ci/nightly.json"
PIPELINE = "examples/pipeline.json"
TEMPLATE = "examples/ci/template.yaml"
PARTITIONS = "spark.sql.shuffle.partitions"

QUESTIONS = [
    (
        "predict",
        [LOG],
        {"worker_type": "G.2X", "workers": np.int64(6), "data_scale": np.float32(1.5)},
        "--worker-type G.2X --workers 6 --data-scale 1.5",
    ),
    (
        "predict",
        [LOG],
        {
            "workers": 4.0,
            "glue_version": 4.0,
            "auto_scaling": np.True_,
            "s3_shuffle": False,
            "timeout": timedelta(hours=1),
            "region": None,
            "seed": 2**63,
        },
        f"--workers 4 --glue-version 4.0 --auto-scaling --no-s3-shuffle --timeout 1h --seed {2**63}",
    ),
    (
        "predict",
        [LOG, OTHER],
        {
            "conf": {PARTITIONS: 8, "spark.sql.adaptive.enabled": False},
            "assume": {"startup_seconds": 1e-5},
        },
        f"--conf {PARTITIONS}=8 --conf spark.sql.adaptive.enabled=false --assume startup_seconds=0.00001",
    ),
    (
        "predict",
        [SMALL],
        {"source": {"lineitem": (2 * 10**9, 100), "orders": "1GB"}},
        "--source lineitem=2GB,100 --source orders=1GB",
    ),
    ("predict", [FULL], {"sample": Path(SAMPLE)}, f"--sample {SAMPLE}"),
    ("predict", [PIPELINE], {}, ""),
    (
        "sweep",
        [LOG],
        {"workers": range(3, 7), "deadline": np.timedelta64(180 * 10**9, "ns")},
        "--workers 3..6 --deadline 3m",
    ),
    (
        "sweep",
        [SCENARIO],
        {
            "worker_type": ["G.1X", "G.2X"],
            "workers": np.array([2, 100]),
            "auto_scaling": [True, False],
            "conf": {PARTITIONS: [8, 100]},
        },
        f"--worker-type G.1X,G.2X --workers 2,100 --auto-scaling --no-auto-scaling --conf {PARTITIONS}=8,100",
    ),
    ("sweep", [PIPELINE], {"workers": [5, 10]}, "--workers 5,10"),
    ("explain", [LOG], {"baseline": OTHER}, f"--baseline {OTHER}"),
    ("backtest", [LOG, OTHER], {}, ""),
    ("check", [LOG], {"max_cost": 0.01}, "--max-cost 0.01"),
    (
        "check",
        [SCENARIO],
        {"plan": TEMPLATE, "parameter": {"Workers": 20}},
        f"--plan {TEMPLATE} --parameter Workers=20",
    ),
    (
        "check",
        [FULL],
        {"sample": SAMPLE, "max_drift": "15%"},
        f"--sample {SAMPLE} --max-drift 15%",
    ),
    ("inspect", [LOG], {}, ""),
    ("inspect", [SCENARIO], {"all": True}, "--all"),
    ("fleet", [LOG], {"max_slowdown": "0%"}, "--max-slowdown 0%"),
    ("workers", [], {"region": "sa-east-1"}, "--region sa-east-1"),
]


@pytest.mark.parametrize(("name", "inputs", "keywords", "flags"), QUESTIONS)
def test_an_answer_is_the_commands_json(name, inputs, keywords, flags, command_json):
    expected = command_json(name, *inputs, *shlex.split(flags))
    answers = [getattr(gluesim, name)(*inputs, **keywords)]
    if hasattr(gluesim.Job, name):
        answers += [getattr(gluesim.load(inputs), name)(**keywords)]
    gc.collect()  # An answer outlives its job.
    for answer in answers:
        assert {field: getattr(answer, field) for field in expected} == expected
        assert answer.to_dict() == expected
        assert len(answer.to_pandas()) > 0 or name == "explain"
        assert "‹" not in repr(answer) + answer._repr_html_()


def test_the_other_forms_are_the_commands(job, log, command):
    run = job.predict(workers=4)
    for form, text in [
        ("csv", run.to_csv()),
        ("markdown", run.to_markdown()),
        ("text", f"{run}\n"),
    ]:
        assert text == command("predict", log, "--workers=4", "--format", form)
    assert job.check(max_cost=1).to_junit() == command(
        "check", log, "--max-cost=1", "--format=junit"
    )


def test_a_file_is_returned_or_written(job, log, command, tmp_path, capfd):
    assert job.import_(anonymize=True) == command("import", log, "--anonymize")
    assert job.export(to="cloudwatch") == command("export", log, "--to=cloudwatch")
    assert job.report(workers=[4, 5]) == command("report", log, "--workers=4,5", "-o-")
    assert gluesim.fleet(log, shard="1/1") == command("fleet", log, "--shard=1/1")
    assert job.import_(output=tmp_path / "job.json") is None
    assert gluesim.predict(tmp_path / "job.json").cost_usd == job.predict().cost_usd
    assert job.export(to="perfetto", output=tmp_path / "trace") is None
    assert (tmp_path / "trace").read_text() == job.export(to="perfetto")
    fleet = gluesim.fleet(log, format="csv", output=tmp_path / "fleet.csv")
    assert (tmp_path / "fleet.csv").read_text() == fleet.to_csv()
    assert capfd.readouterr() == ("", "")


def test_a_table_has_numbers_and_booleans(job):
    sweep = job.sweep(workers=[4, 5])
    table = sweep.to_pandas().set_index("workers")
    for run in sweep.candidates:
        assert table.cost_usd[run.config.workers] == pytest.approx(
            run.cost_usd, abs=1e-4
        )
    assert table.auto_scaling.dtype == bool
    assert set(table.glue_version) == {"5.0"}
    run = job.predict()
    assert list(run.to_pandas("stages").tasks) == [stage.tasks for stage in run.stages]


def test_an_unmet_goal_is_an_answer(job):
    assert not job.check(max_cost=0.001)
    assert job.check(max_cost=10)
    sweep = job.sweep(workers=[4, 5], deadline="1s")
    assert sweep.recommended is None
    assert not sweep.met


def test_a_loaded_job_is_one_job_and_is_not_read_again(tmp_path, job_runs):
    copy = tmp_path / "run"
    copy.write_bytes(Path(LOG).read_bytes())
    job = gluesim.load(copy, OTHER, job_runs())
    copy.unlink()
    (result,) = job.check(max_cost=2.5).results
    assert result.status == "passed"
    assert result.prediction.cost_usd == job.predict().cost_usd


def test_a_loaded_scenario_keeps_what_it_expects(tmp_path):
    copy = tmp_path / "job.json"
    copy.write_text(
        '{"stages": [{"tasks": 1, "time": "9m"}], "expect": {"max_cost": 0}}'
    )
    job = gluesim.load(copy)
    copy.unlink()
    assert [result.status for result in job.check().results] == ["failed"]


def test_a_check_holds_the_heavy_runs_to_its_limit_too(job_runs):
    records = job_runs()
    for run in records["JobRuns"][:-2]:
        run.update(NumberOfWorkers=10, ExecutionTime=70)
    job = gluesim.load(OTHER, records)
    assert gluesim.load(OTHER).check(max_runtime="4m")
    assert job.check(max_runtime="20m")
    for keywords in ({}, {"catalogue": {}}):
        (result,) = job.check(max_runtime="4m", **keywords).results
        assert "of the heavy runs" in result.reasons[0]


def test_what_would_be_misread_is_refused(job):
    with open(LOG) as text, pytest.raises(gluesim.InputError, match='"rb"'):
        gluesim.load(text)
    with pytest.raises(gluesim.InputError, match="auto_scaling"):
        job.sweep(auto_scaling=[])


def test_a_catalogue_holds_for_the_job_or_for_one_question(job, log):
    def start_up(seconds):
        return {"assumptions": {"startup_seconds": seconds}}

    usual = job.predict(assume={"startup_seconds": 100}).execution_seconds
    slow = gluesim.load(log, catalogue=start_up(100))
    assert slow.predict().execution_seconds == usual
    assert job.predict(catalogue=start_up(100)).execution_seconds == usual
    assert slow.predict(catalogue=start_up(200)).execution_seconds == pytest.approx(
        usual + 100
    )


def test_a_warning_is_pythons_and_points_at_the_caller(log, job_runs):
    with pytest.warns(gluesim.InputWarning, match="none of the run records") as seen:
        gluesim.load(log, job_runs()).predict()
    assert seen[0].filename == __file__
