//! A login, and the forms in which files and credential helpers hold one.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;

/// A login has no `Debug`, so that it cannot reach a log.
#[derive(PartialEq, Eq)]
pub struct Login {
    pub user: String,
    pub password: String,
}

/// An entry of `auths`, or the answer of a credential helper. Docker writes `""` for what is unset.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AuthEntry {
    auth: Option<String>,
    #[serde(alias = "Username")]
    username: String,
    #[serde(alias = "Secret")]
    password: String,
    identitytoken: String,
}

impl AuthEntry {
    /// Returns `None` if `auth` is malformed. An entry without a secret gives an empty password.
    pub fn decode(&self) -> Option<Login> {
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
