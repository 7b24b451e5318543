//! Where the signatures of an image are kept, as containers-registries.d(5) says.

use std::collections::BTreeMap;
use std::path::PathBuf;

use reqwest::Url;

use super::error::Error;
use super::parse::registries_d::{DEFAULT_KEY, File, Section};
use super::{places, scope};
use crate::oci::{FullReference, settings};

/// The places that hold the signatures of one image.
pub struct Storage {
    pub lookaside: Lookaside,
    pub uses_attachments: bool,
}

/// A store of signatures outside the registry.
pub enum Lookaside {
    Folder(PathBuf),
    Web(Url),
}

/// A section, with the place where it was written.
struct Located {
    path: PathBuf,
    scope: String,
    section: Section,
}

impl Storage {
    /// Reads the files, and takes each setting from the narrowest scope that has it. The manual
    /// page says that wider scopes are ignored, but Podman does this.
    pub fn of(reference: &FullReference) -> Result<Self, Error> {
        let all = read_sections()?;
        let scoped = scope::matching(&all, reference).map(|(_, located)| located);
        let sections: Vec<_> = scoped.chain(all.get(DEFAULT_KEY)).collect();
        let lookaside = sections
            .iter()
            .find_map(|located| located.lookaside())
            .transpose()?;
        let uses_attachments = sections
            .iter()
            .find_map(|located| located.section.use_sigstore_attachments);
        Ok(Self {
            lookaside: lookaside.unwrap_or_else(|| Lookaside::Folder(places::default_lookaside())),
            uses_attachments: uses_attachments.unwrap_or(false),
        })
    }
}

impl Located {
    fn lookaside(&self) -> Option<Result<Lookaside, Error>> {
        let url = Url::parse(self.section.lookaside.as_ref()?).ok();
        let lookaside = url.and_then(|url| match url.scheme() {
            "http" | "https" => Some(Lookaside::Web(url)),
            "file" => url.to_file_path().ok().map(Lookaside::Folder),
            _ => None,
        });
        Some(lookaside.ok_or_else(|| Error::Lookaside {
            scope: self.scope.clone(),
            path: self.path.clone(),
        }))
    }
}

/// Returns the sections of all the files by scope. The default one is under [`DEFAULT_KEY`], which
/// is no registry's name.
fn read_sections() -> Result<BTreeMap<String, Located>, Error> {
    let mut sections = BTreeMap::new();
    for path in paths() {
        let text = settings::read(&path).map_err(|cause| Error::Read {
            path: path.clone(),
            cause,
        })?;
        let file = File::parse(&text.unwrap_or_default()).map_err(|cause| Error::RegistriesD {
            path: path.clone(),
            cause,
        })?;
        let default = file
            .default
            .map(|section| (DEFAULT_KEY.to_owned(), section));
        for (scope, section) in file.scopes.into_iter().chain(default) {
            let located = Located {
                path: path.clone(),
                scope: scope.clone(),
                section,
            };
            if let Some(earlier) = sections.insert(scope.clone(), located) {
                return Err(Error::RepeatedSection {
                    scope,
                    first: earlier.path,
                    second: path,
                });
            }
        }
    }
    Ok(sections)
}

fn paths() -> impl Iterator<Item = PathBuf> {
    let mut by_name = BTreeMap::new();
    for folder in places::registries_d_folders() {
        for path in settings::files_with_extension(&folder, "yaml") {
            by_name
                .entry(path.file_name().map(ToOwned::to_owned))
                .or_insert(path);
        }
    }
    by_name.into_values()
}
