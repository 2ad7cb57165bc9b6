"""Frames of MessagePack on the socket. Python has no such codec of its own."""

import os
import struct
from typing import Any, NamedTuple


class Message(NamedTuple):
    type_name: str
    cdr: bytes


_LENGTH = struct.Struct("<I")
_CONSTANTS = {0xC0: None, 0xC2: False, 0xC3: True}
_NUMBERS = {tag: struct.Struct(f">{code}") for tag, code in enumerate("fdBHIQbhiq", 0xCA)}
_SIZED = {
    first + place: (kind, struct.Struct(f">{code}"))
    for first, kind, codes in (
        (0xC7, Message, "BHI"),
        (0xD9, str, "BHI"),
        (0xDC, list, "HI"),
        (0xDE, dict, "HI"),
    )
    for place, code in enumerate(codes)
}
_HEADER = struct.Struct(">BI").pack
_INT, _UINT, _REAL = (struct.Struct(f">B{code}").pack for code in "qQd")


def unpack(data: bytes, at: int = 0) -> tuple[Any, int]:
    """The value that begins at `at`, and where the next does."""
    tag = data[at]
    at += 1
    kind: type
    if tag < 0x80:
        return tag, at
    if tag < 0xC0:
        kind, size = (dict, list, str, str)[tag - 0x80 >> 4], tag & (0x1F if tag >= 0xA0 else 0x0F)
    elif tag in _CONSTANTS:
        return _CONSTANTS[tag], at
    elif tag >= 0xE0:
        return tag - 0x100, at
    elif number := _NUMBERS.get(tag):
        return number.unpack_from(data, at)[0], at + number.size
    elif tag in _SIZED:
        kind, number = _SIZED[tag]
        size, at = number.unpack_from(data, at)[0], at + number.size
    else:
        kind, size = Message, 1 << tag - 0xD4
    if kind is str:
        return data[at : at + size].decode(), at + size
    if kind is Message:
        name_end, end = data.index(0, at + 1), at + 1 + size
        return Message(data[at + 1 : name_end].decode(), data[name_end + 1 : end]), end
    items, at = _unpack_items(data, at, size if kind is list else 2 * size)
    return (items if kind is list else dict(zip(items[::2], items[1::2], strict=True))), at


def _unpack_items(data: bytes, at: int, count: int) -> tuple[list[Any], int]:
    """What a tick is made of is read in place, since `unpack` would be much of its cost."""
    items: list[Any] = []
    while len(items) < count:
        tag = data[at]
        at += 1
        item: Any
        if tag < 0x80:
            item = tag
        elif 0x90 <= tag < 0xA0:
            item, at = _unpack_items(data, at, tag - 0x90) if tag > 0x90 else ([], at)
        elif 0xA0 <= tag < 0xC0:
            item, at = data[at : at + tag - 0xA0].decode(), at + tag - 0xA0
        elif tag in _CONSTANTS:
            item = _CONSTANTS[tag]
        elif number := _NUMBERS.get(tag):
            item, at = number.unpack_from(data, at)[0], at + number.size
        else:
            item, at = unpack(data, at - 1)
        items.append(item)
    return items, at


def pack(value: Any) -> bytes:
    if value is None:
        return b"\xc0"
    if isinstance(value, bool):
        return b"\xc3" if value else b"\xc2"
    if isinstance(value, int):
        return _INT(0xD3, value) if value < 0 else _UINT(0xCF, value)
    if isinstance(value, float):
        return _REAL(0xCB, value)
    if isinstance(value, str):
        text = value.encode(errors="backslashreplace")
        return _HEADER(0xDB, len(text)) + text
    if isinstance(value, Message):
        body = b"\0".join([value.type_name.encode(), value.cdr])
        return _HEADER(0xC9, len(body)) + b"\x01" + body
    if isinstance(value, dict):
        return _HEADER(0xDF, len(value)) + b"".join(pack(k) + pack(v) for k, v in value.items())
    return _HEADER(0xDD, len(value)) + b"".join(map(pack, value))


def frame(*items: Any) -> bytes:
    body = pack(items)
    return _LENGTH.pack(len(body)) + body


def receive(descriptor: int) -> bytes:
    """A whole frame with its length, or nothing once the socket has closed."""
    data = os.read(descriptor, 4096)
    if len(data) >= 4 and len(data) == 4 + _LENGTH.unpack_from(data)[0]:
        return data
    whole = bytearray(data)
    while data and (len(whole) < 4 or len(whole) < 4 + _LENGTH.unpack_from(whole)[0]):
        whole += (data := os.read(descriptor, 1 << 18))
    return bytes(whole) if data else b""


def send(descriptor: int, data: bytes) -> None:
    sent = os.write(descriptor, data)
    while sent < len(data):
        sent += os.write(descriptor, memoryview(data)[sent:])
