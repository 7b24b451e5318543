//! `registries.conf`: where to look for an image, by the rules of Podman and CRI-O.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::settings;

const MAIN_FILE: &str = "registries.conf";
const DROP_IN_FOLDER: &str = "registries.conf.d";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use {}: {cause}", .path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot use {}: line {line}: {message}", .path.display())]
    Parse {
        path: PathBuf,
        line: usize,
        message: String,
    },
}

/// The `[[registry]]` tables of all files.
#[derive(Default)]
pub struct RegistriesConf {
    by_prefix: BTreeMap<String, RegistryTable>,
}

/// One place that may have an image.
pub struct PullSource {
    pub reference: String,
    /// The settings allow plain HTTP and any certificate there.
    pub is_insecure: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    registry: Vec<RegistryTable>,
}

/// As in Podman, an empty `prefix` or `location` is the same as a missing one.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", expecting = "struct Registry")]
struct RegistryTable {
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
    pull_from_mirror: Option<String>,
}

impl RegistriesConf {
    /// Reads every file that applies. One that this user may not read counts as missing.
    pub fn read() -> Result<Self, Error> {
        let mut conf = Self::default();
        for path in files() {
            match settings::read(&path) {
                Ok(Some(text)) => conf.add_file(&path, &text)?,
                Ok(None) => {}
                Err(cause) if cause.kind() == ErrorKind::PermissionDenied => {}
                Err(cause) => return Err(Error::Read { path, cause }),
            }
        }
        Ok(conf)
    }

    /// Adds a file's tables, each of which replaces an earlier one with the same prefix.
    fn add_file(&mut self, path: &Path, text: &str) -> Result<(), Error> {
        let file: File = toml::from_str(text).map_err(|error| Error::Parse {
            path: path.to_owned(),
            line: line_at(text, error.span().map_or(0, |span| span.start)),
            message: error.message().to_owned(),
        })?;
        for table in file.registry {
            self.by_prefix.insert(table.prefix().to_owned(), table);
        }
        Ok(())
    }

    /// Lists the mirrors of a full reference, and then its registry unless that is blocked.
    pub fn pull_sources(&self, reference: &str) -> Vec<PullSource> {
        let longest_match = self
            .by_prefix
            .iter()
            .filter_map(|(prefix, table)| Some((table, strip_prefix(reference, prefix)?)))
            .max_by_key(|(table, _)| table.prefix().len());
        let Some((table, rest)) = longest_match else {
            return vec![PullSource {
                reference: reference.to_owned(),
                is_insecure: false,
            }];
        };
        let relocated = |location: &str| match location.trim_end_matches('/') {
            "" => reference.to_owned(),
            location => format!("{location}{rest}"),
        };
        let has_digest = reference.contains('@');
        let mut sources = Vec::new();
        for mirror in &table.mirror {
            let applies = match mirror.pull_from_mirror.as_deref() {
                Some("digest-only") => has_digest,
                Some("tag-only") => !has_digest,
                _ => has_digest || !table.mirror_by_digest_only,
            };
            if applies {
                sources.push(PullSource {
                    reference: relocated(&mirror.location),
                    is_insecure: mirror.insecure,
                });
            }
        }
        if !table.blocked {
            sources.push(PullSource {
                reference: relocated(&table.location),
                is_insecure: table.insecure,
            });
        }
        sources
    }
}

impl RegistryTable {
    /// Returns the prefix that the table applies to, which is by default its location.
    fn prefix(&self) -> &str {
        let prefix = if self.prefix.is_empty() {
            &self.location
        } else {
            &self.prefix
        };
        prefix.trim_end_matches('/')
    }
}

/// Lists the files in the order of reading. A user's own main file hides all of the system's files.
fn files() -> Vec<PathBuf> {
    if let Some(chosen) = settings::path_from_env("CONTAINERS_REGISTRIES_CONF") {
        return vec![chosen];
    }
    let system_folder = Path::new(settings::SYSTEM_FOLDER);
    let Some(user_folder) = settings::user_folder() else {
        return files_in(system_folder);
    };
    if user_folder.join(MAIN_FILE).exists() {
        files_in(&user_folder)
    } else {
        [files_in(system_folder), files_in(&user_folder)].concat()
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = vec![folder.join(MAIN_FILE)];
    let drop_ins = settings::files_with_extension(&folder.join(DROP_IN_FOLDER), "conf");
    files.extend(drop_ins);
    files
}

/// Returns what follows a prefix in a reference, if the prefix matches whole parts of it. The
/// prefix `*.DOMAIN` matches any host in that domain.
fn strip_prefix<'a>(reference: &'a str, prefix: &str) -> Option<&'a str> {
    if let Some(domain) = prefix.strip_prefix('*') {
        let (host, rest) = reference.split_at(reference.find([':', '/'])?);
        return host.ends_with(domain).then_some(rest);
    }
    let rest = reference.strip_prefix(prefix)?;
    let is_at_boundary = rest.is_empty() || rest.starts_with([':', '/', '@']);
    is_at_boundary.then_some(rest)
}

fn line_at(text: &str, offset: usize) -> usize {
    let before = text.bytes().take(offset);
    before.filter(|&byte| byte == b'\n').count() + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_prefix_says_where_to_look() {
        let mut mirrors = RegistriesConf::default();
        let text = r#"
            unqualified-search-registries = ["a.example"]
            [[registry]]
            location = "a.example"
            mirror = [
                {location = "any.example/a"},
                {location = "pinned.example", pull-from-mirror = "digest-only"},
            ]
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
        mirrors.add_file(Path::new(MAIN_FILE), text).unwrap();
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
            let sources: Vec<_> = mirrors
                .pull_sources(reference)
                .into_iter()
                .map(|source| source.reference)
                .collect();
            assert_eq!(sources.join(" "), expected);
        }
    }
}
