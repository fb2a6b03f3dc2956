"""The real `wandb sweep` and `wandb agent`, against a stand-in for W&B's server on the loopback address."""

import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml

from lit_symrank.cli.sweep import read_grid


class StandIn(ThreadingHTTPServer):
    """Keeps the sweep that it is sent, and hands out `trials` one at a time."""

    def __init__(self, trials):
        super().__init__(("127.0.0.1", 0), Handler)
        self.trials, self.sweep = list(trials), None

    def answer(self, operation, variables):
        project = {"id": "p", "name": "lit_symrank", "entity": {"id": "e", "name": "tester"}}
        if operation == "UpsertSweep":
            self.sweep = variables["config"]
            return {"upsertSweep": {"sweep": {"name": "sweep1", "project": project}, "configValidationWarnings": []}}
        if operation == "SweepWithRuns":
            sweep = {"id": "s", "name": "sweep1", "state": "RUNNING", "config": self.sweep, "runs": {"edges": []}}
            return {"project": {"sweep": sweep}}
        if operation == "CreateAgent":
            return {"createAgent": {"agent": {"id": "agent1"}}}
        if operation == "Heartbeat":
            commands = []
            if self.trials and not json.loads(variables["runState"]):
                args = {name: {"value": value} for name, value in self.trials.pop(0).items()}
                commands = [
                    {"type": "run", "run_id": f"trial{len(self.trials)}", "program": "lit_symrank", "args": args}
                ]
            return {"agentHeartbeat": {"agent": {"id": "agent1"}, "commands": json.dumps(commands)}}
        viewer = {"id": "u", "entity": "tester", "username": "tester", "flags": "{}", "teams": {"edges": []}}
        return {"viewer": viewer}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        operation = re.search(r"(?:query|mutation)\s+(\w+)", request["query"])
        body = json.dumps({"data": self.server.answer(operation and operation[1], request.get("variables"))}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def run_agent(toy, data, folder, name, trials, devices):
    sweep = yaml.safe_load((toy.root / "sweeps" / name).read_text())
    assert all(trial.keys() == sweep["parameters"].keys() for trial in trials)
    sweep["command"].insert(1, "WANDB_MODE=offline")
    sweep["command"].append("--trainer.max_epochs=1")
    (folder / name).write_text(yaml.safe_dump(sweep))
    (folder / "configs").symlink_to(toy.root / "configs")
    with StandIn(trials) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder),
            "GLOO_SOCKET_IFNAME": "lo",
            "WANDB_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            "WANDB_API_KEY": "0" * 40,
            "WANDB_ENTITY": "tester",
            "SYMRANK_FIT__DATA__PATH": str(data),
            "SYMRANK_FIT__TRAINER__ACCELERATOR": "cpu",
            "SYMRANK_FIT__TRAINER__DEVICES": str(devices),
        }
        try:
            for command in (["sweep", name], ["agent", f"--count={len(trials)}", "tester/lit_symrank/sweep1"]):
                done = subprocess.run(
                    ["wandb", *command], cwd=folder, env=environment, capture_output=True, text=True, timeout=240
                )
                assert done.returncode == 0, done.stderr
        finally:
            server.shutdown()

    # The agent exits with 0 even if a trial crashed, so look at what each one left.
    runs = sorted((folder / "runs").iterdir())
    assert len(runs) == len(trials) == len(list(folder.rglob("run-*.wandb"))), done.stderr
    for run, trial in zip(runs, trials, strict=True):
        assert (run / "metrics.json").exists(), done.stderr
        config = yaml.safe_load((run / "config.yaml").read_text())
        assert int(config["trainer"]["devices"]) == devices
        for option, value in trial.items():
            group, _, key = option.rpartition(".")
            assert (config[group] if group else config)[key] == value
        (log,) = run.rglob("run-*.wandb")
        for logged in (sweep["metric"]["name"], "train/rows_per_second", "test_worst_mistakes", "best.ckpt"):
            assert logged.encode() in log.read_bytes(), logged


def test_the_grid_under_an_agent(toy, data, tmp_path):
    trials = [
        {"seed_everything": 1, "model.framing": "regression", "model.encoder": "lstm"},
        {"seed_everything": 2, "model.framing": "ranking", "model.encoder": "tree_transformer"},
    ]
    run_agent(toy, data, tmp_path, "grid.yaml", trials, devices=1)


def test_the_bayesian_search_under_an_agent_with_ddp(toy, data, tmp_path):
    parameters = yaml.safe_load((toy.root / "sweeps" / "bayes.yaml").read_text())["parameters"]
    trial = {name: choice["values"][0] if "values" in choice else choice["max"] for name, choice in parameters.items()}
    run_agent(toy, data, tmp_path, "bayes.yaml", [trial | {"model.learning_rate": 1e-05}], devices=2)


def test_the_grid_covers_five_encoders_three_framings_and_three_seeds(toy):
    assert len({tuple(options) for options in read_grid(toy.root / "sweeps" / "grid.yaml")}) == 45


def test_a_grid_runs_without_wandb_and_does_not_repeat_finished_trials(cli, toy, data, tmp_path):
    grid = {
        "method": "grid",
        "parameters": {"model.encoder": {"values": ["lstm", "abacus"]}, "trainer.max_epochs": {"value": 1}},
    }
    (tmp_path / "grid.yaml").write_text(yaml.safe_dump(grid))
    result = cli("sweep", "grid.yaml", f"--data.path={data}", "--json", status=2)
    assert "no encoder is named 'abacus'" in result.err
    assert "1 of 2 trials failed" in result.err
    assert not list(tmp_path.rglob("wandb"))
    grid["parameters"]["model.encoder"]["values"].pop()
    (tmp_path / "grid.yaml").write_text(yaml.safe_dump(grid))
    assert cli("sweep", "grid.yaml", f"--data.path={data}", "--json").json == result.json


@pytest.mark.parametrize(("text", "cause"), [("method: bayes", "only a grid"), ("[", "expected YAML")])
def test_a_file_that_is_no_grid_is_refused(cli, tmp_path, text, cause):
    (tmp_path / "sweep.yaml").write_text(text)
    assert cause in cli("sweep", "sweep.yaml", status=2).err
