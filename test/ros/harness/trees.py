"""Small trees, written where a test needs them."""

from harness.programs import Tickwood

FOREVER = '<Sleep name="forever" msec="1000000"/>'


def write_tree(graph, main, name="tree.xml", **others):
    """Writes a file whose main tree is the node `main`. Keywords are further trees, by ID."""
    trees = "".join(
        f'<BehaviorTree ID="{tree}">{node}</BehaviorTree>'
        for tree, node in ({"Main": main} | others).items()
    )
    return graph.write(name, f'<root BTCPP_format="4" main_tree_to_execute="Main">{trees}</root>')


def run_tree(graph, main, *arguments, config=None, trees=None, **options):
    """Starts the node on such a file. Unless told otherwise, it stays up when the tree ends."""
    stem = f"tree{len(graph.processes)}"
    if config:
        options["config_file"] = graph.write(f"{stem}.yaml", config)
    options.setdefault("on_finish", "idle")
    tree_file = write_tree(graph, main, f"{stem}.xml", **(trees or {}))
    node = Tickwood(graph, tree_file, *arguments, **options)
    node.tree_file = tree_file
    return node
