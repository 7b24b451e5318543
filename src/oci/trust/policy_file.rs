//! Finds `policy.json`, and the requirements in it that apply to an image.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::error::Error;
use super::parse::policy::{Policy, Requirement};
use super::{places, scope};
use crate::format::utf8;
use crate::model::names::Quoted;
use crate::oci::{FullReference, settings};

const MAX_POLICY_BYTES: u64 = 16 << 20;

pub struct PolicyFile {
    path: PathBuf,
    pub text: String,
    pub policy: Policy,
}

/// The requirements of one scope, all of which an image must meet.
pub struct Requirements<'a> {
    /// This is how a refusal names the scope and the file.
    pub place: String,
    pub list: &'a [Requirement],
}

/// One transport has these requirements for each of its scopes.
type Scopes = BTreeMap<String, Vec<Requirement>>;

impl PolicyFile {
    /// Reads the file that the user has named, or else the first of Podman's that exists.
    pub fn find(named: Option<&Path>) -> Result<Option<Self>, Error> {
        let path = named
            .map(Path::to_owned)
            .or_else(|| settings::path_from_env("CONTAINERS_POLICY_JSON"))
            .or_else(|| places::policy_files().find(|path| may_exist(path)));
        path.map(Self::read).transpose()
    }

    fn read(path: PathBuf) -> Result<Self, Error> {
        let text = match read_text(&path) {
            Ok(text) => text,
            Err(cause) => return Err(Error::Read { path, cause }),
        };
        match Policy::parse(text.as_bytes()) {
            Ok(policy) => Ok(Self { path, text, policy }),
            Err(cause) => Err(Error::Policy {
                path,
                cause: cause.into(),
            }),
        }
    }

    /// Returns the requirements for an image in a registry.
    pub fn for_image(&self, image: &FullReference) -> Requirements<'_> {
        self.choose("docker", |scopes| scope::matching(scopes, image).next())
    }

    /// Returns the requirements for an OCI layout, whose path must be absolute and have no links.
    pub fn for_layout(&self, folder: &Path) -> Requirements<'_> {
        self.choose("oci", |scopes| {
            folder
                .ancestors()
                .find_map(|path| scopes.get_key_value(path.to_str()?))
        })
    }

    /// Chooses the narrowest scope, or else the transport's default, or else the policy's.
    fn choose<'a>(
        &'a self,
        transport: &str,
        narrowest: impl FnOnce(&'a Scopes) -> Option<(&'a String, &'a Vec<Requirement>)>,
    ) -> Requirements<'a> {
        let scopes = self.policy.transports.get(transport);
        let scoped = scopes.and_then(|scopes| narrowest(scopes).or(scopes.get_key_value("")));
        let (name, list) = match scoped {
            None => ("the default".to_owned(), &self.policy.default),
            Some((scope, list)) if scope.is_empty() => (format!("the {transport} default"), list),
            Some((scope, list)) => (format!("the scope {}", Quoted(scope)), list),
        };
        let place = format!("{name} of {}", self.path.display());
        Requirements { place, list }
    }
}

/// A broken link and a folder that cannot be searched both count, so that the loss of a policy is
/// an error and does not let every image in.
fn may_exist(path: &Path) -> bool {
    !path
        .symlink_metadata()
        .is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
}

fn read_text(path: &Path) -> io::Result<String> {
    let text = io::read_to_string(utf8(File::open(path)?).take(MAX_POLICY_BYTES + 1))?;
    if text.len() as u64 > MAX_POLICY_BYTES {
        return Err(ErrorKind::FileTooLarge.into());
    }
    Ok(text)
}
