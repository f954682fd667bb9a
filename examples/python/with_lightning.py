"""Lightning, whose checkpoints hold the loader's state without being asked.

torchrun --nproc-per-node 2 with_lightning.py run --stop-after 10
torchrun --nproc-per-node 2 with_lightning.py run
"""

import os
from pathlib import Path

import lightning
import torch
import toy
from lightning.pytorch.callbacks import ModelCheckpoint
from millstream.torch import DataLoader


class Line(lightning.LightningModule):
    def __init__(self, folder: Path, stop_after: int | None) -> None:
        super().__init__()
        self.linear = torch.nn.Linear(1, 1)
        self.folder, self.stop_after = folder, stop_after

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), lr=0.1)

    def training_step(self, batch: list[torch.Tensor]) -> torch.Tensor:
        if self.global_step == self.stop_after:
            self.trainer.strategy.barrier()
            raise SystemExit  # As when a job's time is up.
        x, y, numbers = batch
        toy.note(self.folder, self.global_rank, self.current_epoch, numbers)
        return torch.nn.functional.mse_loss(self.linear(x), y)


def main() -> None:
    options = toy.arguments(__doc__)
    checkpoint = options.folder / "latest.ckpt"
    every_step = ModelCheckpoint(
        options.folder, "latest", every_n_train_steps=1, enable_version_counter=False
    )
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=int(os.environ.get("LOCAL_WORLD_SIZE", "1")),
        max_epochs=toy.EPOCHS,
        callbacks=[every_step],
        logger=False,
        enable_progress_bar=False,
    )
    loader = DataLoader(toy.Points(), toy.BATCH_SIZE, shuffle=True, num_workers=1)
    model = Line(options.folder, options.stop_after)
    trainer.fit(model, loader, ckpt_path=checkpoint if checkpoint.exists() else None)


if __name__ == "__main__":
    main()
