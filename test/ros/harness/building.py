"""Building tickwood as a user would, with the dependencies that `make test` has compiled."""

import os
import shlex
import shutil

from harness.pages import ROS2, put_on_path
from harness.programs import TARGET

SEARCH_PATHS = ("AMENT_PREFIX_PATH", "LD_LIBRARY_PATH", "PATH", "PYTHONPATH")
WORKSPACE = TARGET / "colcon"
BUILD_SECONDS = 1200


def without_test_interfaces(variable):
    """The search path as `make test` had it when it compiled r2r."""
    interfaces = f"{os.environ['TICKWOOD_ENV']}/interfaces/"
    prefixes = os.environ[variable].split(":")
    return shlex.quote(":".join(path for path in prefixes if not path.startswith(interfaces)))


def add_build_tools(env, folder):
    """Puts `ros2` on the PATH, and a `cargo` that reuses the dependencies that `make test` built.

    What is tested is the packaging, so `--release` gives way to the profile of those. With no debug
    information, tickwood itself is compiled apart from the build that the other tests run.
    """
    paths = [name for name in ("AMENT_PREFIX_PATH", "CMAKE_PREFIX_PATH") if name in os.environ]
    cargo = f"""
        export {" ".join(f"{name}={without_test_interfaces(name)}" for name in paths)}
        export CARGO_BUILD_BUILD_DIR={TARGET} CARGO_TARGET_DIR={WORKSPACE}/cargo
        export CARGO_PROFILE_DEV_DEBUG=false
        for word; do [[ $word == --release ]] || words+=("$word"); done
        [[ $1 == install ]] && words+=(--debug)
        exec {shlex.quote(shutil.which("cargo"))} "${{words[@]}}"
    """
    put_on_path(env, folder, cargo=cargo, ros2=f'exec {shlex.join(ROS2)} "$@"')


def run_script(ros, script, cwd):
    """Runs an example that builds, in a shell that has not sourced the workspace."""
    env = {name: os.environ[name] for name in SEARCH_PATHS if name in os.environ}
    add_build_tools(env, ros.folder)
    return ros.run("bash", "-ec", script, cwd=cwd, env=env, seconds=BUILD_SECONDS)
