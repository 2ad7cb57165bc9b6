"""Values can be read whole, and the page keeps what matters in sight."""

import math
import re

import pytest
from playwright.sync_api import expect
from sensor_msgs.msg import LaserScan

from harness import LATCHED
from harness.actions import PATIENT, Worker, work
from harness.browser import card, entry, is_inside, open_live, open_replay, open_simulation, part
from harness.trees import FOREVER, run_tree
from harness.viewers import large_tree, stop

#: Each status word's size and its contrast with what is behind it, by WCAG's formula.
LEGIBILITY = """words => words.map(word => {
  const rgb = colour => colour.match(/[\\d.]+/g).map(Number);
  const light = colour => rgb(colour).slice(0, 3).map(part => part / 255)
    .map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
    .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
  let behind = word;
  while (rgb(getComputedStyle(behind).backgroundColor)[3] === 0) behind = behind.parentElement;
  const { color, fontSize } = getComputedStyle(word);
  const ratio = light(color) / light(getComputedStyle(behind).backgroundColor);
  return [word.textContent, parseFloat(fontSize), Math.max(ratio, 1 / ratio)];
})"""


def test_a_long_value_unfolds_to_any_field_and_can_be_searched(ros, port, page):
    config = "topics: {scan: {topic: scan, type: sensor_msgs/msg/LaserScan, qos: latched}}"
    scans = ros.node.create_publisher(LaserScan, "scan", LATCHED)

    def publish(last):
        scans.publish(
            LaserScan(ranges=[math.inf, math.nan] + [1.5] * 1000, intensities=[0.0] * 999 + [last])
        )

    publish(42.5)
    node = run_tree(ros, FOREVER, config=config, web_port=port, record="run.mcap")
    open_live(page, node, port)

    last = part(entry(page, "scan"), "scan", "intensities", "900 … 999", "999")
    expect(last).to_have_text("42.5")
    expect(part(entry(page, "scan"), "ranges")).to_contain_text("[inf, NaN, 1.5")
    publish(77.25)
    expect(last).to_have_text("77.25")

    def expect_search_to_find_it():
        page.locator("#search").fill("77.2")
        expect(page.locator("#matches")).to_have_text("1 of 1")
        expect(page.locator("#blackboard .match .value")).to_have_text("77.25")
        expect(page.locator("#blackboard .match .value")).to_be_in_viewport()

    expect_search_to_find_it()
    stop(node)
    open_replay(ros, page)
    expect_search_to_find_it()


def test_text_is_shown_as_it_is(ros, page):
    tree = """<Sequence name="ראשון"><Sequence name="שני">
      <Sleep name="שלישי" msec="9000" _onHalted="a := 1
        b := '  '"/></Sequence></Sequence>"""
    open_simulation(
        ros,
        page,
        tree,
        r"""limit_ms: 100
blackboard: {said: "a   \"b\"\\n\nc"}""",
    )

    assert entry(page, "said").locator(".value").inner_text() == '"a   "b"\\n\nc"'
    assert card(page, "שלישי").locator(".guard").inner_text() == "_onHalted: a := 1\nb := '  '"
    lefts = [
        page.locator("#active bdi", has_text=name).bounding_box()["x"]
        for name in ("ראשון", "שני", "שלישי")
    ]
    assert lefts == sorted(lefts)


def test_a_halt_leaves_the_halted_node_in_view_and_fit_shows_every_node(ros, page):
    main, trees = large_tree(FOREVER)
    open_simulation(ros, page, main, "events: [{at_ms: 500, halt: true}]", **trees)

    for key, status in [("Home", None), ("ArrowRight", "RUNNING"), ("ArrowRight", "HALTED")]:
        page.keyboard.press(key)
        if status:
            expect(card(page, "forever").locator(".status")).to_have_text(status)
            assert is_inside(card(page, "forever"), page.locator("#canvas"))

    page.locator("#unfold").click()
    page.locator("#fit").click()
    for node in (page.locator(".card").nth(3), page.locator(".card").last):
        assert is_inside(node, page.locator("#canvas"))


def test_a_reason_wraps_at_the_edge_and_a_selected_node_names_its_file_in_sight(ros, page):
    entries = {f"key_{index}": index for index in range(200)}
    tree = '<ScriptCondition name="guard" code="key_1 + key_2 + key_3 + key_4 > 100"/>'
    open_simulation(ros, page, tree, f"blackboard: {entries}")
    canvas, guard = page.locator("#canvas").bounding_box(), card(page, "guard").bounding_box()

    page.mouse.move(20, 100)
    page.mouse.down()
    page.mouse.move(20 + canvas["width"] - guard["x"] - guard["width"] - 200, 100, steps=3)
    page.mouse.up()
    assert is_inside(card(page, "guard").locator(".reason"), page.locator("#canvas"))

    page.locator(".entry").last.scroll_into_view_if_needed()
    card(page, "guard").click()
    expect(page.locator("#selected .id").first).to_have_text(re.compile(r"tree\.xml:1$"))
    expect(page.locator("#selected")).to_be_in_viewport(ratio=0.99)


def test_a_goal_moves_no_row_and_a_seventh_tab_loads(ros, port, page):
    Worker(ros)
    node = run_tree(ros, work(PATIENT), blackboard={"charge": 1}, autostart=False, web_port=port)
    open_live(page, node, port)
    before = entry(page, "charge").bounding_box()
    for _ in range(6):
        open_live(last := page.context.new_page(), node, port)

    assert node.order("start").success

    for tab in (page, last):
        tab.bring_to_front()
        expect(tab.locator("#goals li")).to_have_count(1)
        assert entry(tab, "charge").bounding_box() == before


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_status_words_are_legible(ros, page, scheme):
    page.emulate_media(color_scheme=scheme)
    timeout = f'<Timeout msec="10">{FOREVER}</Timeout>'
    tree = f"<Sequence><ForceSuccess>{timeout}</ForceSuccess>{FOREVER}</Sequence>"
    open_simulation(ros, page, tree, "limit_ms: 500")

    words = page.locator(".status:visible").evaluate_all(LEGIBILITY)

    assert {word for word, *_ in words} == {"RUNNING", "SUCCESS", "FAILURE", "HALTED"}
    assert [word for word in words if word[1] < 12 or word[2] < 4.5] == []
