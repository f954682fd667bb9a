"""Kills a worker of the Ray example. Ray changes its process, so this file runs alone."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from servers import FileServer

import millstream as ms

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/python/with_ray.py"
ROWS, BATCH_SIZE, EPOCHS = 600, 24, 2

ON_LOOPBACK = {
    # Despite its name, this makes 127.0.0.1 the node's address on any system. Otherwise Ray finds
    # one by connecting a socket to a public DNS server, and listens on all interfaces.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "AWS_EC2_METADATA_DISABLED": "true",
    # PyTorch's store would ask a DNS server for the name of ::ffff:127.0.0.1.
    "RES_OPTIONS": "attempts:0",
    "GLOO_SOCKET_IFNAME": "lo",
    "CUDA_VISIBLE_DEVICES": "",
}
IN_A_HURRY = {
    # By default, Ray's workers give way to every other process, and starve on a busy machine.
    "RAY_worker_niceness": "0",
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.2",
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
}


@pytest.fixture
def kill_a_worker(minio, monkeypatch):
    """Starts Ray, and gives a function that kills one of the workers that train on it."""
    # pytest's own folders have paths that are too long for Ray's sockets.
    with tempfile.TemporaryDirectory() as home, FileServer(Path(home, "nothing")) as no_api:
        # Ray Train asks the dashboard's port about its actors, even if no dashboard is there.
        monkeypatch.setenv("RAY_API_SERVER_ADDRESS", no_api.url)
        for name, value in (ON_LOOPBACK | IN_A_HURRY | {"HOME": home}).items():
            monkeypatch.setenv(name, value)
        # Without this file, Ray asks three clouds' metadata services where it is, even with its
        # reports and its dashboard off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        import ray
        from ray._private.accelerators import get_all_accelerator_resource_names

        assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER
        # Ray looks for each accelerator whose count it is not told.
        others = dict.fromkeys(get_all_accelerator_resource_names() - {"GPU"}, 0)
        # Unlike this, `ray start` sends a report which says that reports are off.
        cluster = ray.init(
            "local",
            num_cpus=2,
            num_gpus=0,
            resources=others,
            object_store_memory=80 << 20,
            include_dashboard=False,
            _temp_dir=home,
        )

        def kill():
            ours = psutil.Process().children(recursive=True)
            workers = [one for one in ours if one.name().startswith("ray::RayTrainW")]
            assert len(workers) == 2
            workers[1].kill()

        try:
            assert ray.util.get_node_ip_address() == "127.0.0.1"
            monkeypatch.setenv("RAY_ADDRESS", cluster.address_info["gcs_address"])
            yield kill
        finally:
            ray.shutdown()


def test_no_row_is_lost_or_repeated_when_a_worker_is(minio, kill_a_worker, tmp_path):
    (tmp_path / "points").mkdir()
    for part, ids in enumerate(np.arange(ROWS).reshape(3, -1)):
        table = pa.table({"id": ids, "x": ids / ROWS, "y": 3 * ids / ROWS + 1})
        pq.write_table(table, tmp_path / f"points/{part}.parquet", row_group_size=35)
    files = minio.upload(tmp_path / "points", "points") + "/*.parquet"

    log = tmp_path / "log"
    with log.open("w") as output:
        command = [sys.executable, EXAMPLE, files, tmp_path / "runs"]
        example = subprocess.Popen(command, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 300
        # Ray writes this once it has taken note of a checkpoint.
        while not (tmp_path / "runs/points/checkpoint_manager_snapshot.json").exists():
            assert example.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.02)
        kill_a_worker()
        assert example.wait(300) == 0, log.read_text()
    finally:
        example.kill()

    saved = torch.load(max(tmp_path.glob("runs/points/*/state.pt")))
    workers = [len(step) for step in saved["diary"]]
    assert (workers[0], workers[-1]) == (2, 1)
    steps = [np.array(step).T.ravel().tolist() for step in saved["diary"]]
    assert np.sort(np.reshape(steps, (EPOCHS, ROWS))).tolist() == [list(range(ROWS))] * EPOCHS
    alone = ms.Loader(ms.parquet_rows(tmp_path / "points/*").shuffle(100), batch_size=BATCH_SIZE)
    assert steps == [batch["id"].tolist() for _ in range(EPOCHS) for batch in alone]
    assert saved["model"]["weight"].item() == pytest.approx(3, abs=0.5)
