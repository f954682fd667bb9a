"""A plain PyTorch loop that stops in mid-epoch and goes on where it was.

python plain_loop.py run --stop-after 17
python plain_loop.py run
"""

import torch
import toy
from millstream.torch import DataLoader


def main() -> None:
    options = toy.arguments(__doc__)
    checkpoint = options.folder / "checkpoint.pt"
    torch.manual_seed(0)
    model = torch.nn.Linear(1, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    loader = DataLoader(toy.Points(), toy.BATCH_SIZE, shuffle=True, num_workers=2)
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        model.load_state_dict(saved["model"])
        loader.load_state_dict(saved["loader"])

    steps = 0
    for epoch in range(loader.epoch, toy.EPOCHS):
        for x, y, numbers in loader:
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(model(x), y).backward()
            optimizer.step()
            toy.note(options.folder, 0, epoch, numbers)
            steps += 1
            if steps == options.stop_after:
                state = {"model": model.state_dict(), "loader": loader.state_dict()}
                torch.save(state, checkpoint)
                return
    print(f"y = {model.weight.item():.6f} x + {model.bias.item():.6f}")


if __name__ == "__main__":
    main()
