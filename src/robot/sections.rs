//! Which sections of a parameter file are for a node.

/// Whether a section of a parameter file is meant for `node`. `*` is one level, `**` any number.
pub(crate) fn applies_to(pattern: &str, node: &str) -> bool {
    let levels = |name| str::split(name, '/').filter(|level| !level.is_empty());
    let node: Vec<_> = levels(node).collect();
    // Which prefixes of the node's name the pattern so far can stand for, by length.
    let mut matched: Vec<_> = (0..=node.len()).map(|length| length == 0).collect();
    for level in levels(pattern) {
        let extends = |length: usize| match (level, length.checked_sub(1)) {
            ("**", _) => matched[..=length].contains(&true),
            (_, Some(last)) => matched[last] && (level == "*" || level == node[last]),
            (_, None) => false,
        };
        matched = (0..=node.len()).map(extends).collect();
    }
    matched[node.len()]
}

#[test]
fn sections_apply_by_name_and_by_wildcard() {
    let node = "/fleet/robot1/tickwood";
    for pattern in ["/**", "**", node, "fleet/robot1/tickwood", "/fleet/**", "/*/*/tickwood"] {
        assert!(applies_to(pattern, node), "{pattern}");
    }
    for pattern in ["/**/tickwood", "/fleet/robot1/*", "/**/robot1/**/tickwood"] {
        assert!(applies_to(pattern, node), "{pattern}");
    }
    for pattern in ["tickwood", "/*", "/fleet/*", "/**/other", "/fleet/robot1", "/*/*/*/*"] {
        assert!(!applies_to(pattern, node), "{pattern}");
    }
}
