#!/usr/bin/env python3
"""Usage: build_deb.py FOLDER [CARGO_OPTION...]

Builds the ROS package for the sourced distribution, and writes it to FOLDER as a Debian package.
"""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from ament_index_python import get_package_prefix
from catkin_pkg.package import parse_package

ROOT = Path(__file__).resolve().parents[1]
DISTRO = os.environ["ROS_DISTRO"]
PREFIX = Path("/opt/ros", DISTRO)
# The prefix's setup files, and the two commands that start the nodes.
ROS_TOOLS = {"ros_workspace", "ros2launch", "ros2run"}


def debian_name(key: str) -> str:
    """No ROS package has a dash in its name, so such a key names a system package."""
    return key if "-" in key else f"ros-{DISTRO}-{key.replace('_', '-')}"


def output_of(*command: str | Path, cwd: Path = ROOT) -> str:
    return subprocess.check_output(command, cwd=cwd, text=True).strip()


def install(prefix: Path, options: list[str]) -> None:
    """As colcon does, less the setup files, which the distribution has already."""
    target = os.environ.get("CARGO_TARGET_DIR", "target")
    options = ["--locked", "--features", "cli", "--features", "ros", *options]
    command = ["cargo", "ament-build", "--install-base", str(prefix), "--", "--target-dir", target]
    subprocess.run([*command, *options], cwd=ROOT, check=True)
    for cache in list(prefix.rglob("__pycache__")):
        shutil.rmtree(cache)
    (prefix / "bin").mkdir()
    (prefix / "bin/tickwood").symlink_to("../lib/tickwood/tickwood")


def system_libraries(programs: list[Path], scratch: Path) -> str:
    """The packages of the libraries that are linked. ROS's own have no versions to go by."""
    (scratch / "debian").mkdir()
    (scratch / "debian/control").touch()
    folders = [f"-l{path}" for path in os.environ.get("LD_LIBRARY_PATH", "").split(":") if path]
    command = ["dpkg-shlibdeps", "-O", "--ignore-missing-info", "--warnings=0", *folders]
    return output_of(*command, *programs, cwd=scratch).removeprefix("shlibs:Depends=")


def control(tree: Path, libraries: str) -> str:
    package = parse_package(ROOT)
    package.evaluate_conditions(os.environ)
    needed = ROS_TOOLS | {each.name for each in package.exec_depends if each.evaluated_condition}
    system = platform.freedesktop_os_release()
    fields = {
        "Package": debian_name(package.name),
        "Version": f"{package.version}-1{system.get('VERSION_CODENAME', '')}",
        "Architecture": output_of("dpkg", "--print-architecture"),
        "Maintainer": package.maintainers[0],
        "Installed-Size": output_of("du", "-sk", "--apparent-size", tree).split()[0],
        "Depends": ", ".join([libraries, *sorted(map(debian_name, needed))]),
        "Section": "misc",
        "Priority": "optional",
        "Description": package.description,
    }
    return "".join(f"{name}: {value}\n" for name, value in fields.items())


def build(folder: Path, options: list[str], scratch: Path) -> None:
    tree = scratch / "tree"
    prefix = tree / PREFIX.relative_to("/")
    install(prefix, options)
    documents = tree / "usr/share/doc" / debian_name("tickwood")
    documents.mkdir(parents=True)
    others = output_of(ROOT / "scripts/third_party_licenses.py")
    (documents / "copyright").write_text(f"{(ROOT / 'LICENSE').read_text()}\n{others}\n")

    libraries = system_libraries(sorted(prefix.glob("lib/tickwood/tickwood*")), scratch)
    text = control(tree, libraries)
    (tree / "DEBIAN").mkdir()
    (tree / "DEBIAN/control").write_text(text)
    # Whatever the builder's umask, every user must be able to run it.
    subprocess.run(["chmod", "-R", "u=rwX,go=rX", tree], check=True)
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["dpkg-deb", "--root-owner-group", "--build", tree, folder], check=True)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    if not shutil.which("dpkg-shlibdeps"):
        sys.exit("error: dpkg-shlibdeps was not found. Install dpkg-dev, on Debian or Ubuntu.")
    try:
        with TemporaryDirectory() as scratch:
            build(Path(sys.argv[1]), sys.argv[2:], Path(scratch))
    except subprocess.CalledProcessError as failure:
        sys.exit(f"error: {failure.cmd[0]} failed; its reason is above")
    if (ros := Path(get_package_prefix("rcl"))) != PREFIX:
        print(
            f"warning: the package is linked against {ros}. For a robot, build it with {PREFIX}.",
            file=sys.stderr,
        )


if __name__ == "__main__":
    main()
