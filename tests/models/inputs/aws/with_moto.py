"""`fetch` and s3:// inputs, through the real AWS CLI, against moto on loopback.

Usage: with_moto.py GLUESIM, from the repository's root. It needs `aws` and `moto_server` on the PATH.
Without them it is skipped, unless CI is set.
"""

import gzip
import html
import http.client
import http.server
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import unittest
import urllib.parse
from pathlib import Path
from typing import Any, ClassVar

GLUESIM = sys.argv[1]
EVENT_LOG = Path("bench/accuracy/logs/cached_loop/G.1Xx7-cold.zstd")
DRIVER_LOG = Path("tests/data/driver_logs/window_dedup-cold.driver.log.gz")
PASSWORD = "hunter2-planted"
SKIPPED = 77
GRAPH = {
    "Nodes": [
        {"Type": "JOB", "Name": "nightly", "UniqueId": "n"},
        {"Type": "TRIGGER", "Name": "then", "UniqueId": "t"},
        {"Type": "JOB", "Name": "bare", "UniqueId": "b"},
    ],
    "Edges": [
        {"SourceId": "n", "DestinationId": "t"},
        {"SourceId": "t", "DestinationId": "b"},
    ],
}


class Account:
    """A moto server of our own, filled over plain HTTP since the CLI is slow to start."""

    def __init__(self, folder: Path) -> None:
        log = folder / "moto.log"
        with log.open("w") as output:
            self.server = subprocess.Popen(
                ["moto_server", "--host", "127.0.0.1", "--port", "0"],
                stdout=output,
                stderr=output,
            )
        deadline = time.monotonic() + 120
        while not (found := re.search(r"http://127\.0\.0\.1:(\d+)", log.read_text())):
            if self.server.poll() is not None or time.monotonic() > deadline:
                self.close()
                raise RuntimeError("moto did not start: " + log.read_text())
            time.sleep(0.1)
        self.port = int(found[1])

    def close(self) -> None:
        self.server.kill()
        self.server.wait()

    def send(
        self, service: str, method: str, path: str, body: bytes, headers: dict[str, str]
    ) -> bytes:
        # moto tells the service by the signature's scope, and checks no signature.
        scope = f"AWS4-HMAC-SHA256 Credential=test/20240101/us-east-1/{service}/aws4_request"
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request(
            method,
            path,
            body,
            {"Authorization": scope + ", SignedHeaders=host, Signature=0", **headers},
        )
        response = connection.getresponse()
        answer = response.read()
        connection.close()
        if response.status != 200:
            raise RuntimeError(f"{service} {path}: {answer!r}")
        return answer

    def call(self, service: str, target: str, **request: Any) -> Any:
        headers = {"X-Amz-Target": target, "Content-Type": "application/x-amz-json-1.1"}
        return json.loads(
            self.send(service, "POST", "/", json.dumps(request).encode(), headers)
            or "{}"
        )

    def put(self, path: str, content: bytes = b"") -> None:
        self.send(
            "s3",
            "PUT",
            urllib.parse.quote("/" + path),
            content,
            {"Content-Type": "application/octet-stream"},
        )

    def run_job(self, name: str, arguments: dict[str, str], runs: int = 1) -> str:
        self.call(
            "glue",
            "AWSGlue.CreateJob",
            Name=name,
            Role="role",
            Command={"Name": "glueetl", "ScriptLocation": "s3://logs/job.py"},
            DefaultArguments={"--db-login": PASSWORD, **arguments},
            ExecutionProperty={"MaxConcurrentRuns": runs},
            WorkerType="G.1X",
            NumberOfWorkers=7,
            GlueVersion="5.0",
        )
        ids = [
            self.call("glue", "AWSGlue.StartJobRun", JobName=name)["JobRunId"]
            for _ in range(runs)
        ]
        for _ in range(2):  # Each look moves moto's runs on by one state.
            self.call("glue", "AWSGlue.GetJobRuns", JobName=name)
        return str(ids[-1])

    def put_log_stream(self, group: str, stream: str, lines: list[str]) -> None:
        self.call("logs", "Logs_20140328.CreateLogGroup", logGroupName=group)
        self.call(
            "logs",
            "Logs_20140328.CreateLogStream",
            logGroupName=group,
            logStreamName=stream,
        )
        events = [
            {"timestamp": int(time.time() * 1000), "message": line}
            for line in lines
            if line
        ]
        self.call(
            "logs",
            "Logs_20140328.PutLogEvents",
            logGroupName=group,
            logStreamName=stream,
            logEvents=events,
        )

    def put_gauge(self, job: str, run: str, metric: str, value: float) -> None:
        form = {"Action": "PutMetricData", "Version": "2010-08-01", "Namespace": "Glue"}
        datum = "MetricData.member.1."
        form |= {datum + "MetricName": metric, datum + "Value": str(value)}
        for number, (name, part) in enumerate(
            [("JobName", job), ("JobRunId", run), ("Type", "gauge")], 1
        ):
            form |= {
                f"{datum}Dimensions.member.{number}.Name": name,
                f"{datum}Dimensions.member.{number}.Value": part,
            }
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        self.send(
            "monitoring", "POST", "/", urllib.parse.urlencode(form).encode(), headers
        )


class Gate(http.server.ThreadingHTTPServer):
    """Stands between the CLI and moto, for what moto lacks: refusals, a workflow's graph and UpdateJob."""

    def __init__(self, moto_port: int) -> None:
        super().__init__(("127.0.0.1", 0), GateHandler)
        self.moto_port = moto_port
        self.calls: list[tuple[str, Any]] = []
        # By operation and job, the errors to answer with before a request gets through.
        self.refusals: dict[tuple[str, str], list[str]] = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()


class GateHandler(http.server.BaseHTTPRequestHandler):
    server: Gate

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        operation = self.headers.get("X-Amz-Target", "").partition("AWSGlue.")[2]
        request = json.loads(body) if operation else {}
        self.server.calls.append((operation, request))
        if errors := self.server.refusals.get((operation, request.get("JobName", ""))):
            return self.reply(400, json.dumps({"__type": errors.pop(0)}).encode())
        if operation == "UpdateJob":
            return self.reply(200, b"{}")
        if operation == "GetWorkflow" and request.get("IncludeGraph"):
            return self.reply(
                200,
                json.dumps(
                    {"Workflow": {"Name": request["Name"], "Graph": GRAPH}}
                ).encode(),
            )
        connection = http.client.HTTPConnection("127.0.0.1", self.server.moto_port)
        connection.request(self.command, self.path, body, dict(self.headers))
        response = connection.getresponse()
        self.send_response_only(response.status)
        for name, value in response.getheaders():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.read())
        connection.close()

    do_GET = do_HEAD = do_POST

    def reply(self, status: int, content: bytes) -> None:
        self.send_response_only(status)
        self.end_headers()
        self.wfile.write(content)


class WithMoto(unittest.TestCase):
    folder: ClassVar[Path]
    environment: ClassVar[dict[str, str]]
    nightly_run: ClassVar[str]
    gate: ClassVar[Gate]

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        account = Account(cls.folder)
        cls.addClassCleanup(account.close)
        cls.gate = Gate(account.port)
        cls.addClassCleanup(cls.gate.server_close)
        cls.addClassCleanup(cls.gate.shutdown)

        # Only the flag sets the endpoint in every version of the CLI, so no call can go without it.
        wrapper = cls.folder / "bin" / "aws"
        wrapper.parent.mkdir()
        real = shlex.quote(
            shutil.which("aws", path="/usr/bin") or shutil.which("aws") or ""
        )
        wrapper.write_text(
            f'#!/bin/sh\nexec {real} "$@" --endpoint-url http://127.0.0.1:{cls.gate.server_port}\n'
        )
        wrapper.chmod(0o755)
        cls.environment = {
            "PATH": f"{wrapper.parent}:{os.environ['PATH']}",
            "HOME": str(cls.folder),
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_MAX_ATTEMPTS": "1",  # So that it is gluesim that asks again.
        }

        account.put("logs")
        cls.nightly_run = account.run_job(
            "nightly",
            {
                "--enable-spark-ui": "true",
                "--spark-event-logs-path": "s3://logs/spark ui",
            },
        )
        account.put(f"logs/spark ui/{cls.nightly_run}", EVENT_LOG.read_bytes())
        account.put("logs/spark ui/jr_0123456789abcdef", b"another job's log")
        account.put(
            "logs/rolled [1]/eventlog_v2_app/events_1_app.zstd", EVENT_LOG.read_bytes()
        )
        account.put("logs/rolled [1]/eventlog_v2_app/appstatus_app")

        run = account.run_job(
            "no ui",
            {
                "--custom-logGroup-prefix": "/etl",
                "--custom-logStream-prefix": "dedup",
                "--conf": f"spark.my.login={PASSWORD}",
            },
        )
        account.put_log_stream(
            "/etl/error",
            f"dedup-{run}-driver",
            gzip.decompress(DRIVER_LOG.read_bytes()).decode().split("\n"),
        )

        # One more than fetch asks for on a page.
        run = account.run_job("bare", {}, runs=201)
        account.put_gauge(
            "bare",
            run,
            "glue.driver.ExecutorAllocationManager.executors.numberMaxNeededExecutors",
            2,
        )

        account.call("glue", "AWSGlue.CreateWorkflow", Name="flow")
        task = {
            "Type": "Task",
            "Resource": "arn:aws:states:::glue:startJobRun.sync",
            "End": True,
            "Parameters": {"JobName": "no ui", "Arguments": {"--login": PASSWORD}},
        }
        for name, state in {"etl": task, "other": {"Type": "Succeed"}}.items():
            account.call(
                "states",
                "AWSStepFunctions.CreateStateMachine",
                name=name,
                roleArn="arn:aws:iam::123456789012:role/role",
                definition=json.dumps({"StartAt": "only", "States": {"only": state}}),
            )

    def gluesim(self, *arguments: str, status: int = 0) -> str:
        done = subprocess.run(
            [GLUESIM, *arguments],
            env=self.environment,
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn(PASSWORD, done.stdout + done.stderr)
        return done.stdout if status == 0 else done.stderr

    def answer(self, *arguments: str) -> Any:
        return json.loads(self.gluesim(*arguments, "--format", "json"))

    def test_a_job_is_sized_from_nothing_but_its_name(self) -> None:
        self.assertIn(
            f"{self.nightly_run} (SUCCEEDED): event log",
            self.gluesim("fetch", "--job", "nightly", "-o", "one"),
        )
        self.assertEqual(
            (self.folder / "one/nightly" / self.nightly_run).read_bytes(),
            EVENT_LOG.read_bytes(),
        )
        sweep = self.answer("sweep", "one")
        self.assertAlmostEqual(
            sweep["today"]["execution_seconds"], 123, delta=3
        )  # Every run's time in moto.
        self.assertLessEqual(
            sweep["recommended"]["cost_usd"], sweep["today"]["cost_usd"]
        )

    def test_a_whole_account_goes_from_its_name_to_the_changes(self) -> None:
        self.gate.refusals = {
            ("GetJobRuns", "nightly"): ["ThrottlingException"],
            ("ListWorkflows", ""): ["ExpiredTokenException"],
        }
        errors = self.gluesim("fetch", "--all", "-o", "all", status=2)
        self.assertIn("AWS is throttling; asking again", errors)
        self.assertIn("stopped after 3 of 3 jobs", errors)

        (self.folder / "all/bare/runs.json").unlink()
        self.gate.calls.clear()
        text = self.gluesim("fetch", "--all", "-o", "all")
        self.assertEqual(
            {
                request["JobName"]
                for name, request in self.gate.calls
                if name == "GetJobRuns"
            },
            {"bare"},
        )
        self.assertIn("An unfinished fetch had brought 2 jobs already", text)
        self.assertIn("bare: 201 run records", text)
        self.assertIn("no log and metrics", text)
        self.assertIn("--enable-spark-ui true\n    --spark-event-logs-path", text)
        self.assertFalse((self.folder / "all/.unfinished").exists())
        for saved in (self.folder / "all").rglob("*.json"):
            self.assertNotIn(PASSWORD, saved.read_text(), saved)

        fleet = self.answer("fleet", "all")
        self.assertEqual(
            {job["name"]: job["evidence"] for job in fleet["jobs"]},
            {"nightly": "event log", "no ui": "driver log", "bare": "metrics"},
        )
        self.assertEqual(
            {one["name"]: one["critical_path"] for one in fleet["pipelines"]},
            {"etl": ["no ui"], "flow": ["nightly", "bare"]},
        )
        self.gluesim("import", "all/workflow@flow.json", "-o", "flow.json")
        self.assertEqual(
            self.answer("predict", "flow.json")["critical_path"], ["nightly", "bare"]
        )
        self.check_that_an_update_keeps_the_rest()

    def check_that_an_update_keeps_the_rest(self) -> None:
        rules = [
            {"match": "n*", "leave_alone": True},
            {"match": "bare", "glue_version": "6.0"},
        ]
        (self.folder / "policy.json").write_text(
            json.dumps({"version": 1, "jobs": rules})
        )
        self.gluesim(
            "fleet",
            "all",
            "--policy",
            "policy.json",
            "--changes",
            "update-job",
            "-o",
            "update.py",
        )
        subprocess.run(
            [sys.executable, "update.py", "inputs", "--apply"],
            env=self.environment,
            cwd=self.folder,
            check=True,
        )
        (update,) = [
            request["JobUpdate"]
            for name, request in self.gate.calls
            if name == "UpdateJob"
        ]
        self.assertEqual(update["GlueVersion"], "6.0")
        self.assertEqual(update["DefaultArguments"], {"--db-login": PASSWORD})
        self.assertEqual(update["ExecutionProperty"], {"MaxConcurrentRuns": 201})

    def test_an_object_and_a_rolling_folder_are_inputs(self) -> None:
        local = self.answer("inspect", str(EVENT_LOG.resolve()))
        remote = self.answer("inspect", f"s3://logs/spark ui/{self.nightly_run}")
        self.assertEqual(remote["task_attempts"], local["task_attempts"])
        self.assertEqual(
            self.answer("inspect", "s3://logs/rolled [1]/eventlog_v2_app")[
                "task_attempts"
            ],
            local["task_attempts"],
        )

    def test_a_fleet_is_read_from_a_prefix(self) -> None:
        fleet = self.answer("fleet", "s3://logs/spark ui/")
        self.assertEqual(fleet["logs"], 1)
        self.assertEqual(
            [problem["input"] for problem in fleet["problems"]],
            ["s3://logs/spark ui/jr_0123456789abcdef"],
        )

    def test_the_trial_command_adds_to_the_jobs_chain(self) -> None:
        scenario = {
            "cluster": {"workers": 7},
            "stages": [{"tasks": 16, "time": "5s"}],
        }
        flags = ["--candidates", "G.1Xx3", "--conf", "spark.task.cpus=2"]
        chains = {"no ui": f"spark.my.login={PASSWORD} --conf ", "nightly": ""}
        for job, chain in chains.items():
            (self.folder / "job.json").write_text(json.dumps(scenario | {"name": job}))
            page = self.gluesim("report", "job.json", *flags, "-o", "-")
            snippet = page.split("One trial run</h4>")[1].split("<pre>")[1]
            # Only get-job goes to moto, so that no run is added to the other tests' jobs.
            command = html.unescape(snippet.split("</pre>")[0]).replace(
                "aws glue start-job-run", r"printf '%s\0'"
            )
            words = subprocess.run(
                ["sh", "-c", command],
                env=self.environment,
                capture_output=True,
                text=True,
                check=True,
            ).stdout.split("\0")
            self.assertEqual(
                json.loads(words[words.index("--arguments") + 1]),
                {"--conf": chain + "spark.task.cpus=2"},
            )

    def test_a_missing_job_is_named(self) -> None:
        self.assertIn(
            'job "nightli": not found',
            self.gluesim("fetch", "--job", "nightli", "-o", "none", status=2),
        )


if __name__ == "__main__":
    if not (shutil.which("aws") and shutil.which("moto_server")):
        print("aws or moto_server is not on the PATH")
        sys.exit(1 if os.environ.get("CI") else SKIPPED)
    unittest.main(argv=sys.argv[:1])
