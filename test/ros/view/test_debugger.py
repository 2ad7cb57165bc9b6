"""Breakpoints and steps on a live graph, from services and from the page."""

import json
import re

from playwright.sync_api import expect

from harness.actions import PATIENT, Worker, work
from harness.browser import card, entry, open_live, open_replay
from harness.programs import PROGRAMS
from harness.trees import FOREVER, run_tree
from harness.viewers import fetch, request, stop, tickwood

TWO_GOALS = f"<Sequence>{work(PATIENT, 'first')}{work(PATIENT, 'second')}</Sequence>"


def post(port, control, **headers):
    body = json.dumps(control).encode()
    headers = {"Content-Type": "application/json", "Content-Length": len(body)} | headers
    with fetch(port, request("/control", "POST", **headers) + body) as response:
        return response.status


def test_a_breakpoint_holds_a_goal_until_a_step_and_the_run_replays(ros):
    worker = Worker(ros, ending="succeed")
    node = run_tree(ros, TWO_GOALS, "-p", "breakpoints:=[first]", record="run.mcap")
    node.wait_for_output("paused at `first`")
    node.wait_for_status("PAUSED")
    assert worker.books == {}

    assert node.order("step").success
    node.wait_for_output("paused at `second`")
    assert worker.books == {"asked": 1, "succeeded": 1}

    assert node.order("resume").success
    node.wait_for_status("SUCCESS")
    assert "not paused" in node.order("step").message
    refused = ros.set_parameter(node.name, "breakpoints", ["secnd"])
    assert "did you mean `second`" in refused.reason
    assert ros.set_parameter(node.name, "breakpoints", ["second"]).successful
    assert node.order("start").success
    node.wait_for_status("PAUSED")
    assert worker.books == {"asked": 3, "succeeded": 3}
    stop(node)
    assert "as recorded" in tickwood(ros, "replay", "run.mcap")


def test_a_breakpoint_on_no_node_stops_the_start(ros):
    node = run_tree(ros, FOREVER, "-p", "breakpoints:=forevr")

    assert node.wait() == 2
    assert "did you mean `forever`" in node.output


def test_the_page_pauses_steps_sets_and_forces_and_all_of_it_replays(ros, port, page):
    worker = Worker(ros)
    rest = '<Sleep name="rest" msec="1000000" _onSuccess="@seen := own"/>'
    trees = {"Leg": f'<Sequence><Script code="own := 1"/>{rest}</Sequence>'}
    tree = f'<Sequence>{work(PATIENT)}<SubTree ID="Leg" name="leg"/></Sequence>'
    node = run_tree(ros, tree, trees=trees, web_port=port, allow_control=True, record="run.mcap")
    open_live(page, node, port)
    worker.wait_for_books(asked=1, active=1)

    page.locator("#pause").click()
    worker.wait_for_books(asked=1, canceled=1)
    card(page, "rest").click()
    page.locator("#breakpoint").click()
    expect(page.locator("#chips li")).to_contain_text("leg/rest")
    assert ros.get_parameter(node.name, "breakpoints") == ["leg/rest"]
    card(page, "work").click()
    page.get_by_text("Force SUCCESS").click()
    expect(page.locator("#chips li").last).to_contain_text("work → SUCCESS")
    page.locator("#resume").click()
    expect(page.locator("#stopped")).to_have_text("Paused at leg/rest")

    entry(page, "own").locator(".edit").click()
    page.keyboard.type("nine\n")
    expect(page.locator("#refusal")).to_contain_text("`own` is an integer")
    page.get_by_label("Value").fill("9")
    page.keyboard.press("Enter")
    expect(entry(page, "own").locator(".value")).to_have_text("9")
    card(page, "rest").click()
    page.get_by_text("Force SUCCESS").click()
    expect(card(page, "rest")).to_have_class(re.compile("forced"))
    page.locator("#step").click()

    node.wait_for_status("SUCCESS")
    assert (node.get("seen"), worker.books) == (9, {"asked": 1, "canceled": 1})
    stop(node)
    open_replay(ros, page)
    expect(entry(page, "seen").locator(".value")).to_have_text("9")
    expect(page.locator("#steps li", has_text="FORCED")).to_have_count(2)
    expect(page.locator(".control:visible, .edit:visible")).to_have_count(0)
    refused = ros.start(PROGRAMS / "tickwood", "replay", "run.mcap", "--test", "run.test.yaml")
    assert (refused.wait(), "a subtree's entry" in refused.output) == (2, True)


def test_a_test_of_the_run_has_the_acts_on_the_very_node_but_not_those_refused(ros, port, page):
    sleep = '<Sleep msec="1000000"/>'
    both = f"{sleep}<Inverter>{sleep}</Inverter>"
    tree = f'<Parallel success_count="1" failure_count="2">{both}</Parallel>'
    node = run_tree(
        ros, tree, blackboard={"go": True}, web_port=port, allow_control=True, record="run.mcap"
    )
    open_live(page, node, port)
    node.wait_for_status("RUNNING")

    page.locator(".card").last.click()
    page.locator("#breakpoint").click()
    expect(page.locator("[data-marks='●']")).to_have_count(1)
    assert post(port, {"set": {"scope": 0, "key": "go", "value": "False"}}) == 409
    page.get_by_text("Force FAILURE").click()

    node.wait_for_status("SUCCESS")
    stop(node)
    assert "which passes" in tickwood(ros, "replay", "run.mcap", "--test", "run.test.yaml")


def test_nothing_changes_without_allow_control(ros, port, page):
    node = run_tree(ros, FOREVER, blackboard={"charge": 1}, web_port=port)
    open_live(page, node, port)
    card(page, "forever").click()

    expect(page.locator(".control:visible, .edit:visible")).to_have_count(0)
    assert post(port, "pause") == 403
    assert not ros.set_parameter(node.name, "allow_control", True).successful
    assert node.order("pause").success


def test_another_site_and_a_bad_request_change_nothing(ros, port):
    node = run_tree(ros, FOREVER, web_port=port, allow_control=True)
    node.wait_for_status("RUNNING")
    deep = "[" * 40 + "]" * 40

    for status, control, headers in [
        (403, "pause", {"Origin": "http://site.example"}),
        (403, "pause", {"Origin": "null"}),
        (403, "pause", {"host": "site.example"}),
        (415, "pause", {"Content-Type": "text/plain"}),
        (400, "halt", {}),
        (400, {"breakpoints": ["x" * 17_000]}, {}),
        (409, {"set": {"scope": 99, "key": "a", "value": "1"}}, {}),
        (409, {"set": {"scope": 0, "key": "a", "value": deep}}, {}),
        (409, {"force": {"node": "forever::7", "status": "SUCCESS"}}, {}),
    ]:
        assert post(port, control, **headers) == status, (control, headers)
    with fetch(port, request("/control")) as response:
        assert response.status == 405

    assert post(port, "pause") == 200
    node.wait_for_status("PAUSED")
