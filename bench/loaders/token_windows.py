"""The contestants for shuffled windows of tokens.

    token_windows.py tokens FILE millstream|rows|batched SECONDS_TO_SWEEP

A batch is a tensor of 64 windows of 1,025 int64 tokens, from a bare file of uint16. Each
window starts at the last token of another, so that it holds both inputs and targets.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import torch
from harness import Batches, Settings, best_settings, keep_freed_memory, rate_of
from protocol import serve

STRIDE, LENGTH, BATCH = 1024, 1025, 64


class Memmap:
    """A data set whose items are whole batches, so that no collation is needed."""

    def __init__(self, path: str, batched: bool) -> None:
        self.tokens = np.memmap(path, np.uint16, "r")
        self.windows = np.lib.stride_tricks.sliding_window_view(self.tokens, LENGTH)
        self.batched = batched

    def __getitem__(self, starts: Any) -> Any:
        if self.batched:
            return torch.from_numpy(self.windows[starts].astype(np.int64))
        # As training scripts do, but with one slice for a window, and the file kept mapped.
        rows = [self.tokens[i : i + LENGTH].astype(np.int64) for i in starts.tolist()]
        return torch.from_numpy(np.stack(rows))

    def __iter__(self) -> Iterator[Any]:
        """An epoch's batches, as the starts of their windows."""
        starts = np.random.permutation(np.arange(0, len(self.windows), STRIDE))
        return (starts[i : i + BATCH] for i in range(0, len(starts), BATCH))


Epoch = Callable[[], Iterable[Any]]


def epoch_of(path: str, kind: str, workers: int = 0) -> Epoch:
    if kind == "millstream":
        import millstream as ms

        windows = ms.token_windows(path, LENGTH, stride=STRIDE, stored="uint16")
        loader = ms.Loader(windows.shuffle(), batch_size=BATCH, arrays="torch")
        return lambda: (batch["tokens"] for batch in loader)
    data: Any = Memmap(path, kind == "batched")
    if workers == 0:
        return lambda: map(data.__getitem__, data)
    in_workers = torch.utils.data.DataLoader(
        data, None, sampler=data, num_workers=workers, persistent_workers=True
    )
    return lambda: in_workers


def for_ever(epoch: Epoch) -> Batches:
    while True:
        yield from ((tokens,) for tokens in epoch())


def main(path: str, kind: str, seconds: float) -> None:
    def rate(settings: Settings) -> float:
        return rate_of(for_ever(epoch_of(path, kind, **settings)), seconds)

    keep_freed_memory()
    sweeps = kind != "millstream" and seconds > 0
    settings = best_settings({"workers": [0, 1, 2]}, rate) if sweeps else {}
    epoch = epoch_of(path, kind, **settings)
    sums = [(len(tokens), tokens.nbytes, int(tokens.sum())) for tokens in epoch()]
    facts = dict(zip(("samples", "bytes", "tokens"), map(sum, zip(*sums))))
    batches = for_ever(epoch)
    serve(lambda: len(next(batches)[0]), facts, settings)


if __name__ == "__main__":
    main(sys.argv[2], sys.argv[3], float(sys.argv[4]))
