"""Decides who divides the samples among the ranks, and divides them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, TypeVar

import torch
from torch.utils import data

from .._ranks import launched

T = TypeVar("T")


class Share(NamedTuple):
    rank: int = 0
    ranks: int = 1


_WHOLE = Share()


@dataclass(frozen=True)
class Sharing:
    """The loader cuts out `dealt`, or the sampler has cut out `sampled`, or neither."""

    account: str = ""
    dealt: Share = _WHOLE
    sampled: Share = _WHOLE
    # Where neither divides: the rank, and what its random draws are keyed by.
    apart: int = 0
    salt: int = 0
    several: bool = False
    guessed: bool = False


class InOrder(data.SequentialSampler):
    """The sampler for `shuffle=False`. Lightning tells the epoch to the sampler alone."""

    epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch


class Shuffled(data.RandomSampler):
    """The sampler for `shuffle=True`. Lightning tells the epoch to the sampler alone."""

    epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch


# Given the same seed, these give every rank the same indices.
_BLIND_TO_RANKS = (
    InOrder,
    Shuffled,
    data.SequentialSampler,
    data.RandomSampler,
    data.SubsetRandomSampler,
    data.WeightedRandomSampler,
)


def _declared(sampler: object) -> Share | None:
    """The share of a DistributedSampler, or of a sampler that is written like one."""
    for part in (sampler, getattr(sampler, "sampler", None)):
        rank = getattr(part, "rank", None)
        ranks = getattr(part, "num_replicas", getattr(part, "world_size", None))
        if isinstance(rank, int) and isinstance(ranks, int):
            return Share(rank, ranks)
    return None


def sharing_for(source: object, shard: bool | None) -> Sharing:
    """`source` is what gives the order: a sampler, or an iterable data set."""
    name = type(source).__name__
    declared = None if isinstance(source, data.IterableDataset) else _declared(source)
    if declared is not None and declared.ranks > 1:
        if shard:
            raise ValueError(f"shard=True, but {name} already divides the samples")
        account = f"{name} gives the share of rank {declared.rank} of {declared.ranks}."
        return Sharing(account, sampled=declared, several=True)

    share = Share(*launched())
    if share.ranks == 1:
        return Sharing()
    if shard or (shard is None and type(source) in _BLIND_TO_RANKS):
        account = f"The loader takes the share of rank {share.rank} of {share.ranks}."
        return Sharing(account, dealt=share, several=True)
    account = f"Each of the {share.ranks} ranks reads all that its {name} gives."
    guessed = shard is None and declared is None
    # A user's code may divide one shuffle among equally seeded ranks, as it can in PyTorch.
    salt = share.rank if type(source) in _BLIND_TO_RANKS else torch.initial_seed()
    return Sharing(account, apart=share.rank, salt=salt, several=True, guessed=guessed)


class Hand(NamedTuple):
    """Where one rank's part of a step lies in the order of all ranks."""

    places: range
    end: int  # The place after the whole step.


def deal(
    units: Iterator[T], place: int, size: int, share: Share, drop_last: bool
) -> Iterator[tuple[list[T], Hand]]:
    """Gives this rank up to `size` units a step. The first of `units` is at `place`.

    Every rank gets the same number of steps, and none is empty. A last step that is too
    small for that borrows from the step before. Units repeat only if that has none to spare.
    """
    whole = size * share.ranks
    least = whole if drop_last else 1
    step = list(islice(units, whole))
    while len(step) >= least:
        following = list(islice(units, whole)) if share.ranks > 1 else []
        lacking = share.ranks - len(following)
        if len(following) >= least and 0 < lacking <= len(step) - share.ranks:
            step, following = step[:-lacking], step[-lacking:] + following
        first, end = share.rank % len(step), place + len(step)
        yield step[first :: share.ranks], Hand(range(place + first, end, share.ranks), end)
        # One rank need not look ahead, which would hold up a live stream.
        step = following if share.ranks > 1 else list(islice(units, whole))
        place = end
