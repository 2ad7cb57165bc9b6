"""The page in a browser: live, and as the file of a replay."""

import re

import pytest
from playwright.sync_api import expect

from harness import CRAWL, FAST, Robot, Tickwood
from harness.browser import card, entry, expect_statuses, open_live, open_replay, part
from harness.trees import FOREVER, run_tree, write_tree
from harness.viewers import MARKUP, QUOTED_MARKUP, large_tree, stop

MISSION = ["mission", "reset", "NavigateToGoal", "arrived", "ReportArrival"]


def test_the_live_page_follows_the_mission_to_its_end(ros, port, page):
    robot = Robot(ros, speed=CRAWL)
    node = Tickwood.example(ros, "mission", web_port=port)
    open_live(page, node, port)

    expect(page).to_have_title("Mission RUNNING · tickwood")
    expect(page.locator(".card .name")).to_have_text(MISSION)
    expect_statuses(page, "RUNNING SUCCESS RUNNING IDLE IDLE")
    expect(card(page, "NavigateToGoal").locator(".guard").first).to_contain_text("_while")
    expect(page.locator("#active li")).to_have_text(["mission › NavigateToGoal"])  # noqa: RUF001
    assert page.locator("#active-edges").get_attribute("d").count("M") == 1
    expect(page.locator("#goals li")).to_have_text(re.compile('navigate_to_pose.*"map"', re.DOTALL))
    expect(entry(page, "finished").locator(".value")).to_have_text("false")
    expect(part(entry(page, "places"), "places", "loading_area")).to_contain_text(
        "position: {x: 2.0, y: 1.5}"
    )
    expect(page.locator("#steps li").first).to_have_text(re.compile("RUNNINGNavigateToGoal"))

    robot.set_speed(FAST)

    assert node.wait() == 0
    expect(page.locator("#connection")).to_contain_text("Not connected")
    expect(page.locator("#state")).to_have_text("SUCCESS")
    expect_statuses(page, "SUCCESS " * 5)
    expect(entry(page, "finished").locator(".value")).to_have_text("true")
    expect(page.locator("#goals li, #active li")).to_have_count(0)


def test_it_follows_a_reload_and_reconnects_to_another_node(ros, port, page):
    node = run_tree(ros, FOREVER, web_port=port)
    open_live(page, node, port)
    expect(page.locator(".card .name")).to_have_text(["forever"])

    write_tree(ros, f'<Inverter name="reloaded">{FOREVER}</Inverter>', node.tree_file.name)
    assert node.order("reload").success
    expect(page.locator(".card .name")).to_have_text(["reloaded", "forever"])
    expect_statuses(page, "RUNNING RUNNING")

    stop(node)
    expect(page.locator("#connection")).to_contain_text("Not connected")
    expect_statuses(page, "HALTED HALTED")
    run_tree(ros, '<AlwaysFailure name="restarted"/>', web_port=port)
    expect(page.locator("#connection")).to_have_text("Live")
    expect(page.locator(".card .name")).to_have_text(["restarted"])
    expect(page.locator("#steps li")).to_have_text([re.compile("FAILURErestarted")])


def test_a_thousand_nodes_can_be_folded_searched_panned_and_zoomed(ros, port, page):
    main, trees = large_tree(FOREVER)
    open_live(page, run_tree(ros, main, trees=trees, web_port=port), port)
    cards, running = page.locator(".card"), card(page, "forever")

    # Only the way to what runs is unfolded.
    expect(running).to_be_in_viewport(ratio=0.99)
    expect(cards).to_have_count(1 + 9 + 20)
    card(page, "aisle_4").locator(".toggle").click()
    expect(cards).to_have_count(1 + 9)
    expect(card(page, "aisle_4").locator(".toggle")).to_have_text("+110")

    page.keyboard.press("/")
    page.keyboard.type("SHELF_7")
    expect(page.locator("#matches")).to_have_text("1 of 9")
    page.keyboard.press("Shift+Enter")
    expect(page.locator("#selected b")).to_have_text("shelf_7")
    expect(page.locator("#matches")).to_have_text("9 of 9")
    expect(page.locator(".card.selected")).to_be_in_viewport(ratio=0.99)
    page.locator("#search").fill("nowhere")
    expect(page.locator("#matches")).to_have_text("0 found")

    page.locator("#unfold").click()
    expect(cards).to_have_count(1000)
    page.locator("#fit").click()
    assert running.bounding_box()["width"] < 50

    # The overview has a bar for each node, and its bottom right corner is the last leaf.
    bars = {
        path.get_attribute("data-status"): path.get_attribute("d").count("M")
        for path in page.locator("#bars path").all()
    }
    assert bars == {"RUNNING": 3, "SUCCESS": 4 * 111 + 50, "IDLE": 503}
    box = page.locator("#overview").bounding_box()
    page.mouse.click(box["x"] + box["width"] - 3, box["y"] + box["height"] - 3)
    expect(page.locator("#selected b")).to_have_text("shelf_10/step_7")
    expect(cards.last).to_be_in_viewport()
    in_view = page.locator("#in-view").bounding_box()
    assert in_view["y"] > box["y"] + 0.9 * box["height"]

    page.locator("#active li").click()
    expect(running).to_be_in_viewport(ratio=0.99)

    before = running.bounding_box()
    page.mouse.move(before["x"] + 20, before["y"] + 10)
    page.mouse.down()
    page.mouse.move(before["x"] - 40, before["y"] + 110, steps=3)
    page.mouse.up()
    panned = running.bounding_box()
    assert (panned["x"] - before["x"], panned["y"] - before["y"]) == pytest.approx(
        (-60, 100), abs=1
    )

    page.mouse.move(panned["x"], panned["y"])
    page.mouse.wheel(0, -300)
    ros.wait_until(lambda: running.bounding_box()["width"] > 1.5 * panned["width"], "the zoom")
    zoomed = running.bounding_box()
    assert (zoomed["x"], zoomed["y"]) == pytest.approx((panned["x"], panned["y"]), abs=2)


def test_markup_is_text_live_and_in_the_file(ros, port, page):
    tree = f"""
    <Sequence>
      <SetBlackboard name={QUOTED_MARKUP} output_key="said" value={QUOTED_MARKUP}/>
      <RosPublish topic="count" type="std_msgs/msg/Int32" message.data="{{said}}"/>
    </Sequence>"""
    node = run_tree(ros, tree, web_port=port, record="run.mcap")

    def expect_text():
        expect(page.locator(".card .name").nth(1)).to_have_text(MARKUP)
        expect(page.locator(".card .port").nth(1)).to_have_text(f"value: {MARKUP}")
        expect(page.locator("#steps .path").filter(has_text=MARKUP)).to_have_count(1)
        for place in (
            "#failures .reason",
            "#failures .value",
            ".card:last-child .reason",
            ".entry .value",
        ):
            expect(page.locator(place)).to_contain_text("<img src=x>")
        expect(page).to_have_title("Main FAILURE · tickwood")
        expect(page.locator("img")).to_have_count(0)

    open_live(page, node, port)
    expect_text()
    stop(node)
    open_replay(ros, page)
    expect_text()


def test_an_error_shows_on_its_node_until_the_next_start(ros, port, page):
    tree = f'<Sequence><Script name="sum" code="total := part + 1"/>{FOREVER}</Sequence>'
    node = run_tree(ros, tree, web_port=port, record="run.mcap")
    open_live(page, node, port)

    def expect_error():
        expect(page.locator("#state")).to_have_text("ERROR")
        expect_statuses(page, "HALTED ERROR IDLE")
        expect(page.locator("#failures li")).to_have_text(
            ["Why the tree failed", re.compile("^sum.*Error: .*`part`")]
        )
        expect(page.locator("#steps li").first).to_have_text(re.compile("ERRORsum.*`part`"))

    expect_error()
    node.set("part", 1)
    assert node.order("start").success
    expect_statuses(page, "RUNNING SUCCESS RUNNING")
    expect(page.locator("#failures li").first).to_have_text("Why an earlier run failed")

    stop(node)
    open_replay(ros, page)
    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    expect_error()


def test_the_timeline_steps_scrubs_and_plays(ros, page):
    robot = Robot(ros, speed=CRAWL)
    node = Tickwood.example(ros, "mission", record="run.mcap")
    robot.wait_until_moving()
    node.set("navigation_allowed", False)
    assert node.wait() == 1
    open_replay(ros, page)
    at_the_end = "FAILURE SUCCESS HALTED FAILURE IDLE"
    driving = "RUNNING SUCCESS RUNNING IDLE IDLE"
    expect_statuses(page, at_the_end)
    expect(entry(page, "cancelled").locator(".value")).to_have_text("true")

    page.keyboard.press("Home")
    expect_statuses(page, "IDLE " * 5)
    expect(page.locator("#steps li")).to_have_count(0)
    page.locator("#forward").click()
    expect_statuses(page, driving)
    began = float(page.locator("#scrubber").input_value())
    page.keyboard.press("ArrowRight")
    expect_statuses(page, at_the_end)
    halted = float(page.locator("#scrubber").input_value())
    page.locator("#back").click()
    expect_statuses(page, driving)

    page.keyboard.press("End")
    page.locator("#scrubber").fill(f"{began + 0.9 * (halted - began):.4f}".rstrip("0").rstrip("."))
    expect_statuses(page, driving)
    expect(page.locator("#goals li")).to_contain_text("navigate_to_pose")
    expect(entry(page, "cancelled").locator(".value")).to_have_text("false")

    page.locator("#play").click()
    expect_statuses(page, at_the_end)
    expect(page.locator("#play")).to_have_text("Play")
    expect(page.locator("#goals li")).to_have_count(0)


def test_the_timeline_crosses_a_reload_both_ways(ros, page):
    node = run_tree(ros, FOREVER, record="run.mcap")
    node.wait_for_status("RUNNING")
    write_tree(ros, '<AlwaysSuccess name="reloaded"/>', node.tree_file.name)
    assert node.order("reload").success
    node.wait_for_status("SUCCESS")
    stop(node)

    open_replay(ros, page)

    expect(page.locator("#steps li").filter(has_text=re.compile("RELOAD"))).to_contain_text(
        node.tree_file.name
    )
    assert page.locator("#marks .notice").get_attribute("d").count("M") == 1
    for key, name in [("Home", "forever"), ("End", "reloaded")]:
        page.keyboard.press(key)
        expect(page.locator(".card .name")).to_have_text([name])
