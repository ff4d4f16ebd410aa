"""Writes protobuf messages without their schemas. Standard library only."""

from __future__ import annotations


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def fields(number: int, *values: int | str | bytes) -> bytes:
    """A protobuf field, once for each value."""
    encoded = []
    for value in values:
        if isinstance(value, int):
            encoded.append(varint(number << 3) + varint(value))
        else:
            payload = value.encode() if isinstance(value, str) else value
            encoded.append(varint(number << 3 | 2) + varint(len(payload)) + payload)
    return b"".join(encoded)
