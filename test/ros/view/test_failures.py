"""The page tells why a tree failed, and leads there."""

import re

import pytest
from playwright.sync_api import expect

from harness.actions import PATIENT, Worker, work
from harness.browser import card, entry, is_inside, open_live, open_replay, open_simulation
from harness.programs import PROGRAMS
from harness.trees import FOREVER, run_tree, write_tree
from harness.viewers import large_tree, stop

CHARGED = '<ScriptCondition name="charged" code="charge > 0.2"/>'
GUARDED = f"<ReactiveSequence>{CHARGED}{FOREVER}</ReactiveSequence>"

#: It fails at 1 s and at 3 s, and has steps at each second up to 4.
TWO_FAILURES = """<Sequence>
  <Sleep msec="1000"/><ForceSuccess><AlwaysFailure name="first"/></ForceSuccess>
  <Sleep msec="1000"/>
  <Sleep msec="1000"/><ForceSuccess><AlwaysFailure name="second"/></ForceSuccess>
  <Sleep msec="1000"/>
</Sequence>"""


def expect_time(page, seconds):
    expect(page.locator("#clock")).to_have_text(re.compile(rf"^{seconds:.3f} of"))


def test_a_false_guard_gives_its_values_on_the_page_the_topic_and_the_log(ros, port, page):
    node = run_tree(ros, GUARDED, blackboard={"charge": 1.0}, web_port=port)
    open_live(page, node, port)

    node.set("charge", 0.125)

    reason = "charge > 0.2 is false: charge = 0.125"
    expect(page.locator("#failures .cause .reason")).to_have_text(reason)
    expect(card(page, "charged").locator(".reason")).to_have_text(reason)
    assert node.wait_for_node("charged", "FAILURE")["reason"] == reason
    node.wait_for_output(f"`charged` failed: {reason}")


def test_a_guard_that_stays_false_is_logged_once_and_shown_with_its_newest_values(ros):
    done = '<ScriptCondition name="done" code="left == 0"/>'
    tree = f"<ReactiveFallback>{done}{FOREVER}</ReactiveFallback>"
    node = run_tree(ros, tree, blackboard={"left": 3})
    node.wait_for_node("done", "FAILURE")

    node.set("left", 2)

    ros.wait_until(lambda: node.nodes["done"]["reason"].endswith("left = 2"), "the new value")
    stop(node)
    assert node.output.count("is false") == 1


def test_a_failure_has_the_values_that_its_node_saw(ros, page):
    tree = """<Sequence>
      <Script code="cost := 19.5"/>
      <Fallback>
        <ScriptCondition name="cheap" code="cost &lt; 10"/>
        <Pay amount="{cost}" _onFailure="cost = 1"/>
        <Script code="cost := 0.0"/>
      </Fallback>
    </Sequence>"""
    open_simulation(
        ros, page, tree, "mocks: {Pay: {returns: [FAILURE], ports: {amount: {type: double}}}}"
    )

    expect(entry(page, "cost").locator(".value")).to_have_text("0.0")
    expect(card(page, "cheap").locator(".reason")).to_have_text("cost < 10 is false: cost = 19.5")
    expect(page.locator("#failures .fault .brief")).to_have_text("cost19.5")
    card(page, "cheap").click()
    expect(page.locator("#selected .brief")).to_have_text("cost19.5")


def test_only_the_failures_that_reached_the_root_are_its_causes(ros, page):
    tree = """<Sequence>
      <Fallback><AlwaysFailure name="handled"/><AlwaysSuccess/></Fallback>
      <Fallback>
        <ScriptCondition name="docked" code="1 > 2"/>
        <Inverter name="inverted"><ScriptCondition name="low" code="charge &lt; 0.2"/></Inverter>
      </Fallback>
    </Sequence>"""
    open_simulation(ros, page, tree, "blackboard: {charge: 0.125}")

    expect(page.locator("#failures .cause b")).to_have_text(["inverted", "docked"])
    expect(page.locator("#failures .cause").first).to_contain_text("low succeeded.charge0.125")
    expect(page.locator("#failures .fault b")).to_have_text(["handled"])


def test_a_fault_comes_before_the_node_that_gave_up_and_search_finds_its_reason_and_path(ros, page):
    tree = '<Fallback><SubTree ID="Try" name="try"/><AlwaysFailure name="give_up"/></Fallback>'
    open_simulation(ros, page, tree, Try=f'<Timeout name="limit" msec="10">{FOREVER}</Timeout>')

    expect(page.locator("#failures .cause b")).to_have_text(["try/limit", "give_up"])
    for wanted, found in [("timed out", "try/limit"), ("try/forever", "try/forever")]:
        page.locator("#search").fill(wanted)
        expect(page.locator("#selected b")).to_have_text(found)


def test_the_failures_of_a_goal_that_is_retried_are_counted_and_timed(ros, port, page):
    worker = Worker(ros, ending="abort")
    attempt = f'<Delay delay_msec="50">{work(PATIENT)}</Delay>'
    retry = f'<RetryUntilSuccessful num_attempts="-1">{attempt}</RetryUntilSuccessful>'
    node = run_tree(ros, retry, web_port=port, record="run.mcap")
    ros.wait_until(lambda: worker.books.get("aborted", 0) >= 3, "three aborts")
    worker.tell(ending="wait")
    ros.wait_until(lambda: worker.books.get("active"), "a goal that lasts")
    count = worker.books["aborted"]

    open_live(page, node, port)
    row = page.locator("#failures .fault")
    expect(row).to_have_text(
        re.compile(rf"^work{count} times · at [\d.]+ s · \d+ s ago.*was aborted")
    )
    expect(card(page, "work").locator(".status")).to_have_text("RUNNING")
    stop(node)
    open_replay(ros, page)
    expect(row).to_have_text(re.compile(rf"^work{count} times · at [\d.]+ sthe goal"))


def test_one_failure_among_a_tick_s_many_transitions_has_its_row(ros, page):
    many = "".join(f'<AlwaysSuccess name="other_{index}"/>' for index in range(250))
    check = '<ForceSuccess><ScriptCondition name="check" code="item != 7"/></ForceSuccess>'
    tree = (
        f'<Sequence><ForEach items="{{items}}" item="{{item}}">{check}</ForEach>{many}</Sequence>'
    )
    open_simulation(ros, page, tree, f"blackboard: {{items: {list(range(100))}}}")

    expect(page.locator("#steps .alarm")).to_have_text(re.compile("FAILUREcheck.*item = 7$"))
    expect(page.locator("#failures .condition")).to_contain_text("item != 7 is false: item = 7")


def test_marks_rows_and_keys_lead_to_a_failure(ros, page):
    open_simulation(ros, page, TWO_FAILURES)

    for key, seconds, name in [("p", 3, "second"), ("p", 1, "first"), ("n", 3, "second")]:
        page.keyboard.press(key)
        expect_time(page, seconds)
        expect(page.locator("#selected b")).to_have_text(name)

    marks = page.locator("#marks").bounding_box()
    page.mouse.click(marks["x"] + marks["width"] / 4 + 3, marks["y"] + 5)
    expect_time(page, 1)
    for rows, seconds in [("#steps .alarm", 3), ("#failures .fault:last-child", 1)]:
        page.keyboard.press("End")
        page.locator(rows).first.click()
        expect_time(page, seconds)


def test_keys_work_after_a_drag_a_click_and_a_search(ros, page):
    open_simulation(ros, page, TWO_FAILURES)

    page.locator("#scrubber").fill("2.5")
    page.keyboard.press("ArrowLeft")
    expect_time(page, 2)

    page.keyboard.press("/")
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowLeft")
    expect_time(page, 1)

    page.locator("#back").click()
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Pause")


def test_the_page_of_a_replay_says_if_it_differs_or_is_cut_off(ros, page):
    node = run_tree(ros, FOREVER, record="run.mcap")
    node.wait_for_status("RUNNING")
    stop(node)
    open_replay(ros, page)
    expect(page.locator("#warnings li")).to_have_count(0)

    write_tree(ros, '<AlwaysFailure name="forever"/>', "other.xml")
    assert (
        ros.start(
            PROGRAMS / "tickwood", "replay", "run.mcap", "--tree", "other.xml", "--html", "run.html"
        ).wait()
        == 1
    )
    page.reload()
    expect(page.locator("#warnings li")).to_have_text(
        re.compile("differs.*Recorded: forever IDLE -> RUNNING")
    )

    recording = ros.folder / "run.mcap"
    recording.write_bytes(recording.read_bytes()[:-30])
    open_replay(ros, page)
    expect(page.locator("#warnings li")).to_have_text(re.compile("not whole.*cut"))


@pytest.mark.parametrize(
    "last", ["<ScriptCondition name='bad' code='1 > 2'/>", "<Script name='bad' code='a := b'/>"]
)
def test_a_large_tree_opens_at_the_cause_of_its_failure(ros, page, last):
    main, trees = large_tree(last)
    open_simulation(ros, page, main, **trees)

    expect(page.locator("#failures .cause b")).to_have_text("bad")
    assert is_inside(card(page, "bad").locator(".reason"), page.locator("#canvas"))
    assert page.locator("#marks .failed").get_attribute("d").count("M") == 1


def test_a_failed_test_and_a_counterexample_get_a_page(ros, page):
    write_tree(ros, "<Sequence><Grip/><Lift/></Sequence>")
    common = "tree: tree.xml\nmocks: {Grip: {}, Lift: {}}\n"
    ros.write("passes.test.yaml", common + "expect: {status: SUCCESS}")
    ros.write("fails.test.yaml", common + "expect: {status: FAILURE}")
    ros.write(
        "explores.test.yaml",
        common + "explore: {faults: 1}\nexpect: {never: [{node: Lift, status: FAILURE}]}",
    )

    assert ros.start(PROGRAMS / "tickwood", "test", ".", "--html", "pages").wait() == 1

    pages = sorted((ros.folder / "pages").iterdir())
    assert [path.name for path in pages] == ["explores_1.html", "fails.html"]
    page.goto(pages[0].as_uri())
    expect(page.locator("#warnings li").first).to_contain_text("`Lift` gives FAILURE")
    expect(page.locator("#failures .cause b")).to_have_text("Lift")
    page.goto(pages[1].as_uri())
    expect(page.locator("#warnings li")).to_have_text(
        re.compile("Expected .*FAILURE.*Instead: SUCCESS")
    )
