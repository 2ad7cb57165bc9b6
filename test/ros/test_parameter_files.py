"""The node and the command line read a parameter file as rcl does, with rclpy as the judge."""

import itertools
import shlex

import rclpy

from harness.distribution import IS_HUMBLE
from harness.offline import succeeds, ticks
from harness.trees import FOREVER, run_tree

SIZES = shlex.split("""0 7 007 08 010 0x1F 0X1f 0x 0o7 0b1 1_000 1. .5 1.5 1e3 1E+3 1e 1e400 1e-400
0e400 0x1.8 0x1p4 0x.8p1 9223372036854775807 9223372036854775808 0xffffffffffffffff inf Infinity
.inf .Inf .iNf 1:30 1,5 1.2.3 \N{FULLWIDTH DIGIT SEVEN}""")
OTHERS = shlex.split(
    """y N yes NO on Off true TRUE tRue null ~ Null '7' "true" '' 2026-01-02 --1 +-1 +""",
    posix=False,
)
SPELLINGS = [
    *(sign + size for sign, size in itertools.product(("", "-", "+"), SIZES)),
    *OTHERS,
    # Humble's rcl passes over this tag, and tickwood heeds it in any distribution.
    *([] if IS_HUMBLE else ["!!str 7"]),
    "!!int '7'",
    "!!float 7",
    "two words",
    "|-\n        12",
    "[1, 0x10, 010]",
    "[on, no]",
    "[1.5, 08]",
    "[a, '1', null]",
    # YAML 1.2 wants these lines further in, and ROS does not.
    "[a,\n    b\n    ]",
]


def parameter_file(ros):
    lines = "".join(f"      v{index}: {text}\n" for index, text in enumerate(SPELLINGS))
    return ros.write("params.yaml", f"/**:\n  ros__parameters:\n    blackboard:\n{lines}")


def as_rcl_reads(ros, file):
    judge = rclpy.create_node(
        "judge",
        context=ros.node.context,
        cli_args=["--ros-args", "--params-file", str(file)],
        automatically_declare_parameters_from_overrides=True,
    )
    values = [judge.get_parameter(f"blackboard.v{i}").value for i in range(len(SPELLINGS))]
    judge.destroy_node()
    return values


def spelt(values):
    """Tells 1 from 1.0 and from True."""
    return dict(zip(SPELLINGS, map(repr, values), strict=True))


def test_the_node_types_each_spelling_as_rcl_does(ros):
    file = parameter_file(ros)
    node = run_tree(ros, FOREVER, "--params-file", file)
    values = [node.get(f"v{index}") for index in range(len(SPELLINGS))]
    assert spelt(values) == spelt(as_rcl_reads(ros, file))


def test_the_command_line_types_each_spelling_as_rcl_does(ros):
    file = parameter_file(ros)
    tree = ros.write("tree.xml", "<root><BehaviorTree><AlwaysSuccess/></BehaviorTree></root>")
    (tick,) = ticks(succeeds("simulate", tree, "--params", file, "--format", "jsonl"))
    values = [tick["blackboard"][f"v{index}"] for index in range(len(SPELLINGS))]
    # JSON has no infinity.
    pairs = zip(spelt(values).items(), spelt(as_rcl_reads(ros, file)).items(), strict=True)
    assert [
        (ours, theirs)
        for ours, theirs in pairs
        if ours != theirs and theirs[1] not in ("inf", "-inf")
    ] == []
