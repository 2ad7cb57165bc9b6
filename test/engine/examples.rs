//! Runs the programs in `examples/`, each of which asserts what it shows.

macro_rules! examples {
    ($($name:ident: $path:literal,)*) => {$(
        #[path = $path]
        mod $name;

        #[test]
        fn $name() {
            $name::main().unwrap();
        }
    )*};
}

examples! {
    register_nodes: "../../examples/01_register_nodes.rs",
    load_trees: "../../examples/02_load_trees.rs",
    default_ports: "../../examples/03_default_ports.rs",
    stateful_action: "../../examples/04_stateful_action.rs",
    custom_port_type: "../../examples/05_custom_port_type.rs",
    async_action: "../../examples/06_async_action.rs",
}
