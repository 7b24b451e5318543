//! One file of logins, as Docker and Podman write it and as a pull secret holds it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::error::Error;
use super::helper;
use super::login::{AuthEntry, Login};
use crate::oci::reference::canonical_host;

/// Docker files its login for Docker Hub under this name.
const DOCKER_HUB_KEY: &str = "https://index.docker.io/v1/";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AuthFile {
    #[serde(skip)]
    path: PathBuf,
    auths: Option<BTreeMap<String, AuthEntry>>,
    cred_helpers: Option<BTreeMap<String, String>>,
    creds_store: Option<String>,
}

impl AuthFile {
    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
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

    /// Lists the logins for a repository: that of the host's own helper, or else those of `auths`
    /// and of the store.
    pub fn logins(&self, host: &str, repository: &str) -> Result<Vec<Login>, Error> {
        let helpers = self.cred_helpers.iter().flatten();
        let own_helper = helpers
            .filter(|(key, _)| scope_of(key) == host)
            .max_by_key(|(key, _)| specificity(key));
        if let Some((key, name)) = own_helper {
            return Ok(Vec::from_iter(helper::ask(name, key)));
        }
        let mut logins = Vec::new();
        let mut server = if scope_of(DOCKER_HUB_KEY) == host {
            DOCKER_HUB_KEY
        } else {
            host
        };
        if let Some((key, entry)) = self.most_specific_entry(&format!("{host}/{repository}")) {
            let login = entry.decode().ok_or_else(|| Error::Decode {
                path: self.path.clone(),
                scope: scope_of(key),
            })?;
            if login.password.is_empty() {
                // Docker leaves an empty entry under the name that the store knows the login by.
                server = key;
            } else {
                logins.push(login);
            }
        }
        if let Some(store) = &self.creds_store {
            logins.extend(helper::ask(store, server));
        }
        Ok(logins)
    }

    fn most_specific_entry(&self, name: &str) -> Option<(&String, &AuthEntry)> {
        self.auths
            .as_ref()?
            .iter()
            .filter(|(key, _)| covers(&scope_of(key), name))
            .max_by_key(|(key, _)| specificity(key))
    }
}

/// Ranks a key. One with a wildcard comes last, and a longer scope comes before a shorter one. Of
/// the spellings of one scope, the exact one wins.
fn specificity(key: &str) -> (bool, usize, bool) {
    let scope = scope_of(key);
    (!key.contains('*'), scope.len(), key == scope)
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

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<AuthFile, Error> {
        AuthFile::parse(Path::new("auth.json"), text)
    }

    fn user(text: &str, host: &str, repository: &str) -> Option<String> {
        parse(text)
            .unwrap()
            .logins(host, repository)
            .unwrap()
            .pop()
            .map(|login| login.user)
    }

    #[test]
    fn the_most_specific_key_wins() {
        let keys = [
            "quay.io",
            "quay.io/team/",
            "https://a.example.com",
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
