"""From a parameter's annotation to a port's type, and values to and from the wire."""

import copy
import enum
import numbers
import types
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from tickwood._wire import Message


class ValueType(NamedTuple):
    spelling: str
    """As the manifest has it."""
    name: str
    to_python: Callable[[Any], Any]
    """Gives a value of its own each time, which a node may change."""
    to_wire: Callable[[Any], Any]
    enums: tuple[type[enum.IntEnum], ...] = ()


def without_none(annotation: Any) -> tuple[Any, bool]:
    """`T` for `T | None`, and whether there was a `None`."""
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        others = [it for it in typing.get_args(annotation) if it is not type(None)]
        if len(others) == 1:
            return others[0], True
    return annotation, False


def value_type(annotation: Any) -> ValueType | None:
    if isinstance(annotation, type) and annotation in _SCALARS:
        return _SCALARS[annotation]
    if annotation in (Any, object):
        return ValueType("any", "any", copy.deepcopy, _plain)
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if origin in (list, Sequence):
        item = value_type(arguments[0] if arguments else Any)
        return item and _list_of(item)
    if origin in (dict, Mapping) or typing.is_typeddict(annotation):
        return ValueType("struct", "dict", copy.deepcopy, _checked(Mapping, "dict", _plain))
    if isinstance(origin, type) and issubclass(origin, enum.IntEnum):
        return ValueType("int", origin.__name__, origin, lambda it: int(origin(it)), (origin,))
    return _message_type(origin) if _is_message(origin) else None


def _checked(kinds: Any, name: str, convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def to_wire(value: Any) -> Any:
        # NumPy's scalars stand for Python's.
        if getattr(value, "shape", None) == ():
            value = value.item()
        if not isinstance(value, kinds):
            raise TypeError(f"the port takes {name}, not {type(value).__name__}")
        return convert(value)

    return to_wire


def _int(value: Any) -> int:
    if not -(1 << 63) <= value < 1 << 64:
        raise OverflowError("the blackboard's integers have 64 bits")
    return int(value)


_SCALARS: dict[type, ValueType] = {
    bool: ValueType("bool", "bool", bool, _checked(bool, "bool", bool)),
    int: ValueType("int", "int", int, _checked(numbers.Integral, "int", _int)),
    float: ValueType("double", "double", float, _checked(numbers.Real, "float", float)),
    str: ValueType("string", "string", str, _checked(str, "str", str.__str__)),
}


def _list_of(item: ValueType) -> ValueType:
    def to_wire(items: Any) -> list[Any]:
        if isinstance(items, (str, Mapping)) or not isinstance(items, Iterable):
            raise TypeError(f"the port takes list, not {type(items).__name__}")
        return [item.to_wire(one) for one in items]

    def to_python(items: list[Any]) -> list[Any]:
        return [item.to_python(one) for one in items]

    return ValueType(f"{item.spelling}[]", f"list[{item.name}]", to_python, to_wire, item.enums)


def _is_message(kind: Any) -> bool:
    return isinstance(kind, type) and hasattr(kind, "get_fields_and_field_types")


def _message_type(kind: type) -> ValueType:
    from rclpy.serialization import deserialize_message, serialize_message

    name = "/".join([*kind.__module__.split(".")[:2], kind.__name__])
    to_wire = _checked(kind, kind.__name__, lambda it: Message(name, serialize_message(it)))
    return ValueType(name, name, lambda it: deserialize_message(it.cdr, kind), to_wire)


def _plain(value: Any) -> Any:
    """Any value that the blackboard can hold, with a message as a dict of its fields."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    for kind, scalar in _SCALARS.items():
        if isinstance(value, kind):
            return scalar.to_wire(value)
    if _is_message(type(value)):
        value = {name: getattr(value, name) for name in value.get_fields_and_field_types()}
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            raise TypeError("the keys of a dict on the blackboard are text")
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, Sequence):
        return [_plain(item) for item in value]
    raise TypeError(f"the blackboard cannot hold {type(value).__name__}")
