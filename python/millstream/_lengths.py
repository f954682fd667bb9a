"""How the length of a stage's output follows from those of its inputs. An endless one is inf."""


def same(length: float) -> float:
    return length


def total(*lengths: float) -> float:
    return sum(lengths)


def shortest(*lengths: float) -> float:
    return min(lengths)


def skipped(count: int, length: float) -> float:
    return max(length - count, 0)


def repeated(times: int | None, length: float) -> float:
    if times == 0 or length == 0:
        return 0
    return length * (float("inf") if times is None else times)


def grouped(drop_last: bool, size: int, length: float) -> float:
    if length == float("inf"):
        return length
    return length // size if drop_last else -(-length // size)


def sharded(index: int, count: int, length: float) -> float:
    return grouped(False, count, skipped(index, length))
