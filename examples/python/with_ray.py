"""Trains under Ray Train from Parquet files, and goes on with fewer workers if one is lost.

    python with_ray.py 's3://bucket/points/*.parquet' /shared/runs --workers 4

The files have the columns "id", "x" and "y". The loader's state is part of each
checkpoint, so the model learns from every row once an epoch.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import millstream as ms
import ray.train
import torch
import torch.distributed as dist
from ray.train.torch import TorchTrainer, prepare_model

EPOCHS = 2
# For all workers together, so every number of them must divide it.
BATCH_SIZE = 24
STEPS_PER_CHECKPOINT = 3


def save(state: dict[str, Any]) -> None:
    """Every worker must report, but one worker's state serves all."""
    if dist.get_rank() > 0:
        ray.train.report({})
        return
    with tempfile.TemporaryDirectory() as folder:
        torch.save(state, Path(folder) / "state.pt")
        ray.train.report({}, ray.train.Checkpoint.from_directory(folder))


def train(config: dict[str, str]) -> None:
    workers = dist.get_world_size()
    rows = ms.parquet_rows(config["files"]).shuffle(100)
    loader = ms.Loader(rows, batch_size=BATCH_SIZE // workers, arrays="torch")
    model = torch.nn.Linear(1, 1)
    diary = []  # For each step that the model has taken, the ids of each worker's rows.
    if checkpoint := ray.train.get_checkpoint():
        with checkpoint.as_directory() as folder:
            saved = torch.load(Path(folder) / "state.pt")
        model.load_state_dict(saved["model"])
        loader.load_state_dict(saved["loader"])
        diary = saved["diary"]
    parallel = prepare_model(model)
    optimizer = torch.optim.SGD(parallel.parameters(), lr=0.3)

    for _ in range(loader.epoch, EPOCHS):
        for batch in loader:
            optimizer.zero_grad()
            guess = parallel(batch["x"].float()[:, None])[:, 0]
            torch.nn.functional.mse_loss(guess, batch["y"].float()).backward()
            optimizer.step()
            diary.append([None] * workers)
            dist.all_gather_object(diary[-1], batch["id"].tolist())
            if len(diary) % STEPS_PER_CHECKPOINT == 0 or loader.epoch == EPOCHS:
                state = {"model": model.state_dict(), "loader": loader.state_dict()}
                save(state | {"diary": diary})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", help="a file or a pattern")
    parser.add_argument("storage", help="a folder or URL that all machines can write")
    parser.add_argument("--workers", type=int, default=2, choices=range(1, 5))
    options = parser.parse_args()
    for workers in range(options.workers, 0, -1):
        # A run goes on from the latest checkpoint under its name.
        trainer = TorchTrainer(
            train,
            train_loop_config={"files": options.files},
            scaling_config=ray.train.ScalingConfig(num_workers=workers),
            run_config=ray.train.RunConfig(name="points", storage_path=options.storage),
        )
        try:
            print(trainer.fit().checkpoint.path)
            return
        except ray.train.TrainingFailedError:
            if workers == 1:
                raise


if __name__ == "__main__":
    main()
