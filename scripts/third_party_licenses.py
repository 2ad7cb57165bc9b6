#!/usr/bin/env python3
"""Prints the licences of the crates that tickwood's programs link, which a package must carry."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
NOTICE = re.compile("licen[cs]e|notice|copyright", re.IGNORECASE)


def linked_crates() -> list[dict[str, Any]]:
    command = ["cargo", "metadata", "--format-version=1", "--locked"]
    output = subprocess.check_output([*command, "--filter-platform=host-tuple"], cwd=ROOT)
    metadata = json.loads(output)
    edges = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    linked, pending = set(), [metadata["resolve"]["root"]]
    while pending:
        for edge in edges.pop(pending.pop(), []):
            if any(use["kind"] is None for use in edge["dep_kinds"]):
                linked.add(edge["pkg"])
                pending.append(edge["pkg"])
    return [crate for crate in metadata["packages"] if crate["id"] in linked]


def main() -> None:
    users = defaultdict(list)
    print("tickwood's programs contain code from these crates. Their notices follow the list.\n")
    for crate in linked_crates():
        print(crate["name"], crate["version"], f"({crate['license']})", crate["repository"] or "")
        # The C libraries that a crate bundles have theirs further down.
        for file in sorted(Path(crate["manifest_path"]).parent.rglob("*")):
            if NOTICE.match(file.name) and file.is_file() and file.suffix != ".rs":
                users[file.read_text(errors="replace").strip()].append(crate["name"])
    for text, names in users.items():
        print(f"\n{'=' * 80}\n{', '.join(dict.fromkeys(names))}\n\n{text}")


if __name__ == "__main__":
    main()
