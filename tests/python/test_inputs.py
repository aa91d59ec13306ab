"""Inputs in memory and on S3, and what is refused."""

import io
import json
import os
from datetime import timedelta, timezone
from decimal import Decimal
from pathlib import Path

import gluesim
import pytest

SCENARIO = {
    "cluster": {"worker_type": "G.1X", "workers": Decimal(3)},
    "stages": [{"name": "a", "tasks": 16, "time": timedelta(seconds=50)}],
    "expect": {"max_runtime": "10s"},
}


def test_a_log_may_be_held_in_any_way(job, log):
    packed = Path(log).read_bytes()
    for given in [
        Path(log),
        packed,
        bytearray(packed),
        io.BytesIO(packed),
        {"Body": io.BytesIO(packed)},
        [packed],
    ]:
        assert gluesim.load(given).predict().to_dict() == job.predict().to_dict()


def test_boto3s_dicts_are_the_clis_json(job_runs, command_json, tmp_path):
    for name in ("nightly", "hourly"):
        (tmp_path / name).write_text(
            json.dumps(job_runs(name), default=lambda time: time.isoformat())
        )
    expected = command_json("sweep", tmp_path / "nightly")
    runs = job_runs()["JobRuns"]
    pages = iter([{"JobRuns": runs[:5]}, {"JobRuns": runs[5:]}])
    for given in [job_runs(), runs, pages]:
        job = gluesim.load(given)
        assert job.kind == "records"
        assert job.sweep().to_dict() == expected
    assert job.predict(workers=7, assume={"same_input": 1}).to_dict() == command_json(
        "predict", tmp_path / "nightly", "--workers=7", "--assume=same_input=1"
    )
    assert "<img" in job.sweep(assume={"same_input": 1})._repr_html_()
    fleet = gluesim.fleet(job_runs("nightly"), job_runs("hourly"))
    assert fleet.to_dict() == command_json("fleet", tmp_path)
    assert "hunter2" not in fleet.to_json() + repr(job)


def test_a_scenario_or_a_pipeline_may_be_a_dict():
    job = gluesim.load(SCENARIO)
    assert job.predict().spark_seconds == pytest.approx(100, abs=15)
    assert [result.status for result in job.check().results] == ["failed"]
    jobs = [
        {"name": "first", "input": Path("examples/ci/nightly.json")},
        {
            "name": "second",
            "after": ["first"],
            "scenario": {"stages": SCENARIO["stages"]},
        },
    ]
    pipeline = gluesim.load({"name": "both", "jobs": jobs})
    assert pipeline.kind == "pipeline"
    assert pipeline.predict().critical_path == ["first", "second"]


def test_a_datetime_keeps_its_zone_and_its_milliseconds(job_runs):
    run = job_runs()["JobRuns"][0]
    run["CompletedOn"] = (run["StartedOn"] + timedelta(seconds=700.123)).astimezone(
        timezone.utc
    )
    assert gluesim.inspect({"JobRuns": [run]}).jobs[0].runs[0].wall_seconds == 700.123


def test_a_source_may_be_boto3s_table():
    table = {
        "Table": {
            "Name": "t",
            "Parameters": {"sizeKey": "2000000000", "objectCount": "9"},
        }
    }
    run = gluesim.predict(
        "bench/lab/logs/revenue/sf0.1.zstd", source={"lineitem": table}
    )
    assert run.config.source_sizes == {"lineitem": {"bytes": 2 * 10**9, "files": 9}}


def test_what_is_in_memory_needs_no_disk(log, job_runs, monkeypatch):
    monkeypatch.setenv("TMPDIR", "/dev/null/nowhere")
    assert gluesim.predict(Path(log).read_bytes(), job_runs()).cost_usd > 0


def test_an_s3_url_is_read_and_leaves_nothing(job, log, tmp_path, monkeypatch):
    (tmp_path / "aws").write_text(
        f'#!/bin/sh\nexec /bin/cp {os.path.abspath(log)} "$4"\n'
    )
    (tmp_path / "aws").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert gluesim.load("s3://logs/run").predict().to_dict() == job.predict().to_dict()
    assert os.listdir(tmp_path) == ["aws"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"worker": 3}, 'predict has no keyword "worker"; did you mean "workers"?'),
        ({"deadline": "1h"}, 'predict has no keyword "deadline"'),
        ({"format": "json"}, "to_dict()"),
        ({"workers": True}, "workers: give N as text or a number, and not bool"),
        ({"workers": [2, 100]}, "workers: give one value, and not list"),
        ({"workers": 2.5}, "workers: "),
        ({"workers": timedelta(1)}, "workers: "),
        ({"workers": 10**30}, "workers: "),
        ({"data_scale": float("nan")}, "data_scale: "),
        ({"auto_scaling": "false"}, "auto_scaling: give True or False, and not str"),
        (
            {"auto_scaling": True, "no_auto_scaling": True},
            "contradicts no_auto_scaling",
        ),
        ({"grow": "sales"}, "grow: say by how much, with data_scale"),
        ({"worker_type": ""}, "worker_type: its value is missing"),
        ({"worker_type": "G\0"}, "worker_type: it holds a NUL"),
        ({"conf": {"a": None}}, "conf: "),
        ({"source": {"sales": ()}}, "source: "),
        ({"sample": 3}, "<sample>: give a path"),
        ({"progress": "yes"}, "progress: "),
    ],
)
def test_a_bad_keyword_is_named_as_a_keyword(job, keywords, message):
    with pytest.raises(gluesim.InputError) as refusal:
        job.predict(**keywords)
    assert message in str(refusal.value)
    assert "--" not in str(refusal.value)


def test_an_empty_list_is_not_taken_for_no_list(job):
    with pytest.raises(gluesim.InputError, match="workers: its value is missing"):
        job.sweep(workers=[])


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([], "needs an input"),
        (["no/such\udcff/log"], "no/such"),
        ([b""], "<input 1>: it is empty"),
        ([b"\x28\xb5\x2f\xfd\xff\xff"], "<input 1>: "),
        ([None], "<input 1>: give a path"),
        ([{"stages": {1, 2}}], "JSON has no form for a set"),
        ([{"stages": [{"name": "a", "tasks": -1, "time": "1s"}]}], "stages[0].tasks"),
        (['{"Password": "hunter2"}'], "a str is a path"),
    ],
)
def test_bad_input_names_its_cause(inputs, message):
    with pytest.raises(gluesim.InputError) as refusal:
        gluesim.load(*inputs)
    assert message in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


def test_a_check_with_one_bad_input_raises_and_keeps_the_rest():
    with pytest.raises(gluesim.InputError) as refusal:
        gluesim.check("examples/ci/nightly.json", b"nonsense")
    assert {result.status for result in refusal.value.answer.results} == {
        "passed",
        "error",
    }


def test_a_baseline_is_not_kept_for_what_has_no_path(tmp_path):
    with pytest.raises(gluesim.InputError, match="update_baseline=True: "):
        gluesim.check(SCENARIO, update_baseline=True, baseline=tmp_path / "baseline")
    assert not os.listdir(tmp_path)
