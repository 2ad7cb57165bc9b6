"""The command line, and reading what the node recorded."""

import json
import subprocess

from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory

from harness.programs import PROGRAMS

TICKWOOD = PROGRAMS / "tickwood"


def tickwood(*arguments, **options):
    """Runs the command line with no ROS sourced, and returns the finished process."""
    command = [TICKWOOD, *map(str, arguments)]
    return subprocess.run(command, env={}, capture_output=True, text=True, check=False, **options)


def succeeds(*arguments, **options):
    """Returns the standard output of a command that must succeed."""
    process = tickwood(*arguments, **options)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def ticks(output):
    """The lines of `--format jsonl`."""
    return [json.loads(line) for line in output.splitlines()]


def recorded(path, topic):
    """A topic's messages, as the `mcap` library decodes them."""
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        return [found.decoded_message for found in reader.iter_decoded_messages([topic])]
