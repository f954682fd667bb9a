"""Notices the commonest habit from other loaders, which is to unpack a batch as a tuple."""

import dis
from types import FrameType


def loop_unpacks(caller: FrameType | None) -> bool:
    """Whether the caller is starting `for a, b in loader`.

    A subclass of dict could notice every unpacking, but torch's and JAX's tree functions would
    take it for a leaf.
    """
    if caller is None:
        return False
    names = (dis.opname[code] for code in caller.f_code.co_code[caller.f_lasti :: 2][:12])
    steps = [name for name in names if name not in ("CACHE", "EXTENDED_ARG")]
    return steps[:3] == ["GET_ITER", "FOR_ITER", "UNPACK_SEQUENCE"]
