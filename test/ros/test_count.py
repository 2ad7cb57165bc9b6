"""The last lines of .ci/run."""

import subprocess
import sys

from harness import ROOT

LOG = """\
test tf::on_a_robot ... ignored, needs a robot
test tf::slow ... ignored
test result: ok. 76 passed; 0 failed; 2 ignored; 0 measured; 0 filtered out; finished in 20.73s
test result: FAILED. 4 passed; 1 failed; 0 ignored; 0 measured; 3 filtered out; finished in 0.10s
corpus: nodes.jsonl: 98/100
corpus: 98 passed, 2 failed
+ echo 'SKIPPED [1] .ci/run: no corpus'
SKIPPED [1] .ci/run: no corpus
7 passed, 7 failed
SKIPPED [2] test/ros/test_a.py:5: needs a robot
==== 4 failed, 10 passed, 2 skipped, 1 warning, 8 errors in 75.02s (0:01:15) ====
"""


def count(folder, log, exit_code):
    (folder / "log").write_text(log)
    command = [sys.executable, ROOT / "scripts/count_tests.py", folder / "log", str(exit_code)]
    return subprocess.check_output(command, text=True).strip().splitlines()


def test_the_runners_are_added_up_but_not_what_their_tests_print(tmp_path):
    assert count(tmp_path, LOG, 2) == [
        "3 skipped: needs a robot",
        "1 skipped: ignored, with no reason given",
        "1 skipped: no corpus",
        "A step exited with 2, so those after it did not run.",
        "188 passed, 15 failed, 5 skipped",
    ]


def test_this_pytest_s_report_is_understood(tmp_path):
    tests = "import pytest\ndef test_a(): pass\ndef test_b(): pytest.skip('no: robot')\n"
    (tmp_path / "test_two.py").write_text(tests)
    command = [sys.executable, "-m", "pytest", "-c", ROOT / "pyproject.toml", "-n0", tmp_path]

    log = subprocess.check_output([*command, "--rootdir", tmp_path], text=True)

    assert count(tmp_path, log, 0) == ["1 skipped: no: robot", "1 passed, 0 failed, 1 skipped"]
