"""The trees of the engine's benchmark. Their leaves are those of `examples/tick_bench.rs`."""

from collections.abc import Iterable


def _node(tag: str, children: Iterable[str], attributes: str = "") -> str:
    return f"<{tag} {attributes}>{''.join(children)}</{tag}>"


def _file(**trees: str) -> str:
    elements = (_node("BehaviorTree", [root], f'ID="{name}"') for name, root in trees.items())
    return _node("root", elements, 'BTCPP_format="4" main_tree_to_execute="Main"')


def _in_range(key: str, low: float, high: float, more: str = "") -> str:
    return f'<InRange value="{{{key}}}" min="{low}" max="{high}" {more}/>'


def _work(ticks: int) -> str:
    return f'<Work ticks="{ticks}"/>'


def _either(*children: str) -> str:
    return _node("Fallback", children)


def patrol() -> str:
    """Safety checks over a round of legs, each with a recovery."""

    def leg(number: int) -> str:
        follow = '<ReadPath path="{route}" index="{tick}" x="{x}"/>' + _in_range("x", 0, 98)
        drive = _node("ReactiveSequence", [follow, _work(8 + number)])
        plan = f'<PickPath seed="{number}" path="{{route}}"/>'
        count = '<Add a="{result}" b="{load}" sum="{result}"/>'
        return _node("Sequence", [plan, _either(drive, _work(3)), count])

    stopped = _node("Inverter", ['<TextIs value="{mode}" expected="estop"/>'])
    checks = [stopped, _in_range("battery", 2, 100), _either("<Ping/>", "<Ping/>")]
    return _file(Main=_node("ReactiveSequence", [*checks, _node("Sequence", map(leg, range(4)))]))


def _monitor(number: int) -> str:
    """Seven nodes, which always succeed in the end."""
    in_range = _in_range("speed", number % 16 / 16, 1.75)
    alive = _node("ReactiveSequence", ["<Ping/>", "<Ping/>"])
    return _either(in_range, alive, _node("ForceSuccess", ["<Ping/>"]))


def monitors(groups: int = 10) -> str:
    """Groups of 100 nodes, all looked at again on every tick."""
    group = _node("Sequence", [*map(_monitor, range(14)), "<AlwaysSuccess/>"])
    return _file(Main=_node("ReactiveSequence", [group] * groups + [_work(50)]))


def dataflow() -> str:
    """Each leaf reads what the one before it wrote."""

    def stage(number: int) -> str:
        before, after = f"{{sum_{number - 1}}}" if number else "{load}", f"{{sum_{number}}}"
        return (
            f'<Add a="{before}" b="{{tick}}" sum="{after}"/>'
            f'<PickPath seed="{after}" path="{{route}}"/>'
            f'<ReadPath path="{{route}}" index="{after}" x="{{x}}"/>' + _in_range("x", 0, 100)
        )

    total = '<Add a="{sum_19}" b="{result}" sum="{result}"/>'
    return _file(Main=_node("Sequence", [*map(stage, range(20)), total]))


def scripts() -> str:
    """Filters and counters in scripts, and pre- and postconditions."""

    def axis(number: int) -> str:
        smooth = f"smooth = smooth * 0.875 + (speed - {number / 8}) * 0.125"
        guards = (
            "_skipIf=\"mode == 'manual' || load &lt; 10\" "
            '_onFailure="alarms += 1" _post="looks += 1"'
        )
        return (
            f'<Script code="{smooth}; peak = smooth &gt; peak ? smooth : peak"/>'
            + _node("ForceSuccess", [_in_range("speed", 0.125, 1.875, guards)])
            + '<ScriptCondition code="peak &lt; 3 &amp;&amp; battery &gt; 0"/>'
        )

    start = '<Script code="smooth := 0.0; peak := 0.0; alarms := 0; looks := 0"/>'
    total = '<Script code="result = (result + alarms + looks) &amp; 4095"/>'
    loop = _node("ReactiveSequence", [*map(axis, range(8)), total, _work(30)])
    return _file(Main=_node("Sequence", [start, loop]))


def fleet(robots: int = 100) -> str:
    """A subtree of about 100 nodes for each robot, two levels deep."""
    look = _either(_in_range("pace", 0.25, 2), _node("ForceSuccess", ["<Ping/>"]))
    tally = '<Add a="{total}" b="{weight}" sum="{total}"/>'
    stops = (f'<SubTree ID="Stop" weight="{number}" _autoremap="true"/>' for number in range(14))
    robot = '<SubTree ID="Robot" pace="{speed}" total="{result}"/>'
    return _file(
        Main=_node("Sequence", [robot] * robots),
        Robot=_node("Sequence", stops),
        Stop=_node("Sequence", [look, tally]),
    )
