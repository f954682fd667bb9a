"""Keeps track of which epoch comes next, and how far the latest has come."""

import base64
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch.utils.data import DistributedSampler


@dataclass
class Progress:
    epoch: int
    # How many of the sampler's units all ranks have consumed, or how many turns of a stream.
    position: int = 0
    probe: str = ""
    # The states of the user's torch.Generators when the epoch began.
    generators: list[str] = field(default_factory=list)
    done: bool = False
    left: bool = False


def _draw(generator: torch.Generator | None) -> int:
    return int(torch.empty((), dtype=torch.int64, device="cpu").random_(generator=generator))


def _epoch_of(sampler: object) -> int | None:
    epoch = getattr(sampler, "epoch", None)
    return epoch if isinstance(epoch, int) else None


class Epochs:
    """Hears of the epoch from the loader and from its samplers, and keeps them in step.

    A call of a sampler's `set_epoch` shows only in its attribute `epoch`. So the samplers
    are moved on when an epoch is left, and any other value there is the user's choice.
    """

    def __init__(
        self,
        samplers: Iterable[Any],
        generator: torch.Generator | None,
        seed: int | None,
    ) -> None:
        samplers = list({id(sampler): sampler for sampler in samplers}.values())
        generators = [generator, *(getattr(s, "generator", None) for s in samplers)]
        self._samplers = [s for s in samplers if hasattr(s, "set_epoch")]
        self._told: list[int | None] = [0] * len(self._samplers)
        self._generator = generator
        self._generators = [
            own
            for own in dict.fromkeys(generators)
            if isinstance(own, torch.Generator) and own is not torch.default_generator
        ]
        self._seed = seed
        self._next = Progress(0)
        self._latest: Progress | None = None
        self._state_is_next = True

    def seed(self, several_ranks: bool) -> int:
        """Fixed on first use. Ranks must agree on it, and cannot ask each other."""
        if self._seed is None and several_ranks and self._generator is None:
            seeds = (getattr(sampler, "seed", None) for sampler in self._samplers)
            self._seed = next((seed for seed in seeds if isinstance(seed, int)), 0)
        if self._seed is None:
            self._seed = _draw((self._generator or torch.default_generator).clone_state())
        return self._seed

    def set_epoch(self, epoch: int) -> None:
        self._choose(epoch)
        self._state_is_next = True
        self._tell(every=True)

    def begin(self) -> Progress:
        self._listen()
        if (held := self.current()) is self._latest and not held.left:
            # Its sampler has not been moved on, so choosing that epoch again would not show.
            for sampler in self._samplers:
                if isinstance(sampler, DistributedSampler):
                    self._choose(sampler.epoch)
        self._tell()
        progress = replace(self._next)
        self._set_generators(progress.generators)
        progress.generators = self._generator_states()
        # PyTorch's loader draws once an epoch. Doing so too gives a generator's own order.
        if progress.position == 0 or self._generator in self._generators:
            _draw(self._generator)
        self._next = Progress(progress.epoch + 1)
        self._latest, self._state_is_next = progress, False
        return progress

    def follow(self, progress: Progress) -> None:
        """Of several epochs that are under way, the state is of the one that delivered last."""
        if progress is not self._latest:
            self._latest, self._state_is_next = progress, False

    def leave(self, progress: Progress) -> None:
        progress.left = True
        if progress is self._latest:
            self._listen()
            self._tell()

    def current(self) -> Progress:
        """After the last batch consumed, or at the start of the next epoch."""
        self._listen()
        if self._latest is None or self._latest.done or self._state_is_next:
            return self._next
        return self._latest

    def state(self, several_ranks: bool) -> dict[str, Any]:
        progress = self.current()
        return {
            "seed": self.seed(several_ranks),
            "epoch": progress.epoch,
            "position": progress.position,
            "probe": progress.probe,
            "generators": progress.generators or self._generator_states(),
        }

    def load(self, state: Mapping[str, Any]) -> None:
        generators = list(state["generators"])
        if len(generators) != len(self._generators):
            raise ValueError(
                f"the state is of a loader with {len(generators)} generators,"
                f" and this one has {len(self._generators)}"
            )
        self._set_generators(generators)
        self._seed = state["seed"]
        self._next = Progress(state["epoch"], state["position"], state["probe"], generators)
        self._latest = None
        self._tell(every=True)

    def _choose(self, epoch: int) -> None:
        """Choosing the epoch that comes next anyway keeps a loaded position."""
        if epoch == self._next.epoch:
            return
        self._next, self._state_is_next = Progress(epoch), True
        if self._latest is not None and self._latest.epoch == epoch:
            self._next.generators = self._latest.generators

    def _listen(self) -> None:
        heard = [_epoch_of(sampler) for sampler in self._samplers]
        for epoch, told in zip(heard, self._told, strict=True):
            if epoch is not None and epoch != told:
                self._choose(epoch)
        self._told = heard

    def _tell(self, every: bool = False) -> None:
        """A sampler that hides its epoch may have been told one, so it is left alone."""
        for sampler in self._samplers:
            if every or _epoch_of(sampler) not in (None, self._next.epoch):
                sampler.set_epoch(self._next.epoch)
        self._told = [_epoch_of(sampler) for sampler in self._samplers]

    def _generator_states(self) -> list[str]:
        states = (generator.get_state().numpy() for generator in self._generators)
        return [base64.b64encode(state.tobytes()).decode() for state in states]

    def _set_generators(self, states: list[str]) -> None:
        for generator, text in zip(self._generators, states, strict=False):
            state = bytearray(base64.b64decode(text))
            generator.set_state(torch.frombuffer(state, dtype=torch.uint8))
