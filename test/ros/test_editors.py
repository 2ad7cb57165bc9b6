"""The schemas for editors, as validators of their standards judge them. None of this needs ROS."""

import json
from functools import cache
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from lxml import etree
from ruamel.yaml import YAML

from harness.offline import succeeds, tickwood
from harness.pages import every_page
from harness.programs import ROOT, TREES

CONFIG = """
libraries: [nav2]
trees: [skills.xml]
nodes:
  Greet:
    log: Hello
    description: "Says <hi> & \\"]]>\\" \\x01"
    ports: {who: {required: true}, mood: {default: a<b, description: How it feels}}
  Twice: {tree: <Repeat num_cycles="2"><Child/></Repeat>}
  Pick up <it>: {log: Up}
  移动: {log: Moved, ports: {größe: {}}}
  Wait5µs: {log: Waited}
  Measure: {log: Measured, ports: {µm: {}, xmlns: {}}}
  root: {log: Rooted}
"""
MODELS = """<root><TreeNodesModel><Action ID="Drive">
  <input_port name="speed">How fast</input_port><output_port name="speed"/>
  <input_port name="name"/><input_port name="_skipIf"/>
</Action></TreeNodesModel></root>"""
LEAF = "<AlwaysSuccess/>"
XS = {"xs": "http://www.w3.org/2001/XMLSchema"}


def tree(node: str, tree_id: str = "Main") -> str:
    return f'<root BTCPP_format="4"><BehaviorTree ID="{tree_id}">{node}</BehaviorTree></root>'


class Project:
    """A config file and a file of models, with the XML Schema of their nodes."""

    OPTIONS = ("--config", "config.yaml", "--models", "nodes.xml", "--interfaces", ".")

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        (folder / "config.yaml").write_text(CONFIG)
        (folder / "nodes.xml").write_text(MODELS)
        (folder / "skills.xml").write_text(tree(LEAF, "Dock &amp; wait"))
        (folder / "demo/msg").mkdir(parents=True)
        (folder / "demo/msg/Path.msg").write_text("float64[2] xs")
        self.xsd = etree.XML(succeeds("model", "--format", "xsd", *self.OPTIONS, cwd=folder))
        self.schema = etree.XMLSchema(self.xsd)

    def verdicts(self, text: str) -> tuple[bool, bool]:
        """Whether `check` takes the file, and whether the schema does."""
        (self.folder / "tree.xml").write_text(text)
        checked = tickwood("check", "tree.xml", *self.OPTIONS, cwd=self.folder)
        return checked.returncode == 0, self.schema.validate(etree.XML(text))


@pytest.fixture(scope="module")
def project(tmp_path_factory: pytest.TempPathFactory) -> Project:
    return Project(tmp_path_factory.mktemp("editors"))


def test_the_xml_schema_takes_what_check_takes(project: Project) -> None:
    nodes = [
        '<Sleep msec="{pause}" name="nap" _skipIf="a" _while="b" _post="c := 1">\n</Sleep>',
        f'<RunOnce then_skip="{{skips}}" _description="x" _uid="1">{LEAF}</RunOnce>',
        f'<Parallel success_threshold="1">{LEAF}</Parallel>',
        f'<Switch2 variable="a" case_1="b" case_2="c">{LEAF * 3}</Switch2>',
        '<SubTree ID="Dock &amp; wait" _autoremap="true" anything="{else}"/>',
        '<RosPublish topic="t" type="demo/msg/Path" message.xs.0="1" message__xs__1="2"/>',
        f'<Control ID="Sequence"><Decorator ID="Inverter">{LEAF}</Decorator></Control>',
        '<Condition ID="Greet" who="you"/>',
        '<Action ID="Pick up &lt;it&gt;"/>',
        '<Action ID="Wait5µs"/>',
        '<Twice><移动 größe="1"/></Twice>',
        f'<RecoveryNode number_of_retries="2">{LEAF * 2}</RecoveryNode>',
        '<Drive speed="2"/>',
        "<Measure/>",
        "<root/>",
    ]
    saved_by_groot2 = f"""<root BTCPP_format="4" main_tree_to_execute="Main" project_name="P">
      <include path="skills.xml"/>
      <BehaviorTree ID="Main" _description="x">{LEAF}</BehaviorTree>
      <TreeNodesModel><Action ID="Other" editable="true"><input_port name="a"/></Action>
      </TreeNodesModel>
    </root>"""

    for text in [*map(tree, nodes), saved_by_groot2]:
        assert project.verdicts(text) == (True, True), text


def test_the_xml_schema_refuses_clear_mistakes(project: Project) -> None:
    for node in [
        "<Slep/>",
        '<Action ID="Slep"/>',
        '<Sleep msec="1" msecs="1"/>',
        '<Greet who="you" mod="x"/>',
        '<Drive sped="2"/>',
        '<RosLog text="a" txt="b"/>',
        "<Greet/>",
        "<SubTree/>",
        f"<AlwaysSuccess>{LEAF}</AlwaysSuccess>",
        f'<Action ID="AlwaysSuccess">{LEAF}</Action>',
        f"<Inverter>{LEAF * 2}</Inverter>",
        f"<Twice>{LEAF * 2}</Twice>",
        f"<IfThenElse>{LEAF * 4}</IfThenElse>",
        "<Sequence/>",
        LEAF * 2,
    ]:
        assert project.verdicts(tree(node)) == (False, False), node


def test_the_xml_schema_has_descriptions_and_trees_as_text(project: Project) -> None:
    def texts(path: str) -> list[str]:
        return project.xsd.xpath(f"//{path}/xs:annotation/*/text()", namespaces=XS)

    assert texts("xs:element[@name='Greet']") == ['Says <hi> & "]]>" \ufffd']
    assert texts("xs:attribute[@name='mood']") == ["How it feels (input, any, default `a<b`)"]
    assert texts("xs:element[@name='Drive']//xs:attribute") == ["How fast (input, any)"]
    offered = "//xs:element[@name='SubTree']//xs:attribute[@name='ID']//@value"
    assert project.xsd.xpath(offered, namespaces=XS) == ["Dock & wait"]


def test_the_example_trees_fit_the_schemas_of_their_config_files() -> None:
    configs = [path for path in TREES.glob("*.yaml") if path.with_suffix(".xml").exists()]

    assert configs
    for config in configs:
        schema = etree.XMLSchema(etree.XML(succeeds("model", "--format=xsd", "--config", config)))
        schema.assertValid(etree.parse(config.with_suffix(".xml")))


@cache
def validator(kind: str) -> Draft202012Validator:
    schema = json.loads(succeeds("schema", kind))
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def fits(kind: str, text: str) -> bool:
    return validator(kind).is_valid(YAML(typ="safe", pure=True).load(text))


def is_read(kind: str, text: str, folder: Path) -> bool:
    """Whether the file gets past the reader. The tree that it is for may be missing."""
    (folder / "file.yaml").write_text(text)
    option = {"config": "--config", "test": "--scenario"}[kind]
    errors = tickwood("simulate", "no_tree.xml", option, "file.yaml", cwd=folder).stderr
    return "[bad-yaml]" not in errors and "[unknown-key]" not in errors


@pytest.mark.parametrize("kind", ["config", "test"])
def test_a_json_schema_agrees_with_the_reader_on_the_projects_files(
    kind: str, tmp_path: Path
) -> None:
    folders = ["examples", "src", "test", "trees"]
    texts = [path.read_text() for name in folders for path in (ROOT / name).rglob("*.yaml")]
    texts += [it.text for page in every_page() for it in page.blocks if it.language == "yaml"]

    verdicts = {text: is_read(kind, text, tmp_path) for text in texts}

    assert [text for text, verdict in verdicts.items() if fits(kind, text) != verdict] == []
    assert set(verdicts.values()) == {True, False}


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [
        (
            "config",
            [
                "",
                "nodes:\ntopics:\nkeep:",
                "nodes: {A: {condition: true, description: , ports: {a: , b: goal.b, c: {}}}}",
                "nodes: {A: {log: 5, set: {a: [1, {b: 2}]}, ports: {a: {default: [1]}}}}",
                "topics: {a: {topic: a, type: b, qos: best_effort, wait_ms: 60_000}}",
            ],
            [
                "node: {}",
                "nodes: {A: {log: a, ports: {a: {feild: b}}}}",
                "nodes: {A: {log: }}",
                "topics: {a: {topic: a}}",
                "topics: {a: {topic: a, type: b, qos: fast}}",
                "plugins: [{python: a, timeout_ms: soon}]",
            ],
        ),
        (
            "test",
            [
                "description:\nmocks: {A: {}, B: {returns: [RUNNING]}}\nexpect: {}",
                "interfaces: .\nbag: run\nservers: {a: bag, b: , c: [{outcome: server_lost}]}",
                "interfaces: [.]\nbag: {path: run, start_ms: 5}",
                "explore: {faults: 1, outcomes: [aborted, {server: a, outcome: rejected}]}",
                "expect: {status: HALTED, always: true, whenever: [{if: a, then: false}]}",
            ],
            [
                "expects: {}",
                "events: [{at: 1}]",
                "bag: {start_ms: 5}",
                "servers: {a: bags}",
                "limit_ms: -1",
                "explore: {faults: 1, outcomes: [abort]}",
                "expect: {never: [{node: a, before_ms: }]}",
            ],
        ),
    ],
)
def test_a_json_schema_agrees_with_the_reader_on_spellings_and_slips(
    kind: str, right: list[str], wrong: list[str], tmp_path: Path
) -> None:
    for text in right + wrong:
        assert is_read(kind, text, tmp_path) == fits(kind, text) == (text in right), text
