"""Makes `tickwood` importable from the source that comes first on the socket, and serves."""

import sys

# `-c` puts the working directory first, where a file could hide one of Python's own.
sys.path = [folder for folder in sys.path if folder]

if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit("[ERROR] nodes in Python need Python 3.10 or later")

import json  # noqa: E402
import os  # noqa: E402
from importlib import import_module  # noqa: E402
from importlib.machinery import ModuleSpec  # noqa: E402
from types import ModuleType  # noqa: E402

SOURCES = json.loads(sys.stdin.buffer.readline())
# Only now may a frame follow, which that buffer would have taken too.
os.write(0, b"\6\0\0\0\x91\xa4done")


class Importer:
    def find_spec(self, name: str, *_: object) -> "ModuleSpec | None":
        package, _dot, module = name.partition(".")
        if package != "tickwood" or (module or "__init__") not in SOURCES:
            return None
        return ModuleSpec(name, self, is_package=not module)  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__.partition(".")[2] or "__init__"
        exec(compile(SOURCES[name], f"<tickwood>/{name}.py", "exec"), vars(module))


sys.meta_path.insert(0, Importer())
import_module("tickwood._host").main()
