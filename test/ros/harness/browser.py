"""The page, as a test finds its way round it."""

from playwright.sync_api import expect

from harness.programs import PROGRAMS
from harness.trees import write_tree
from harness.viewers import tickwood


def open_live(page, node, port):
    node.wait_for_output("the live page is at")
    page.goto(f"http://127.0.0.1:{port}/")
    expect(page.locator("#connection")).to_have_text("Live")


def open_replay(ros, page):
    tickwood(ros, "replay", "run.mcap", "--html", "run.html")
    page.goto((ros.folder / "run.html").as_uri())
    expect(page.locator("#connection")).to_have_text("Replay")


def card(page, name):
    return page.locator(".card").filter(has=page.get_by_text(name, exact=True))


def entry(page, key):
    return page.locator(".entry").filter(has=page.get_by_text(key, exact=True))


def expect_statuses(page, statuses):
    expect(page.locator(".card .status")).to_have_text(statuses.split())


def open_simulation(ros, page, main, scenario="", config="", **trees):
    """Simulates a tree whatever its result, and opens the page of that."""
    write_tree(ros, main, **trees)
    ros.write("config.yaml", config)
    ros.write("run.yaml", f"tree: tree.xml\nconfig: config.yaml\n{scenario}")
    run = ros.start(
        PROGRAMS / "tickwood", "simulate", "--scenario", "run.yaml", "--html", "run.html"
    )
    assert run.wait() != 2, run.output
    page.goto((ros.folder / "run.html").as_uri())
    expect(page.locator("#connection")).to_have_text("Simulation")


def part(within, *keys):
    """Unfolds a value down to the part with the last of `keys`, and returns that part's value."""
    for key in keys:
        within = within.locator(f".brief:has(> .key:text-is({key!r}))").first
        if key is keys[-1]:
            return within.locator(".value")
        within.locator(".key").click()
        within = within.locator("..").locator("> .parts")


def is_inside(inner, outer):
    inner, outer = inner.bounding_box(), outer.bounding_box()
    return all(
        outer[start] - 1 <= inner[start]
        and inner[start] + inner[size] <= outer[start] + outer[size] + 1
        for start, size in [("x", "width"), ("y", "height")]
    )
