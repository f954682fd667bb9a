"""Prints each parameter of a checkpoint, from nothing but the format's description."""

import struct
import sys
import tarfile


def varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def whole_fields(message: bytes) -> dict[int, list[int]]:
    fields: dict[int, list[int]] = {}
    at = 0
    while at < len(message):
        key, at = varint(message, at)
        if key % 8 == 1:
            at += 8
            continue
        value, at = varint(message, at)
        if key % 8 == 2:
            at += value
        else:
            fields.setdefault(key // 8, []).append(value)
    return fields


with tarfile.open(sys.argv[1]) as tar:
    members = {m.name: file.read() for m in tar if (file := tar.extractfile(m))}

for name, data in members.items():
    if name + ".protobuf" in members:
        description = whole_fields(members[name + ".protobuf"])
        (count,) = description[2]
        assert struct.unpack_from("<IIQ", data) == (0, 4, count)
        values = struct.unpack(f"<{count}f", data[16:])
        print(
            name,
            description.get(9, [1, count]),
            f"{min(values):.6f} to {max(values):.6f}",
        )
