//! Looks for a repository's logins in every place that may have one.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use tracing::warn;

use super::auth_file::AuthFile;
use super::error::Error;
use super::{Login, helper};
use crate::oci::mirrors::RegistriesConf;
use crate::oci::settings::{self, in_home, path_from_env};

/// Among the `credential-helpers` of `registries.conf`, this name stands for the files of logins.
const FILES_HELPER: &str = "containers-auth.json";

/// Lists the distinct logins for a repository in the order to try, each with the file that holds it
/// or names its helper. If there is an `authfile`, nothing else is read.
///
/// A faulty file is an error only if no other place has a login.
pub fn find_all(
    host: &str,
    repository: &str,
    authfile: Option<&Path>,
) -> Result<Vec<(Login, PathBuf)>, Error> {
    let mut search = Search {
        host,
        repository,
        found: Vec::new(),
        errors: Vec::new(),
    };
    if let Some(path) = authfile {
        search.read_file(path, true)?;
    } else if let Some(helpers) = RegistriesConf::read()?.credential_helpers {
        for name in &helpers.names {
            if name == FILES_HELPER {
                search.read_usual_files();
            } else if let Some(login) = helper::ask(name, host) {
                search.add(login, &helpers.file);
            }
        }
    } else {
        search.read_usual_files();
    }
    search.finish()
}

struct Search<'a> {
    host: &'a str,
    repository: &'a str,
    found: Vec<(Login, PathBuf)>,
    errors: Vec<Error>,
}

impl Search<'_> {
    fn read_usual_files(&mut self) {
        for path in usual_files() {
            if let Err(error) = self.read_file(&path, false) {
                self.errors.push(error);
            }
        }
    }

    fn read_file(&mut self, path: &Path, must_exist: bool) -> Result<(), Error> {
        let path = path.to_owned();
        let text = match settings::read(&path) {
            Ok(Some(text)) => text,
            Ok(None) if must_exist => return Err(Error::Missing { path }),
            Ok(None) => return Ok(()),
            // A pod's user is seldom the one that HOME belongs to.
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied && !must_exist => {
                return Ok(());
            }
            Err(cause) => return Err(Error::Read { path, cause }),
        };
        for login in AuthFile::parse(&path, &text)?.logins(self.host, self.repository)? {
            self.add(login, &path);
        }
        Ok(())
    }

    fn add(&mut self, login: Login, file: &Path) {
        if !self.found.iter().any(|(known, _)| *known == login) {
            self.found.push((login, file.to_owned()));
        }
    }

    fn finish(mut self) -> Result<Vec<(Login, PathBuf)>, Error> {
        if self.found.is_empty() && !self.errors.is_empty() {
            return Err(self.errors.remove(0));
        }
        for error in &self.errors {
            warn!("continuing with the other logins: {error}");
        }
        Ok(self.found)
    }
}

/// Lists the files in opm's order, which has Docker's before Podman's.
fn usual_files() -> Vec<PathBuf> {
    let docker_folder = path_from_env("DOCKER_CONFIG").or_else(|| in_home(".docker"));
    let files = [
        path_from_env("REGISTRY_AUTH_FILE"),
        docker_folder.map(|folder| folder.join("config.json")),
        podman_session_file(path_from_env("XDG_RUNTIME_DIR"), settings::user_id()),
        settings::user_folder().map(|folder| folder.join("auth.json")),
        in_home(".dockercfg"),
    ];
    files.into_iter().flatten().collect()
}

/// Returns the file that `podman login` writes. There is no runtime folder under sudo.
fn podman_session_file(runtime_folder: Option<PathBuf>, user_id: Option<u32>) -> Option<PathBuf> {
    match runtime_folder {
        Some(folder) => Some(folder.join("containers/auth.json")),
        None => Some(format!("/run/containers/{}/auth.json", user_id?).into()),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use super::*;

    #[test]
    fn each_login_is_listed_once_with_its_first_file() {
        let folder = tempfile::tempdir().unwrap();
        let mut search = Search {
            host: "quay.io",
            repository: "a",
            found: Vec::new(),
            errors: Vec::new(),
        };
        for (name, password) in [("first", "old"), ("second", "old"), ("third", "new")] {
            let entry = serde_json::json!({"username": "me", "password": password});
            let file = serde_json::json!({"auths": {"quay.io": entry}});
            let path = folder.path().join(name);
            std::fs::write(&path, file.to_string()).unwrap();
            search.read_file(&path, false).unwrap();
        }
        let found = search.finish().unwrap().into_iter();
        let found: Vec<_> = found.map(|(login, file)| (login.password, file)).collect();
        let expected = [("old", "first"), ("new", "third")]
            .map(|(password, name)| (password.to_owned(), folder.path().join(name)));
        assert_eq!(found, expected);
    }

    #[test]
    fn without_a_runtime_folder_the_login_is_under_the_users_id() {
        let own_id = tempfile::tempfile().unwrap().metadata().unwrap().uid();
        assert_eq!(
            podman_session_file(None, settings::user_id()),
            Some(format!("/run/containers/{own_id}/auth.json").into())
        );
    }
}
