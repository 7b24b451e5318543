//! `registries.conf`: where to look for an image, by the rules of Podman and CRI-O.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Cause, files_ending_in, path_from, read_settings};

/// One place that may have an image.
#[derive(Debug, PartialEq, Eq)]
pub struct Place {
    pub reference: String,
    /// Whether the settings allow plain HTTP and any certificate.
    pub is_insecure: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    registry: Vec<Registry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Registry {
    prefix: String,
    location: String,
    insecure: bool,
    blocked: bool,
    mirror_by_digest_only: bool,
    mirror: Vec<Mirror>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Mirror {
    location: String,
    #[serde(default)]
    insecure: bool,
    #[serde(default)]
    pull_from_mirror: String,
}

/// The tables by prefix. One from a later file replaces one from an earlier.
#[derive(Default)]
pub struct Mirrors(BTreeMap<String, Registry>);

impl Mirrors {
    pub fn read() -> Result<Self, Cause> {
        let mut mirrors = Self::default();
        for path in files() {
            let text = match read_settings(&path) {
                Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => Ok(None),
                text => text.map_err(|error| error.to_string()),
            };
            text.and_then(|text| mirrors.add(&text.unwrap_or_default()))
                .map_err(|problem| Cause::Settings { path, problem })?;
        }
        Ok(mirrors)
    }

    fn add(&mut self, text: &str) -> Result<(), String> {
        let file: File = toml::from_str(text).map_err(|error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            format!(
                "line {}: {}",
                before.filter(|&byte| byte == b'\n').count() + 1,
                error.message()
            )
        })?;
        for registry in file.registry {
            let prefix = if registry.prefix.is_empty() {
                &registry.location
            } else {
                &registry.prefix
            };
            self.0
                .insert(prefix.trim_end_matches('/').to_owned(), registry);
        }
        Ok(())
    }

    /// The mirrors of a whole reference, then the registry itself unless it is blocked.
    pub fn places(&self, reference: &str) -> Vec<Place> {
        let matches = self
            .0
            .iter()
            .filter_map(|(prefix, table)| Some((prefix, table, after(prefix, reference)?)));
        let Some((_, table, rest)) = matches.max_by_key(|(prefix, ..)| prefix.len()) else {
            return vec![Place {
                reference: reference.to_owned(),
                is_insecure: false,
            }];
        };
        let place = |location: &str, is_insecure| match location.trim_end_matches('/') {
            "" => Place {
                reference: reference.to_owned(),
                is_insecure,
            },
            location => Place {
                reference: format!("{location}{rest}"),
                is_insecure,
            },
        };
        let has_digest = reference.contains('@');
        let mirrors = table
            .mirror
            .iter()
            .filter(|mirror| match mirror.pull_from_mirror.as_str() {
                "digest-only" => has_digest,
                "tag-only" => !has_digest,
                _ => has_digest || !table.mirror_by_digest_only,
            });
        let own = (!table.blocked).then(|| place(&table.location, table.insecure));
        mirrors
            .map(|mirror| place(&mirror.location, mirror.insecure))
            .chain(own)
            .collect()
    }
}

/// The main file, then the drop-ins. A user's own main file hides all of the system's.
fn files() -> Vec<PathBuf> {
    if let Some(chosen) = path_from("CONTAINERS_REGISTRIES_CONF") {
        return vec![chosen];
    }
    let with_drop_ins = |folder: &Path| {
        [
            vec![folder.join("registries.conf")],
            files_ending_in(&folder.join("registries.conf.d"), "conf"),
        ]
        .concat()
    };
    let own = path_from("HOME")
        .map(|home| with_drop_ins(&home.join(".config/containers")))
        .unwrap_or_default();
    if own.first().is_some_and(|main| main.exists()) {
        own
    } else {
        [with_drop_ins(Path::new("/etc/containers")), own].concat()
    }
}

/// The rest of a reference that a prefix matches.
fn after<'a>(prefix: &str, reference: &'a str) -> Option<&'a str> {
    let rest = match prefix.strip_prefix('*') {
        Some(domain) => {
            let (host, rest) = reference.split_at(reference.find([':', '/'])?);
            host.ends_with(domain).then_some(rest)?
        }
        None => reference.strip_prefix(prefix)?,
    };
    (rest.is_empty() || rest.starts_with([':', '/', '@'])).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_prefix_says_where_to_look() {
        let mut mirrors = Mirrors::default();
        let text = r#"
            unqualified-search-registries = ["a.example"]
            [[registry]]
            location = "a.example"
            mirror = [{location = "any.example/a"}, {location = "pinned.example", pull-from-mirror = "digest-only"}]
            [[registry]]
            prefix = "a.example/team"
            location = "moved.example/t"
            mirror-by-digest-only = true
            mirror = [{location = "pinned.example"}]
            [[registry]]
            prefix = "*.b.example"
            blocked = true
            mirror = [{location = "inside.example"}]
        "#;
        mirrors.add(text).unwrap();
        let cases = [
            (
                "a.example/teams:v1",
                "any.example/a/teams:v1 a.example/teams:v1",
            ),
            (
                "a.example/x@d",
                "any.example/a/x@d pinned.example/x@d a.example/x@d",
            ),
            ("a.example/team/x:v1", "moved.example/t/x:v1"),
            (
                "a.example/team/x@d",
                "pinned.example/x@d moved.example/t/x@d",
            ),
            ("eu.b.example/x:v1", "inside.example/x:v1"),
            (
                "a.example.org/x.b.example:v1",
                "a.example.org/x.b.example:v1",
            ),
        ];
        for (reference, expected) in cases {
            let places: Vec<_> = mirrors
                .places(reference)
                .into_iter()
                .map(|place| place.reference)
                .collect();
            assert_eq!(places.join(" "), expected);
        }
    }
}
