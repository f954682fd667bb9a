"""TensorBoard's own loaders read the curves of `millstream train`."""

import json
import random
import shutil
from collections import defaultdict
from pathlib import Path

import pytest
from remote_support import report_of
from tensorboard.backend.event_processing import event_accumulator, plugin_event_accumulator

STORED = Path(__file__).parents[2] / "tests/stored/0.1"


def logged(run):
    curves = defaultdict(list)
    for text in (run / "metrics.jsonl").read_text().splitlines():
        line = json.loads(text)
        for name in line.keys() - {"kind", "pass", "step", "samples"}:
            curves[f"{line['kind']}/{name}"].append((line["step"], pytest.approx(line[name])))
    assert curves
    return curves


def loaded(run):
    """Through the loader that TensorBoard offers to scripts."""
    events = event_accumulator.EventAccumulator(str(run)).Reload()
    return {
        tag: [(point.step, point.value) for point in events.Scalars(tag)]
        for tag in events.Tags()["scalars"]
    }


def shown(watcher):
    """Through the loader of TensorBoard's server, which goes on from what it has read."""
    watcher.Reload()
    return {
        tag: [(point.step, point.tensor_proto.float_val[0]) for point in watcher.Tensors(tag)]
        for tag in watcher.PluginTagToContent("scalars")
    }


@pytest.fixture
def train(tmp_path):
    chance = random.Random(0)
    rows = [(chance.randrange(6), chance.randrange(50)) for _ in range(100)]
    lines = tmp_path / "clicks.txt"
    lines.write_text("".join(f"{deep}\t{wide}:1\t{int(wide < 20)}\n" for deep, wide in rows))
    (tmp_path / "data.meta.txt").write_text("dnn_input_dim: 6\nlr_input_dim: 50\n")
    data = ["--train", lines, "--test", lines, "--out", tmp_path / "run", "--resume"]
    settings = ["--batch-size", 10, "--schedule", "constant", "--patience", 0]
    settings += ["--save-every", 10, "--keep", 9]
    return lambda passes, period=2: report_of(
        "train", "ctr", *data, *settings, "--log-period", period, "--passes", passes
    )


def test_every_score_is_a_curve(train, tmp_path):
    train(3)
    curves = loaded(tmp_path / "run")
    assert curves == logged(tmp_path / "run")
    assert [step for step, _ in curves["test/auc"]] == [10, 20, 30]


def test_resuming_neither_loses_nor_repeats_a_point(train, tmp_path):
    run = tmp_path / "run"
    train(2)
    watcher = plugin_event_accumulator.EventAccumulator(
        str(run), tensor_size_guidance={"scalars": 0}
    )
    assert shown(watcher) == logged(run)
    train(4)
    assert shown(watcher) == loaded(run) == logged(run)

    # The run is set back, and its last file ends inside a record, as after a kill.
    shutil.copy(run / "step_000000010.tar.gz", run / "latest.tar.gz")
    newest = max(run.glob("events.out.tfevents.*"))
    newest.write_bytes(newest.read_bytes()[:-5])
    train(3, period=5)
    assert shown(watcher) == loaded(run) == logged(run)
    assert [step for step, _ in loaded(run)["batch/cost"]] == [2, 4, 6, 8, 10, 15, 20, 25, 30]


def test_a_run_without_event_files_gets_its_earlier_curves(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))
    report_of("train", "mlp", "--out", "mlp", "--resume")
    curves = loaded("mlp")
    assert curves == logged(Path("mlp"))
    assert [step for step, _ in curves["train/cost"]] == [3, 6]
