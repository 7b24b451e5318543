//! Registry logins, from the files that Docker and Podman write and that a pull secret holds.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use tracing::warn;

use super::{Cause, path_from, read_settings};
use crate::model::names::Quoted;

/// Has no `Debug`, so that it cannot reach a log.
pub struct Login {
    pub user: String,
    pub password: String,
    pub file: PathBuf,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File {
    auths: Option<BTreeMap<String, Entry>>,
    cred_helpers: Option<BTreeMap<String, String>>,
    creds_store: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    auth: Option<String>,
    #[serde(alias = "Username")]
    username: String,
    #[serde(alias = "Secret")]
    password: String,
    identitytoken: String,
}

/// The login for a repository, from the first file that has one.
pub fn find(host: &str, repository: &str, authfile: Option<&Path>) -> Result<Option<Login>, Cause> {
    let chosen = authfile
        .map(Path::to_owned)
        .or_else(|| path_from("REGISTRY_AUTH_FILE"));
    for path in chosen.map_or_else(usual_files, |path| vec![path]) {
        let unusable = |problem: String| Cause::Settings {
            path: path.clone(),
            problem,
        };
        let text = match read_settings(&path) {
            Ok(Some(text)) => text,
            Ok(None) if authfile.is_some() => {
                return Err(unusable("there is no such file".to_owned()));
            }
            Ok(None) => continue,
            // A pod's user is seldom the one that HOME belongs to.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied && authfile.is_none() => {
                continue;
            }
            Err(error) => return Err(unusable(error.to_string())),
        };
        let login = parse(&text)
            .and_then(|file| file.login(host, repository))
            .map_err(unusable)?;
        if let Some((user, password)) = login {
            return Ok(Some(Login {
                user,
                password,
                file: path,
            }));
        }
    }
    Ok(None)
}

/// In Podman's order.
fn usual_files() -> Vec<PathBuf> {
    let in_home = |name: &str| path_from("HOME").map(|home| home.join(name));
    let places = [
        (path_from("XDG_RUNTIME_DIR"), "containers/auth.json"),
        (
            path_from("XDG_CONFIG_HOME").or_else(|| in_home(".config")),
            "containers/auth.json",
        ),
        (
            path_from("DOCKER_CONFIG").or_else(|| in_home(".docker")),
            "config.json",
        ),
        (path_from("HOME"), ".dockercfg"),
    ];
    places
        .into_iter()
        .filter_map(|(folder, name)| Some(folder?.join(name)))
        .collect()
}

fn parse(text: &str) -> Result<File, String> {
    if text.trim().is_empty() {
        return Ok(File::default());
    }
    // serde's own message would quote the value that it stumbled on.
    let mut file: File = serde_json::from_str(text).map_err(|error| {
        let (line, column) = (error.line(), error.column());
        format!("it is not the JSON that `docker login` writes, at line {line}, column {column}; log in again")
    })?;
    // The older `.dockercfg` is the map of registries alone.
    file.auths = file.auths.or_else(|| serde_json::from_str(text).ok());
    Ok(file)
}

impl File {
    fn login(&self, host: &str, repository: &str) -> Result<Option<(String, String)>, String> {
        let helper = self
            .cred_helpers
            .iter()
            .flatten()
            .find(|(key, _)| scope(key) == host);
        if let Some((key, helper)) = helper {
            return Ok(ask(helper, key));
        }
        let name = format!("{host}/{repository}");
        let entries = self
            .auths
            .iter()
            .flatten()
            .filter(|(key, _)| covers(&scope(key), &name));
        let Some((key, entry)) =
            entries.max_by_key(|(key, _)| (!key.contains('*'), scope(key).len()))
        else {
            return Ok(None);
        };
        let login = entry.login().map_err(|()| {
            format!(
                "the `auth` of {} is not USER:PASSWORD in base64; log in again",
                Quoted(&scope(key))
            )
        })?;
        // With a store, Docker leaves an empty entry for each registry that it holds a login for.
        Ok(login.or_else(|| {
            ask(
                self.creds_store
                    .as_ref()
                    .filter(|store| !store.is_empty())?,
                key,
            )
        }))
    }
}

impl Entry {
    fn login(&self) -> Result<Option<(String, String)>, ()> {
        let (user, password) = match self.auth.as_deref().filter(|auth| !auth.is_empty()) {
            Some(auth) => {
                let text = String::from_utf8(BASE64_STANDARD.decode(auth.trim()).map_err(drop)?)
                    .map_err(drop)?;
                let (user, password) = text.split_once(':').ok_or(())?;
                // `echo USER:PASSWORD | base64` encodes a line end too.
                (
                    user.to_owned(),
                    password.trim_end_matches(['\0', '\r', '\n']).to_owned(),
                )
            }
            None => (self.username.clone(), self.password.clone()),
        };
        let password = if password.is_empty() {
            self.identitytoken.clone()
        } else {
            password
        };
        Ok((!password.is_empty()).then_some((user, password)))
    }
}

/// A key as a host and an optional path. The path of a URL, as in `https://index.docker.io/v1/`, is no repository.
fn scope(key: &str) -> String {
    let key = key.trim_end_matches('/');
    let (host, path) = match key.split_once("://") {
        Some((_, url)) => (url.split('/').next().unwrap_or(url), ""),
        None => key.split_at(key.find('/').unwrap_or(key.len())),
    };
    format!("{}{path}", super::registry::usual_host(host))
}

/// Pull secrets may put `*` for the first label of a host.
fn covers(scope: &str, name: &str) -> bool {
    let (scope, name) = match (scope.strip_prefix("*."), name.split_once('.')) {
        (Some(domain), Some((label, rest))) if !label.contains('/') => (domain, rest),
        _ => (scope, name),
    };
    name.strip_prefix(scope)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Asks `docker-credential-HELPER`. A public image needs no login, so a helper that fails is not fatal.
fn ask(helper: &str, server: &str) -> Option<(String, String)> {
    let program = format!("docker-credential-{helper}");
    let run = || {
        let mut command = Command::new(&program);
        let mut child = command
            .arg("get")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        // A helper that does not read its input still has an answer.
        let _ = child
            .stdin
            .take()
            .map(|mut input| input.write_all(server.as_bytes()));
        child.wait_with_output()
    };
    let output = run()
        .inspect_err(|error| {
            warn!(
                "going on without a login from {}: {error}",
                Quoted(&program)
            )
        })
        .ok()?;
    serde_json::from_slice::<Entry>(&output.stdout)
        .ok()
        .filter(|_| output.status.success())?
        .login()
        .ok()?
}

#[cfg(test)]
mod tests {
    use super::*;

    fn user(text: &str, host: &str, repository: &str) -> Option<String> {
        parse(text)
            .unwrap()
            .login(host, repository)
            .unwrap()
            .map(|(user, _)| user)
    }

    #[test]
    fn the_most_specific_key_wins() {
        let keys = [
            "quay.io",
            "quay.io/team/",
            "https://index.docker.io/v1/",
            "*.example.com",
            "a.example.com",
        ];
        let auths: BTreeMap<_, _> = keys
            .map(|key| (key, serde_json::json!({"username": key, "password": "p"})))
            .into();
        let text = serde_json::json!({"auths": auths}).to_string();
        let cases = [
            ("quay.io", "team/catalog", Some("quay.io/team/")),
            ("quay.io", "teammate/catalog", Some("quay.io")),
            (
                "docker.io",
                "library/a",
                Some("https://index.docker.io/v1/"),
            ),
            ("a.example.com", "a", Some("a.example.com")),
            ("b.example.com", "a", Some("*.example.com")),
            ("quay.io.example.org", "a", None),
            ("quay.io:5000", "a", None),
            ("localhost", "a.example.com/b", None),
        ];
        for (host, repository, expected) in cases {
            assert_eq!(
                user(&text, host, repository).as_deref(),
                expected,
                "{host}/{repository}"
            );
        }
    }

    #[test]
    fn the_older_format_is_read() {
        assert_eq!(
            user(r#"{"quay.io": {"auth": "dTpw"}}"#, "quay.io", "a").as_deref(),
            Some("u")
        );
    }

    #[test]
    fn a_faulty_file_is_not_quoted() {
        let error = parse(r#"{"auths": {"quay.io": "hunter2"}}"#).err().unwrap();
        assert!(
            error.contains("line 1") && !error.contains("hunter2"),
            "{error}"
        );
    }
}
