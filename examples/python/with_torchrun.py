"""Several ranks under torchrun. The loader needs no DistributedSampler.

torchrun --nproc-per-node 2 with_torchrun.py run --stop-after 10
torchrun --nproc-per-node 2 with_torchrun.py run
"""

import argparse

import torch
import torch.distributed as dist
import toy
from millstream.torch import DataLoader


def train(options: argparse.Namespace) -> None:
    checkpoint = options.folder / "checkpoint.pt"
    model = torch.nn.Linear(1, 1)
    loader = DataLoader(toy.Points(), toy.BATCH_SIZE, shuffle=True, num_workers=1)
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        model.load_state_dict(saved["model"])
        loader.load_state_dict(saved["loader"])
    parallel = torch.nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.SGD(parallel.parameters(), lr=0.1)

    steps = 0
    for epoch in range(loader.epoch, toy.EPOCHS):
        for x, y, numbers in loader:
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(parallel(x), y).backward()
            optimizer.step()
            toy.note(options.folder, dist.get_rank(), epoch, numbers)
            steps += 1
            if steps == options.stop_after:
                if dist.get_rank() == 0:  # One rank's state serves all.
                    state = {"model": model.state_dict(), "loader": loader.state_dict()}
                    torch.save(state, checkpoint)
                return


if __name__ == "__main__":
    dist.init_process_group("gloo")
    train(toy.arguments(__doc__))
    dist.barrier()
    dist.destroy_process_group()
