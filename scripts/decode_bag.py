#!/usr/bin/env python3
"""Prints a bag's messages as the `rosbags` library decodes them, to check tickwood's reader.

Each line is a JSON list: the topic, the receive time in nanoseconds, and the fields, or null if
no definition fits the bytes. Types that the bag does not embed come from the sourced ROS.
"""

import argparse
import dataclasses
import json
import math
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from rosbags.interfaces import Connection, MessageDefinitionFormat
from rosbags.rosbag2 import Reader
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

RULE = "\n" + "=" * 80 + "\n"


def installed(type_name: str) -> str:
    """The text of a type in the sourced ROS."""
    package, kind, name = type_name.split("/")
    prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    paths = [Path(prefix, "share", package, kind, f"{name}.{kind}") for prefix in prefixes]
    for path in filter(Path.is_file, paths):
        return path.read_text(encoding="utf-8")
    raise FileNotFoundError(type_name)


def stored_service(path: Path, type_name: str) -> str | None:
    """A service's text in a database, where rosbags looks only under the name of its event."""
    if path.suffix != ".db3":
        return None
    query = "SELECT encoded_message_definition FROM message_definitions WHERE topic_type = ?"
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        row = database.execute(query, [type_name]).fetchone()
    return str(row[0]) if row else None


def register(store: Typestore, type_name: str, text: str) -> None:
    """Registers a type, and from the sourced ROS those of its fields that `text` lacks."""
    # rosbags reads `byte` as signed, as ROS 1 did. In ROS 2 it is from 0 to 255.
    types = get_types_from_msg(re.sub(r"(?m)^\s*byte\b", "uint8", text), type_name)
    store.register({name: types[name] for name in types if name not in store.fielddefs})
    for needed in re.findall(r"'(\w+/msg/\w+)'", repr([fields for _, fields in types.values()])):
        if needed not in store.fielddefs:
            register(store, needed, installed(needed))


def load_type(path: Path, connection: Connection) -> tuple[Typestore, str]:
    """A store with the connection's type, and the type's name in it."""
    name = connection.msgtype
    if connection.msgdef.format == MessageDefinitionFormat.MSG:
        text = connection.msgdef.data
    elif (service := name.removesuffix("_Event")) != name:
        text = stored_service(path, service) or installed(service)
    else:
        text = installed(name)
    if name.endswith("_Event"):
        # rosbags does not make a service's event from the service's text.
        package = name.split("/")[0]
        service, *dependencies = text.split(RULE)
        request, response = re.split(r"(?m)^---$", service)
        event = "service_msgs/ServiceEventInfo info\nAsk[<=1] request\nAnswer[<=1] response"
        parts = [f"MSG: {package}/Ask\n{request}", f"MSG: {package}/Answer\n{response}"]
        name, text = f"{package}/msg/Event", RULE.join([event, *parts, *dependencies])
    store = get_typestore(Stores.EMPTY)
    register(store, name, text)
    return store, name


def plain(store: Typestore, value: Any) -> Any:
    """A decoded value as lists, dicts and scalars. JSON has only null for what is not finite."""
    if dataclasses.is_dataclass(value):
        _, fields = store.fielddefs[vars(value)["__msgtype__"]]
        names = [name for name, _ in fields if name != "structure_needs_at_least_one_member"]
        return {name: plain(store, getattr(value, name)) for name in names}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list):
        return [plain(store, item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def messages(path: Path) -> Iterator[tuple[str, int, Any]]:
    with Reader(path) as reader:
        types = {}
        for connection in reader.connections:
            with suppress(FileNotFoundError):
                types[connection.id] = load_type(path, connection)
        for connection, time, cdr in reader.messages():
            fields = None
            if connection.id in types:
                store, name = types[connection.id]
                with suppress(AssertionError, SerdeError):
                    fields = plain(store, store.deserialize_cdr(cdr, name))
            yield "/" + connection.topic.lstrip("/"), time, fields


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bag", type=Path, help="a bag's folder, or a storage file")
    bag = parser.parse_args().bag
    paths, metadata = [bag], bag / "metadata.yaml"
    # Given a folder, rosbags needs the metadata and drops each topic that it describes otherwise
    # than the files do. So it gets the folder only where it must, to unpack.
    if bag.is_dir() and not (metadata.exists() and b"zstd" in metadata.read_bytes()):
        files = [*bag.glob("*.mcap"), *bag.glob("*.db3")]
        paths = sorted(files, key=lambda path: (len(path.name), path.name))
    for message in sorted((one for path in paths for one in messages(path)), key=lambda m: m[1]):
        print(json.dumps(message))


if __name__ == "__main__":
    main()
