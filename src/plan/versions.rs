//! The versions that bundles' names hold.

use crate::model::version::{self, Version};

/// Finds the version that ends a bundle's name, as in `etcd.v0.9.4`, and where it starts.
pub(super) fn in_name(name: &str) -> Option<(usize, Version)> {
    // Each try parses the rest of the name, so a very long name gets only the first few.
    let mut starts = name
        .match_indices(['.', '-', 'v'])
        .map(|(at, _)| at + 1)
        .take(64);
    starts.find_map(|start| Some((start, version::parse(&name[start..]).ok()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_its_version() {
        for (name, version) in [
            ("etcd.v0.9.4", "0.9.4"),
            ("registry-3.v3.2.6-1", "3.2.6-1"),
            ("s3.1.0.1", "1.0.1"),
        ] {
            assert_eq!(in_name(name).unwrap().1.to_string(), version);
        }
        assert_eq!(in_name("etcd.latest"), None);
    }
}
