"""Imports a plugin, and reads each node's ports from its signature."""

import importlib
import importlib.util
import inspect
import os
import sys
import sysconfig
import traceback
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tickwood._ports import DECLARED, Halted, InOut, Out
from tickwood._types import ValueType, value_type, without_none

_TYPES = "bool, int, float, str, list[...], dict, an IntEnum, a ROS message or Any"
_PYTHONS_OWN = ("<", sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))


class Mistake(Exception):
    """Its arguments are a file, a line and what is wrong there."""


@dataclass
class Port:
    name: str
    direction: str
    type: ValueType
    default: Any
    """`Parameter.empty` if there is none."""
    takes_none: bool

    @property
    def is_none_when_unset(self) -> bool:
        """The tree fills in only a default that has a text form. Python must supply any other."""
        has_text = isinstance(self.default, (int, float, str))
        return self.takes_none and (has_text or self.default is inspect.Parameter.empty)

    def manifest(self) -> dict[str, Any]:
        is_read = self.direction != "output"
        has_default = self.default is not inspect.Parameter.empty
        entry = {
            "name": self.name,
            "direction": self.direction,
            "type": self.type.spelling,
            "type_name": self.type.name,
            "is_required": is_read and not has_default and not self.takes_none,
            "needs_value": is_read and not self.takes_none,
        }
        if isinstance(self.default, bool):
            entry["default"] = str(self.default).lower()
        elif isinstance(self.default, (int, float, str)):
            entry["default"] = getattr(self.default, "name", None) or str(self.default)
        return entry


@dataclass
class NodeType:
    kind: str
    code: Callable[..., Any]
    ports: list[Port]
    halted: str | None
    """The parameter that takes a `Halted`."""
    is_async: bool

    def manifest(self) -> dict[str, Any]:
        return {
            "id": self.code.__name__,
            "kind": self.kind,
            "description": self.code.__doc__ or "",
            "ports": [port.manifest() for port in self.ports],
        }


def load(name: str, folder: str, known: dict[str, NodeType]) -> dict[str, Any]:
    """Adds the nodes of a file or a module to `known`, and gives its manifest."""
    try:
        module_name = _import_file(name) if "/" in name else _import_module(name, folder)
    except SyntaxError as error:
        raise Mistake(
            error.filename or name, error.lineno or 1, f"SyntaxError: {error.msg}"
        ) from None
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        frames[:] = [
            it
            for it in frames
            if it.filename.startswith(name) or not it.filename.startswith(_PYTHONS_OWN)
        ] or [
            it
            for it in frames
            if not it.filename.startswith("<") and "importlib" not in it.filename
        ]
        if not frames:
            raise
        raise Mistake(frames[-1].filename, frames[-1].lineno, _one_line(error)) from None
    nodes = []
    while DECLARED:
        node = _node_type(*DECLARED.pop(0))
        if known.setdefault(node.code.__name__, node) is not node:
            raise _mistake(node.code, f"there is a node `{node.code.__name__}` already")
        nodes.append(node)
    # An earlier plugin may have imported it.
    if not nodes and all(node.code.__module__ != module_name for node in known.values()):
        raise LookupError(
            "it has no node: mark one with `@tickwood.condition`, `sync_action` or `action`"
        )
    return {"nodes": [node.manifest() for node in nodes], "enums": _enums_of(nodes)}


def _enums_of(nodes: list[NodeType]) -> dict[str, int]:
    members: dict[str, int] = {}
    for kind in (kind for node in nodes for port in node.ports for kind in port.type.enums):
        for name, member in kind.__members__.items():
            if members.setdefault(name, int(member)) != member:
                cause = f"another enum has `{name}` with another value, and scripts know only one"
                raise _mistake(kind, cause)
    return members


def _import_module(name: str, folder: str) -> str:
    sys.path.append(os.path.abspath(folder))
    return importlib.import_module(name).__name__


def _import_file(path: str) -> str:
    name = os.path.splitext(os.path.basename(path))[0]
    while name in sys.modules or name in sys.stdlib_module_names:
        other = getattr(sys.modules.get(name), "__file__", None)
        if other and os.path.samefile(other, path):
            return name
        name += "_"
    sys.path.append(os.path.dirname(os.path.abspath(path)))
    loader = importlib.machinery.SourceFileLoader(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(
        importlib.machinery.ModuleSpec(name, loader, origin=path)
    )
    module.__file__ = os.path.abspath(path)
    exec(loader.source_to_code(loader.get_data(path), path), vars(module))
    return name


def _one_line(error: BaseException) -> str:
    return traceback.format_exception_only(error)[-1].strip()


def _function_of(code: Callable[..., Any]) -> Any:
    return inspect.unwrap(code.__call__ if inspect.isclass(code) else code)


def _mistake(code: Callable[..., Any], text: str) -> Exception:
    try:
        lines, first = inspect.getsourcelines(code)
        file = inspect.getfile(inspect.unwrap(code))
    except (OSError, TypeError):
        return TypeError(text)
    starts = (it.lstrip().startswith(("def ", "async ", "class ")) for it in lines)
    return Mistake(file, first + next((at for at, it in enumerate(starts) if it), 0), text)


def _node_type(kind: str, code: Callable[..., Any]) -> NodeType:
    function = _function_of(code)
    if not inspect.isfunction(function):
        raise _mistake(code, "a node is a function, or a class with a `__call__` method")
    node = NodeType(kind, code, [], None, inspect.iscoroutinefunction(function))
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise _mistake(code, "a node cannot `yield`: an `action` is RUNNING until it returns")
    if node.is_async and kind != "action":
        raise _mistake(
            code, f"a {kind} ends within the tick, so it cannot be `async`: use `@tickwood.action`"
        )
    try:
        hints = typing.get_type_hints(function)
    except Exception as error:
        raise _mistake(code, _one_line(error)) from None
    try:
        if inspect.isclass(code):
            inspect.signature(code).bind()
    except TypeError:
        raise _mistake(
            code, "`__init__` is given no arguments: the ports are those of `__call__`"
        ) from None
    for parameter in list(inspect.signature(function).parameters.values())[inspect.isclass(code) :]:
        try:
            _add_parameter(node, parameter, hints.get(parameter.name))
        except (TypeError, ValueError, OverflowError, ImportError) as error:
            raise _mistake(function, f"parameter `{parameter.name}`: {error}") from None
    return node


def _add_parameter(node: NodeType, parameter: inspect.Parameter, annotation: Any) -> None:
    if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
        raise TypeError("a port must be a parameter that can be given by its name")
    annotation, takes_none = without_none(annotation)
    if annotation is Halted:
        if node.kind != "action":
            raise TypeError("only an `action` can be halted")
        node.halted = parameter.name
        return
    if parameter.name in ("name", "ID") or not parameter.name[0].isalpha():
        raise TypeError("XML has its own meaning for that attribute, so give the port another name")
    origin = typing.get_origin(annotation) or annotation
    direction = "output" if origin is Out else "inout" if origin is InOut else "input"
    if direction != "input":
        if node.kind == "condition":
            raise TypeError("a condition cannot write: use `@tickwood.sync_action`")
        annotation, takes_none = without_none(next(iter(typing.get_args(annotation)), None))
    if (kind := value_type(annotation)) is None:
        raise TypeError(f"a port needs one of these types: {_TYPES}")
    default = parameter.default
    is_text = isinstance(default, str)
    if (
        direction == "input"
        and not is_text
        and default is not None
        and default is not parameter.empty
    ):
        kind.to_wire(default)
    takes_none |= direction == "input" and default is None
    node.ports.append(Port(parameter.name, direction, kind, default, takes_none))
