"""`state_file`: entries and live goals outlast the node."""

import json
import os
import shutil
import signal

import pytest

from harness import ROOT
from harness.actions import PATIENT, Worker, work
from harness.guardian import guardian_of
from harness.offline import succeeds, ticks
from harness.pages import Page
from harness.trees import FOREVER, run_tree

SAMPLE = ROOT / "test/ros/state_files/version_1.json"
DONE = '<Script code="done := true"/>'
KEEP_ALL = "keep: [count, speed, limit, name, docked, stops, dock, where]"


def start(ros, tree=FOREVER, **options):
    return run_tree(ros, tree, state_file="state.json", **options)


def saved(ros):
    path = ros.folder / "state.json"
    return json.loads(path.read_text()) if path.exists() else {"entries": {}, "goals": []}


def stop(node):
    node.signal(signal.SIGINT)
    assert node.wait() == 0, node.output


def test_the_example_of_the_docs_goes_on_where_it_was(ros):
    (run,) = Page("restarts.md").open_in(ros)
    assert "Stop 1 of 3" in ros.run(*run)
    assert "Stop 2 of 3" in ros.run(*run)


def test_a_kill_loses_no_entry_and_parameters_win_over_it_as_it_does_over_the_config(ros):
    config = "keep: [a, b, c]\nblackboard: {a: 1, b: 1, c: 1, d: 1}"
    node = start(ros, config=config)
    for key in "abd":
        node.set(key, 2)
    ros.wait_until(lambda: saved(ros)["entries"] == {"a": 2, "b": 2, "c": 1}, "the file")
    node.signal(signal.SIGKILL)
    node.wait()

    node = start(ros, config=config, namespace="/second", blackboard={"b": 3}, record="run.mcap")
    node.wait_for_status("RUNNING")
    assert [node.get(key) for key in "abcd"] == [2, 3, 1, 1]
    stop(node)
    (ros.folder / "state.json").unlink()
    replayed = ticks(succeeds("replay", ros.folder / "run.mcap", "--format", "jsonl"))
    assert replayed[-1]["blackboard"] == {"a": 2, "b": 3, "c": 1, "d": 1}


def test_version_1_opens_whole_and_is_written_again_as_it_was(ros):
    shutil.copy(SAMPLE, ros.folder / "state.json")
    check = "where.position.x == 1.5 && where.orientation.w == 1 && dock.bay == 4"
    node = start(ros, f'<ScriptCondition code="{check}"/>', config=KEEP_ALL)
    node.wait_for_status("SUCCESS")
    values = [node.get(key) for key in ("count", "speed", "limit", "name", "docked", "stops")]
    assert repr(values) == repr([7, 1.0, float("inf"), "Süd 北", True, [0.1, 0.2]])
    node.set("count", 8)
    node.set("count", 7)
    stop(node)
    assert saved(ros) == json.loads(SAMPLE.read_text())


def test_an_entry_that_is_too_large_does_not_keep_a_goal_out_of_the_file(ros):
    Worker(ros)
    grow = f"""<Script code="text := 'ab'; {"text += text; " * 23}"/>"""
    node = start(ros, f"<Sequence>{grow}{work(PATIENT)}</Sequence>", config="keep: [text]")
    node.wait_for_output("cannot write the state file")
    ros.wait_until(lambda: len(saved(ros)["goals"]) == 1, "the goal in the file")


def test_an_entry_that_is_unset_leaves_the_file_and_one_no_longer_listed_stays(ros):
    shutil.copy(SAMPLE, ros.folder / "state.json")
    node = start(ros, '<UnsetBlackboard key="count"/>', config="keep: [count]", on_finish="exit")
    assert node.wait() == 0
    assert saved(ros)["entries"].keys() == json.loads(SAMPLE.read_text())["entries"].keys() - {
        "count"
    }


def test_a_reload_does_not_bring_back_an_entry_that_the_tree_has_unset(ros):
    shutil.copy(SAMPLE, ros.folder / "state.json")
    tree = f'<Sequence><UnsetBlackboard key="count" _skipIf="has(done)"/>{DONE}{FOREVER}</Sequence>'
    node = start(ros, tree, config="keep: [count]")
    ros.wait_until(lambda: "count" not in saved(ros)["entries"], "the entry to leave the file")
    assert node.order("reload").success
    assert node.get("count") is None


def test_a_link_to_a_file_that_is_yet_to_be_made_is_followed(ros):
    (ros.folder / "state.json").symlink_to("kept.json")
    assert start(ros, DONE, config="keep: [done]", on_finish="exit").wait() == 0
    assert json.loads((ros.folder / "kept.json").read_text())["entries"] == {"done": True}


def test_a_start_cancels_the_goal_that_the_last_one_left_before_it_sends_its_own(ros):
    worker = Worker(ros, cancels="wait")
    node = start(ros, work(PATIENT))
    worker.wait_for_books(asked=1, active=1)
    (old,) = ros.wait_until(lambda: saved(ros)["goals"], "the goal to be in the file")
    os.kill(guardian_of(node), signal.SIGKILL)
    node.signal(signal.SIGKILL)
    node.wait()

    node = start(ros, work(PATIENT))
    node.wait_for_output(f"cancelling goal {old['id']} on `/work`")
    assert worker.books == {"asked": 1, "active": 1}
    worker.tell(cancels="accept")
    worker.wait_for_books(asked=2, canceled=1, active=1)
    stop(node)
    assert saved(ros)["goals"] == []


def test_an_old_goal_that_will_not_stop_holds_up_only_its_own_server(ros):
    worker = Worker(ros, cancels="refuse")
    node = start(ros, work('server_timeout_ms="60000" cancel_timeout_ms="300"'))
    worker.wait_for_books(asked=1, active=1)
    stop(node)

    node = start(ros, f'<Sequence><RosLog text="under way"/>{work(PATIENT)}</Sequence>')
    node.wait_for_output("under way")
    node.wait_for_output("no goal is sent to `/work`")
    assert worker.books["asked"] == 1
    worker.tell(cancels="accept")
    ros.wait_until(lambda: worker.books["asked"] == 2, "the new goal")
    assert "overlapping" not in worker.books


def edited(text, old, new):
    """As the docs say to edit it: without the checksum."""
    return "".join(line for line in text.replace(old, new).splitlines(True) if "crc32" not in line)


DAMAGE = {
    "cut": (lambda text: text[: len(text) // 2], "at line"),
    "empty": (lambda _: "", "damaged"),
    "zeros": (lambda text: "\0" * len(text), "damaged"),
    "a digit": (lambda text: text.replace('"count": 7', '"count": 1'), "`crc32` does not match"),
    "a key": (lambda text: text.replace("goals", "gaols"), "unknown field `gaols`"),
    "a short ID": (lambda text: edited(text, '"0123456789abcdef', '"0123456789abcd'), "at line"),
    "a signed ID": (lambda text: edited(text, '"0123456789abcdef', '"+123456789abcdef'), "at line"),
    "too deep": (
        lambda text: edited(text, '"count": 7', '"count": ' + '{"list": [' * 33 + "7" + "]}" * 33),
        "cannot keep `count`: it nests more than 32 deep",
    ),
    "another file": (lambda _: "[1, 2]", "is no state file"),
    "newer": (
        lambda text: text.replace('"format_version": 1', '"format_version": 2, "more": 1'),
        "its format version is 2, and this tickwood reads up to 1",
    ),
}


@pytest.mark.parametrize(("damage", "cause"), DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_or_newer_file_stops_the_start_and_is_left_as_it_is(ros, damage, cause):
    text = damage(SAMPLE.read_text())
    path = ros.write("state.json", text)
    node = start(ros, config=KEEP_ALL)
    assert node.wait() == 2
    node.wait_for_output("`state.json`")
    node.wait_for_output(cause)
    assert path.read_text() == text


def test_a_file_that_an_editor_has_saved_opens(ros):
    lines = SAMPLE.read_text().replace('"count": 7', '"count":  9').splitlines()
    text = "\ufeff" + "\r\n".join(line for line in lines if "crc32" not in line)
    (ros.folder / "state.json").write_bytes(text.encode())
    assert start(ros, config=KEEP_ALL).get("count") == 9


def test_two_nodes_cannot_share_a_file(ros):
    start(ros)
    ros.wait_until((ros.folder / "state.json").exists, "the file")
    second = start(ros, namespace="/second")
    assert second.wait() == 2
    assert "another node is using it" in second.output


def test_a_start_that_fails_makes_no_file_and_a_missing_folder_is_refused(ros):
    assert start(ros, "<Slep/>").wait() == 2
    assert not list(ros.folder.glob("state*"))
    node = run_tree(ros, FOREVER, state_file="missing/state.json")
    assert node.wait() == 2
    node.wait_for_output("its folder takes no file")
