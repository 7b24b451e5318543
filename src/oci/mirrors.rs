//! `registries.conf`: where to look for an image, by the rules of Podman and CRI-O.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer};

use super::settings;

const MAIN_FILE: &str = "registries.conf";
const DROP_IN_FOLDER: &str = "registries.conf.d";
/// This variable names one file to read in place of the usual ones.
const FILE_VARIABLE: &str = "CONTAINERS_REGISTRIES_CONF";
/// This variable names a file to read after all others.
const OVERRIDE_VARIABLE: &str = "CONTAINERS_REGISTRIES_CONF_OVERRIDE";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use {}: there is no such file; correct or unset {variable}", .path.display())]
    Missing {
        path: PathBuf,
        variable: &'static str,
    },
    #[error("cannot use {}: {cause}", .path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot use {}: line {line}: {message}", .path.display())]
    Parse {
        path: PathBuf,
        line: usize,
        message: String,
    },
}

/// The settings of all files together.
#[derive(Default)]
pub struct RegistriesConf {
    by_prefix: BTreeMap<String, RegistryTable>,
    pub credential_helpers: Option<CredentialHelpers>,
}

/// The last `credential-helpers` list, which is not empty.
pub struct CredentialHelpers {
    pub names: Vec<String>,
    pub file: PathBuf,
}

/// One place that may have an image.
pub struct PullSource {
    pub reference: String,
    /// The settings allow plain HTTP and any certificate there.
    pub is_insecure: bool,
}

/// What the settings say about pushing to an image's registry.
#[derive(PartialEq, Eq)]
pub enum PushRule {
    Secure,
    /// The settings allow plain HTTP and any certificate there.
    Insecure,
    Blocked,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct File {
    credential_helpers: Option<Vec<String>>,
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
    #[serde(deserialize_with = "mirror_location")]
    location: String,
    #[serde(default)]
    insecure: bool,
    pull_from_mirror: Option<String>,
}

impl RegistriesConf {
    /// Reads every file that applies. A usual one that this user may not read counts as missing.
    pub fn read() -> Result<Self, Error> {
        let mut conf = Self::default();
        if let Some(path) = settings::path_from_env(FILE_VARIABLE) {
            conf.read_named_file(path, FILE_VARIABLE)?;
        } else {
            let system_folders = [settings::VENDOR_FOLDER, settings::SYSTEM_FOLDER].map(Path::new);
            let user_folder = settings::user_folder();
            for path in usual_files(&system_folders, user_folder.as_deref(), settings::user_id()) {
                match settings::read(&path) {
                    Ok(Some(text)) => conf.add_file(&path, &text)?,
                    Ok(None) => {}
                    Err(cause) if cause.kind() == ErrorKind::PermissionDenied => {}
                    Err(cause) => return Err(Error::Read { path, cause }),
                }
            }
        }
        if let Some(path) = settings::path_from_env(OVERRIDE_VARIABLE) {
            conf.read_named_file(path, OVERRIDE_VARIABLE)?;
        }
        Ok(conf)
    }

    fn read_named_file(&mut self, path: PathBuf, variable: &'static str) -> Result<(), Error> {
        match settings::read(&path) {
            Ok(Some(text)) => self.add_file(&path, &text),
            Ok(None) => Err(Error::Missing { path, variable }),
            Err(cause) => Err(Error::Read { path, cause }),
        }
    }

    /// Adds a file's tables, each of which replaces an earlier one with the same prefix.
    fn add_file(&mut self, path: &Path, text: &str) -> Result<(), Error> {
        let file: File = toml::from_str(text).map_err(|error| Error::Parse {
            path: path.to_owned(),
            line: line_at(text, error.span().map_or(0, |span| span.start)),
            message: error.message().to_owned(),
        })?;
        if let Some(names) = file.credential_helpers {
            let file = path.to_owned();
            self.credential_helpers =
                (!names.is_empty()).then_some(CredentialHelpers { names, file });
        }
        for table in file.registry {
            self.by_prefix.insert(table.prefix().to_owned(), table);
        }
        Ok(())
    }

    /// Lists the mirrors of a full reference and then its registry, less those that are blocked.
    pub fn pull_sources(&self, reference: &str) -> Vec<PullSource> {
        let Some((table, rest)) = self.table_for(reference) else {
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
        sources.retain(|source| {
            let own_table = self.table_for(&source.reference);
            own_table.is_none_or(|(table, _)| !table.blocked)
        });
        sources
    }

    /// Tells whether a full reference may be pushed to. As in Podman, a push goes to the name
    /// itself: mirrors and `location` are for pulling.
    pub fn push_rule(&self, reference: &str) -> PushRule {
        match self.table_for(reference) {
            Some((table, _)) if table.blocked => PushRule::Blocked,
            Some((table, _)) if table.insecure => PushRule::Insecure,
            _ => PushRule::Secure,
        }
    }

    /// Returns the table with the longest prefix of a reference, and what follows that prefix.
    fn table_for<'a>(&self, reference: &'a str) -> Option<(&RegistryTable, &'a str)> {
        self.by_prefix
            .iter()
            .filter_map(|(prefix, table)| Some((table, strip_prefix(reference, prefix)?)))
            .max_by_key(|(table, _)| table.prefix().len())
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

/// Lists one main file, and then the drop-in files in name order. Of files with the same name, the
/// one in the last folder hides the others, and the user's folder comes after the system's.
fn usual_files(
    system_folders: &[&Path],
    user_folder: Option<&Path>,
    user_id: Option<u32>,
) -> Vec<PathBuf> {
    let folders = system_folders.iter().copied().chain(user_folder);
    let main_file = folders
        .map(|folder| folder.join(MAIN_FILE))
        .rfind(|path| path.exists());

    let mut drop_in_folders = Vec::new();
    for folder in system_folders {
        drop_in_folders.push(folder.join(DROP_IN_FOLDER));
        match user_id {
            Some(0) => drop_in_folders.push(folder.join("registries.rootful.conf.d")),
            Some(id) => {
                let rootless = folder.join("registries.rootless.conf.d");
                let personal = rootless.join(id.to_string());
                drop_in_folders.extend([rootless, personal]);
            }
            None => {}
        }
    }
    drop_in_folders.extend(user_folder.map(|folder| folder.join(DROP_IN_FOLDER)));

    let mut drop_ins = BTreeMap::new();
    for folder in drop_in_folders {
        for path in settings::files_with_extension(&folder, "conf") {
            if !path.is_dir() {
                drop_ins.insert(path.file_name().unwrap_or_default().to_owned(), path);
            }
        }
    }
    main_file
        .into_iter()
        .chain(drop_ins.into_values())
        .collect()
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

/// Refuses an empty location, which would stand for the registry that is mirrored.
fn mirror_location<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let location = String::deserialize(deserializer)?;
    if location.is_empty() {
        return Err(serde::de::Error::custom("a mirror's `location` is empty"));
    }
    Ok(location)
}

fn line_at(text: &str, offset: usize) -> usize {
    let before = text.bytes().take(offset);
    before.filter(|&byte| byte == b'\n').count() + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_main_file_is_read_and_then_the_drop_ins_by_name() {
        let root = tempfile::tempdir().unwrap();
        let read = [
            "etc/registries.conf",
            "home/registries.conf.d/1.conf",
            "usr/registries.conf.d/2.conf",
            "etc/registries.rootless.conf.d/7/3.conf",
        ];
        let hidden = [
            "usr/registries.conf",
            "etc/registries.conf.d/1.conf",
            "etc/registries.rootless.conf.d/3.conf",
            "etc/registries.rootful.conf.d/4.conf",
        ];
        for name in read.iter().chain(&hidden) {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        let [vendor, system, user] = ["usr", "etc", "home"].map(|name| root.path().join(name));
        assert_eq!(
            usual_files(&[&vendor, &system], Some(&user), Some(7)),
            read.map(|name| root.path().join(name))
        );
    }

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
