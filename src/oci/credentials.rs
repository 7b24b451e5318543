//! Registry logins, from the files that Docker and Podman write and that a pull secret holds.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use tracing::warn;

use super::reference::canonical_host;
use super::settings::{self, in_home, path_from_env};
use crate::model::names::Quoted;

/// A login has no `Debug`, so that it cannot reach a log.
pub struct Login {
    pub user: String,
    pub password: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use {}: there is no such file", .path.display())]
    Missing { path: PathBuf },
    #[error("cannot use {}: {cause}", .path.display())]
    Read { path: PathBuf, cause: io::Error },
    /// serde's own message is left out, because it quotes the value that it stumbled on.
    #[error(
        "cannot use {}: it is not the JSON that `docker login` writes, at line {line}, column \
         {column}; log in again",
        .path.display()
    )]
    Parse {
        path: PathBuf,
        line: usize,
        column: usize,
    },
    #[error(
        "cannot use {}: the `auth` of {} is not USER:PASSWORD in base64; log in again",
        .path.display(), Quoted(.scope)
    )]
    Decode { path: PathBuf, scope: String },
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct AuthFile {
    #[serde(skip)]
    path: PathBuf,
    auths: Option<BTreeMap<String, AuthEntry>>,
    cred_helpers: Option<BTreeMap<String, String>>,
    creds_store: Option<String>,
}

/// An entry of `auths`, or the answer of a credential helper. Docker writes `""` for what is unset.
#[derive(Default, Deserialize)]
#[serde(default)]
struct AuthEntry {
    auth: Option<String>,
    #[serde(alias = "Username")]
    username: String,
    #[serde(alias = "Secret")]
    password: String,
    identitytoken: String,
}

/// Returns the login for a repository from the first file that has one, with that file's path.
pub fn find(
    host: &str,
    repository: &str,
    authfile: Option<&Path>,
) -> Result<Option<(Login, PathBuf)>, Error> {
    let is_named = authfile.is_some();
    for path in files_to_search(authfile) {
        let text = match settings::read(&path) {
            Ok(Some(text)) => text,
            Ok(None) if is_named => return Err(Error::Missing { path }),
            Ok(None) => continue,
            // A pod's user is seldom the one that HOME belongs to.
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied && !is_named => continue,
            Err(cause) => return Err(Error::Read { path, cause }),
        };
        if let Some(login) = AuthFile::parse(&path, &text)?.login(host, repository)? {
            return Ok(Some((login, path)));
        }
    }
    Ok(None)
}

/// Lists the file that the user has chosen, or else the usual ones in Podman's order.
fn files_to_search(authfile: Option<&Path>) -> Vec<PathBuf> {
    if let Some(path) = authfile {
        return vec![path.to_owned()];
    }
    if let Some(path) = path_from_env("REGISTRY_AUTH_FILE") {
        return vec![path];
    }
    let runtime_folder = path_from_env("XDG_RUNTIME_DIR");
    let config_folder = path_from_env("XDG_CONFIG_HOME").or_else(|| in_home(".config"));
    let docker_folder = path_from_env("DOCKER_CONFIG").or_else(|| in_home(".docker"));
    let files = [
        runtime_folder.map(|folder| folder.join("containers/auth.json")),
        config_folder.map(|folder| folder.join("containers/auth.json")),
        docker_folder.map(|folder| folder.join("config.json")),
        in_home(".dockercfg"),
    ];
    files.into_iter().flatten().collect()
}

impl AuthFile {
    fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut file: Self = serde_json::from_str(text).map_err(|error| Error::Parse {
            path: path.to_owned(),
            line: error.line(),
            column: error.column(),
        })?;
        file.path = path.to_owned();
        if file.auths.is_none() {
            // The older `.dockercfg` is the map of registries alone.
            file.auths = serde_json::from_str(text).ok();
        }
        Ok(file)
    }

    fn login(&self, host: &str, repository: &str) -> Result<Option<Login>, Error> {
        let mut helpers = self.cred_helpers.iter().flatten();
        if let Some((key, helper)) = helpers.find(|(key, _)| scope_of(key) == host) {
            return Ok(ask_helper(helper, key));
        }
        let Some((key, entry)) = self.most_specific_entry(&format!("{host}/{repository}")) else {
            return Ok(None);
        };
        let login = entry.decode().ok_or_else(|| Error::Decode {
            path: self.path.clone(),
            scope: scope_of(key),
        })?;
        if !login.password.is_empty() {
            return Ok(Some(login));
        }
        // With a store, Docker leaves an empty entry for each registry that it holds a login for.
        match self.creds_store.as_deref() {
            None | Some("") => Ok(None),
            Some(store) => Ok(ask_helper(store, key)),
        }
    }

    /// Picks the longest key that covers an image's name. One with a wildcard comes last.
    fn most_specific_entry(&self, name: &str) -> Option<(&String, &AuthEntry)> {
        self.auths
            .as_ref()?
            .iter()
            .filter(|(key, _)| covers(&scope_of(key), name))
            .max_by_key(|(key, _)| (!key.contains('*'), scope_of(key).len()))
    }
}

impl AuthEntry {
    /// Returns `None` if `auth` is malformed. An entry without a secret gives an empty password.
    fn decode(&self) -> Option<Login> {
        let mut login = match self.auth.as_deref() {
            None | Some("") => Login {
                user: self.username.clone(),
                password: self.password.clone(),
            },
            Some(auth) => decode_auth(auth)?,
        };
        if login.password.is_empty() {
            login.password.clone_from(&self.identitytoken);
        }
        Some(login)
    }
}

/// Decodes `USER:PASSWORD` from base64.
fn decode_auth(auth: &str) -> Option<Login> {
    let bytes = BASE64_STANDARD.decode(auth.trim()).ok()?;
    let (user, password) = str::from_utf8(&bytes).ok()?.split_once(':')?;
    // `echo USER:PASSWORD | base64` encodes a line end too.
    let password = password.trim_end_matches(['\0', '\r', '\n']);
    Some(Login {
        user: user.to_owned(),
        password: password.to_owned(),
    })
}

/// Reduces a key to a host and an optional path. The path of a URL, as in
/// `https://index.docker.io/v1/`, is no repository.
fn scope_of(key: &str) -> String {
    let key = key.trim_end_matches('/');
    if let Some((_, url)) = key.split_once("://") {
        let host = url.split_once('/').map_or(url, |(host, _)| host);
        return canonical_host(host);
    }
    match key.split_once('/') {
        Some((host, path)) => format!("{}/{path}", canonical_host(host)),
        None => canonical_host(key),
    }
}

/// Tells whether an image's name is in a scope. Pull secrets may put `*` for a host's first label.
fn covers(scope: &str, name: &str) -> bool {
    if let Some(domain) = scope.strip_prefix("*.")
        && let Some((label, rest)) = name.split_once('.')
        && !label.contains('/')
    {
        return is_at_or_below(rest, domain);
    }
    is_at_or_below(name, scope)
}

fn is_at_or_below(name: &str, scope: &str) -> bool {
    name.strip_prefix(scope)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Asks `docker-credential-HELPER`. A public image needs no login, so a failure is not fatal.
fn ask_helper(helper: &str, server: &str) -> Option<Login> {
    let program = format!("docker-credential-{helper}");
    let output = match run_helper(&program, server) {
        Ok(output) => output,
        Err(error) => {
            warn!(
                "going on without a login from {}: {error}",
                Quoted(&program)
            );
            return None;
        }
    };
    if !output.status.success() {
        return None;
    }
    let entry: AuthEntry = serde_json::from_slice(&output.stdout).ok()?;
    entry.decode().filter(|login| !login.password.is_empty())
}

fn run_helper(program: &str, server: &str) -> io::Result<Output> {
    let mut child = Command::new(program)
        .arg("get")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    if let Some(mut input) = child.stdin.take() {
        // A helper that does not read its input still has an answer.
        let _ = input.write_all(server.as_bytes());
    }
    child.wait_with_output()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<AuthFile, Error> {
        AuthFile::parse(Path::new("auth.json"), text)
    }

    fn user(text: &str, host: &str, repository: &str) -> Option<String> {
        parse(text)
            .unwrap()
            .login(host, repository)
            .unwrap()
            .map(|login| login.user)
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
        let error = parse(r#"{"auths": {"quay.io": "hunter2"}}"#)
            .err()
            .unwrap()
            .to_string();
        assert!(
            error.contains("line 1") && !error.contains("hunter2"),
            "{error}"
        );
    }
}
