//! Versions as OLM's resolver reads them, and as bundles' names hold them.

use crate::model::version::{self, Version};

// TRANSITIONAL
pub use crate::model::version::parse_tolerant as tolerant;

/// The version that ends a bundle's name, as in `etcd.v0.9.4`, and where it starts.
pub(super) fn in_name(name: &str) -> Option<(usize, Version)> {
    let starts = name
        .match_indices(['.', '-', 'v'])
        .map(|(at, _)| at + 1)
        .take(64);
    starts
        .into_iter()
        .find_map(|start| Some((start, version::parse(&name[start..]).ok()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_tolerantly() {
        for (text, read) in [
            (" v1.2 ", "1.2.0"),
            ("3", "3.0.0"),
            ("01.002.00-rc.1", "1.2.0-rc.1"),
            ("0.0", "0.0.0"),
        ] {
            assert_eq!(tolerant(text).unwrap().to_string(), read);
        }
        for text in ["", "v", "1.2-rc", "1+b", "1.2.3.4", "1..2", "one"] {
            assert_eq!(tolerant(text), None, "{text}");
        }
    }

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
