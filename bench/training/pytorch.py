"""PyTorch's training steps, for bench/compare.

    pytorch.py train-mlp|train-ocr|train-ctr|train-lstm - [threads=2] [batch=N] [gpu=0]

The networks, weights, batches, losses and optimizers are those of contestant.cpp.
"""

import ctypes
import gc
import math
import sys
import warnings
from collections.abc import Sequence

import numpy as np
import torch
from protocol import serve
from torch import Tensor, nn
from torch.nn import functional

Batch = tuple[Tensor, ...]


class Draws:
    """Numbers that follow from their place alone, as in contestant.cpp."""

    def __init__(self) -> None:
        self.drawn = 0

    def below(self, count: int, bound: int) -> Tensor:
        bits = np.arange(self.drawn + 1, self.drawn + count + 1, dtype=np.uint32)
        self.drawn += count
        bits *= np.uint32(0x9E3779B1)
        bits = (bits ^ (bits >> 16)) * np.uint32(0x85EBCA6B)
        bits = (bits ^ (bits >> 13)) * np.uint32(0xC2B2AE35)
        return torch.from_numpy(((bits ^ (bits >> 16)) % bound).astype(np.int64))

    def uniform(self, *shape: int, deviation: float = 1) -> Tensor:
        unit = self.below(math.prod(shape), 1 << 16).double() / 32768 - 1
        return (deviation * math.sqrt(3) * unit).float().reshape(shape)

    def matrix(self, rows: int, columns: int) -> Tensor:
        return self.uniform(rows, columns, deviation=rows**-0.5)


class Workload:
    """A network that keeps its parameters in a list."""

    batch_size: int
    batches: int
    # Millstream divides the gradient of some losses, but not their value.
    gradient_scale = 1.0

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.parameters: list[Tensor] = []

    def parameter(self, values: Tensor) -> Tensor:
        self.parameters.append(nn.Parameter(values.to(self.device)))
        return self.parameters[-1]

    def dense(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        """The arguments of `linear`, from a weight that is [inputs, outputs]."""
        bias = torch.zeros(weight.shape[1])
        return self.parameter(weight.T.contiguous()), self.parameter(bias)

    def optimizers(self) -> Sequence[torch.optim.Optimizer]:
        return [torch.optim.Adam(self.parameters, lr=1e-3, fused=True)]

    def batch(self, draws: Draws, rows: int) -> Batch:
        raise NotImplementedError

    def loss(self, batch: Batch) -> Tensor:
        """Summed over the batch."""
        raise NotImplementedError


class Mlp(Workload):
    batch_size, batches = 128, 64

    def __init__(self, draws: Draws, device: torch.device) -> None:
        super().__init__(device)
        shapes = [(784, 128), (128, 64), (64, 10)]
        self.layers = [self.dense(draws.matrix(*shape)) for shape in shapes]

    def batch(self, draws: Draws, rows: int) -> Batch:
        return draws.uniform(rows, 784), draws.below(rows, 10)

    def loss(self, batch: Batch) -> Tensor:
        x, labels = batch
        for layer in self.layers[:-1]:
            x = functional.linear(x, *layer).relu_()
        logits = functional.linear(x, *self.layers[-1])
        return functional.cross_entropy(logits, labels, reduction="sum")


class Ocr(Workload):
    batch_size, batches = 16, 16
    symbols, length, frames, units = 78, 8, 44, 128
    gradient_scale = 1 / frames

    def __init__(self, draws: Draws, device: torch.device) -> None:
        super().__init__(device)
        self.convolutions = nn.Sequential()
        channels = 1
        for filters, pooled_columns in [(16, 2), (32, 2), (64, 1), (128, 1)]:
            for _ in range(2):
                convolution = nn.Conv2d(channels, filters, 3, padding=1)
                convolution.weight.data = draws.uniform(
                    filters, channels, 3, 3, deviation=math.sqrt(2 / channels) / 3
                )
                convolution.bias = nn.Parameter(torch.zeros(filters))
                self.convolutions.extend(
                    [convolution, nn.BatchNorm2d(filters), nn.ReLU(inplace=True)]
                )
                channels = filters
            self.convolutions.append(nn.MaxPool2d((2, pooled_columns), ceil_mode=True))
        self.convolutions.to(device, memory_format=torch.channels_last)
        self.parameters += self.convolutions.parameters()

        # nn.GRU has another cell. Here each product serves both directions at once.
        units = self.units
        ways = [
            (draws.matrix(384, 3 * units), draws.matrix(units, 3 * units).flatten())
            for _ in range(2)
        ]
        recurrent = torch.stack([weights for _, weights in ways])
        gates, candidate = torch.split(recurrent, 2 * units * units, dim=1)
        self.projection = self.parameter(torch.stack([weights for weights, _ in ways]))
        self.bias = self.parameter(torch.zeros(2, 1, 3 * units))
        self.gates = self.parameter(gates.reshape(2, units, -1).contiguous())
        self.candidate = self.parameter(candidate.reshape(2, units, -1).contiguous())
        halves = [draws.matrix(units, self.symbols + 1) for _ in range(2)]
        self.output = self.dense(torch.cat(halves))

    def batch(self, draws: Draws, rows: int) -> Batch:
        pixels = draws.below(rows * 46 * 173, 256).byte().view(rows, 46, 173, 1)
        labels = draws.below(rows * self.length, self.symbols).view(rows, -1)
        return pixels.permute(0, 3, 1, 2), labels

    def recur(self, frames: Tensor) -> Tensor:
        """From [frames, batch, features] to [frames, batch, 2 * units]."""
        count, rows, _ = frames.shape
        both = torch.stack([frames, frames.flip(0)]).flatten(1, 2)
        inputs = torch.baddbmm(self.bias, both, self.projection).view(
            2, count, rows, -1
        )
        for_gates, for_candidate = torch.split(inputs, 2 * self.units, dim=3)
        state = frames.new_zeros(2, rows, self.units)
        states = []
        for gate, candidate in zip(for_gates.unbind(1), for_candidate.unbind(1)):
            update, reset = (
                torch.baddbmm(gate, state, self.gates).sigmoid_().chunk(2, 2)
            )
            new = torch.baddbmm(candidate, reset * state, self.candidate).relu_()
            state = torch.lerp(state, new, update)
            states.append(state)
        onwards, backwards = torch.stack(states, dim=1)
        return torch.cat([onwards, backwards.flip(0)], dim=2)

    def loss(self, batch: Batch) -> Tensor:
        pixels, labels = batch
        features = self.convolutions(pixels / 255)
        states = self.recur(features.permute(3, 0, 1, 2).flatten(2))
        return functional.ctc_loss(
            functional.linear(states, *self.output).log_softmax(2),
            labels,
            torch.full([len(labels)], self.frames),
            torch.full([len(labels)], self.length),
            blank=self.symbols,
            reduction="sum",
        )


class Ctr(Workload):
    batch_size, batches = 10_000, 32
    deep_fields = (7, 5, 15, 15, 5, 5, 24)
    wide_fields = (10_000, 10_000, 10_000, 10_000_000)

    def __init__(self, draws: Draws, device: torch.device) -> None:
        super().__init__(device)
        self.wide = self.parameter(torch.zeros(sum(self.wide_fields), 1))
        self.wide_bias = self.parameter(torch.zeros(1))
        self.deep = self.parameter(draws.matrix(sum(self.deep_fields), 128))
        self.deep_bias = self.parameter(torch.zeros(128))
        shapes = [(128, 64), (64, 32), (32, 1), (2, 1)]
        self.layers = [self.dense(draws.matrix(*shape)) for shape in shapes]

    def optimizers(self) -> Sequence[torch.optim.Optimizer]:
        # Millstream's epsilon is under the root. AdaGrad is fused only on the CPU,
        # and never for sparse gradients.
        return [
            torch.optim.Adagrad(
                parameters, lr=0.05, initial_accumulator_value=1e-6, eps=0, fused=fused
            )
            for parameters, fused in [
                (self.parameters[:1], False),
                (self.parameters[1:], True if self.device.type == "cpu" else None),
            ]
        ]

    def batch(self, draws: Draws, rows: int) -> Batch:
        deep, wide = (
            torch.stack(
                [sum(fields[:i]) + draws.below(rows, n) for i, n in enumerate(fields)],
                dim=1,
            )
            for fields in (self.deep_fields, self.wide_fields)
        )
        return deep, wide, torch.ones(wide.shape), draws.below(rows, 2).float()

    def loss(self, batch: Batch) -> Tensor:
        deep, wide, values, clicks = batch
        # With so small a table, a dense product is faster than `embedding_bag`.
        hot = values.new_zeros(len(deep), len(self.deep)).scatter_(1, deep, 1)
        x = torch.addmm(self.deep_bias, hot, self.deep).tanh_()
        for layer in self.layers[:2]:
            x = functional.linear(x, *layer).relu_()
        linear = functional.embedding_bag(
            wide, self.wide, mode="sum", sparse=True, per_sample_weights=values
        )
        scores = [functional.linear(x, *self.layers[2]), linear + self.wide_bias]
        logits = functional.linear(torch.cat(scores, dim=1), *self.layers[3])
        return functional.binary_cross_entropy_with_logits(
            logits.squeeze(1), clicks, reduction="sum"
        )


class Lstm(Workload):
    batch_size, batches = 32, 4
    words, units = 150, 200

    def __init__(self, draws: Draws, device: torch.device) -> None:
        super().__init__(device)
        self.stack = nn.LSTM(
            300, self.units, num_layers=3, bidirectional=True, device=device
        )
        for name, values in self.stack.named_parameters():
            if name.startswith("weight"):
                drawn = draws.matrix(values.shape[1], 4 * self.units)
                candidate, entry, forget, output = drawn.T.chunk(4)
                values.data.copy_(torch.cat([entry, forget, candidate, output]))
            else:
                values.data.zero_()
            # One bias is enough.
            if values.requires_grad_(not name.startswith("bias_hh")).requires_grad:
                self.parameters.append(values)
        self.output = self.dense(draws.matrix(2 * self.units, 1))

    def batch(self, draws: Draws, rows: int) -> Batch:
        drawn = (draws.uniform(rows, self.words, width) for width in (300, 1))
        return tuple(values.transpose(0, 1).contiguous() for values in drawn)

    def loss(self, batch: Batch) -> Tensor:
        words, targets = batch
        scores = functional.linear(self.stack(words)[0], *self.output)
        return functional.mse_loss(scores, targets, reduction="sum")


def compete(workload: Workload, draws: Draws, rows: int) -> None:
    batches = [
        tuple(part.to(workload.device) for part in workload.batch(draws, rows))
        for _ in range(workload.batches)
    ]
    optimizers = workload.optimizers()
    scale = torch.tensor(workload.gradient_scale, device=workload.device)
    updates = 0

    def learn(batch: Batch) -> float:
        nonlocal updates
        updates += 1
        loss = workload.loss(batch)
        torch.autograd.backward(loss, scale)
        for optimizer in optimizers:
            optimizer.step()
        for parameter in workload.parameters:
            parameter.grad = None
        return float(loss.item()) / rows

    def step() -> int:
        if not math.isfinite(learn(batches[updates % len(batches)])):
            raise RuntimeError("it has diverged")
        return rows

    # By default cuDNN may use TF32. It is timed so, but checked without.
    torch.backends.cudnn.allow_tf32 = False
    facts = {
        "parameters": sum(parameter.numel() for parameter in workload.parameters),
        "loss": learn(batches[0]),
        "next_loss": learn(batches[0]),
    }
    torch.backends.cudnn.allow_tf32 = True
    step()
    gc.disable()
    serve(step, facts)


def keep_freed_memory() -> None:
    """Or glibc would return large tensors to the system, to fault them in each step."""
    trim_threshold, mmap_max = -1, -4
    libc = ctypes.CDLL("libc.so.6")
    libc.mallopt(trim_threshold, 2**31 - 1)
    libc.mallopt(mmap_max, 0)


def main(name: str, _input: str, *arguments: str) -> None:
    settings = dict(argument.split("=") for argument in arguments)
    keep_freed_memory()
    warnings.filterwarnings("ignore", "Sparse invariant checks are implicitly disabled")
    # Before any thread starts, so that all inherit it.
    torch.set_flush_denormal(True)
    torch.set_num_threads(int(settings.get("threads", 2)))
    draws = Draws()
    kinds = {"train-mlp": Mlp, "train-ocr": Ocr, "train-ctr": Ctr, "train-lstm": Lstm}
    torch.backends.cudnn.benchmark = True
    device = torch.device("cuda" if int(settings.get("gpu", 0)) else "cpu")
    workload = kinds[name](draws, device)
    compete(workload, draws, int(settings.get("batch", workload.batch_size)))


if __name__ == "__main__":
    main(*sys.argv[1:])
