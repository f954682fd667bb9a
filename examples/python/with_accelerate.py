"""Accelerate, which passes the loader through `prepare` and keeps its state when asked.

torchrun --nproc-per-node 2 with_accelerate.py run --stop-after 10
torchrun --nproc-per-node 2 with_accelerate.py run
"""

import argparse

import torch
import toy
from accelerate import Accelerator
from millstream.torch import DataLoader


def train(accelerator: Accelerator, options: argparse.Namespace) -> None:
    checkpoint = options.folder / "checkpoint"
    model = torch.nn.Linear(1, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    loader = DataLoader(toy.Points(), toy.BATCH_SIZE, shuffle=True, num_workers=1)
    model, optimizer, loader = accelerator.prepare(model, optimizer, loader)
    accelerator.register_for_checkpointing(loader)
    if checkpoint.exists():
        accelerator.load_state(checkpoint)

    steps = 0
    for epoch in range(loader.epoch, toy.EPOCHS):
        for x, y, numbers in loader:
            # Accelerate moves only the batches of PyTorch's own loader.
            x, y = x.to(accelerator.device), y.to(accelerator.device)
            optimizer.zero_grad()
            accelerator.backward(torch.nn.functional.mse_loss(model(x), y))
            optimizer.step()
            toy.note(options.folder, accelerator.process_index, epoch, numbers)
            steps += 1
            if steps == options.stop_after:
                accelerator.save_state(checkpoint)
                return


def main() -> None:
    accelerator = Accelerator(cpu=not torch.cuda.is_available())
    train(accelerator, toy.arguments(__doc__))
    accelerator.wait_for_everyone()
    accelerator.end_training()


if __name__ == "__main__":
    main()
