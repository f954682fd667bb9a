"""What the DataLoader's four examples share: their arguments, their data and a diary."""

import argparse
from pathlib import Path

import torch

EPOCHS = 3
BATCH_SIZE = 8


class Points(torch.utils.data.Dataset[tuple[torch.Tensor, torch.Tensor, int]]):
    """Noisy points on a line, each with its number. They fill no whole number of batches."""

    def __len__(self) -> int:
        return 97

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor, int]:
        x = torch.tensor([index / len(self)])
        return x, 3 * x + 1 + 0.1 * torch.randn(1), index


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="holds the checkpoint to resume from")
    parser.add_argument("--stop-after", type=int, metavar="STEPS", help="leave early")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    return options


def note(folder: Path, rank: int, epoch: int, numbers: torch.Tensor) -> None:
    """Adds a line with the epoch and the samples of one step to the rank's diary."""
    with (folder / f"seen-{rank}.txt").open("a") as diary:
        print(epoch, *numbers.tolist(), file=diary)
