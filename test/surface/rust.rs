//! The listing of the public Rust API. `make api` writes rustdoc's JSON, and then runs this.
//!
//! A line may be added. A line that changes or goes breaks someone's build.

use std::collections::HashSet;

#[test]
fn rust_api() {
    let json = concat!(env!("CARGO_TARGET_TMPDIR"), "/../doc/tickwood.json");
    let api = public_api::Builder::from_rustdoc_json(json)
        .omit_blanket_impls(true)
        .build()
        .expect("`make api` runs this test, with the Rust version that Cargo.toml names");
    // The compiler's own marker traits follow from private fields, and are no promise.
    let unpromised = ["Freeze", "Unpin", "UnwindSafe", "StructuralPartialEq"];
    let lines = api.items().map(|item| format!("{item}\n"));
    // What the prelude exports again would be listed twice.
    let mut seen = HashSet::new();
    let listing: String = lines
        .filter(|line| seen.insert(line.clone()))
        .filter(|line| !unpromised.iter().any(|name| line.contains(&format!("{name} for "))))
        .collect();
    insta::with_settings!({snapshot_path => ".", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("rust", listing);
    });
}
