//! Answers a registry's challenges, with each of the user's logins in turn.

use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderValue, Method};
use http_auth::ChallengeRef;
use parking_lot::Mutex;
use reqwest::Url;
use reqwest::blocking::{RequestBuilder, Response};
use serde::Deserialize;

use super::error::Error;
use super::http::{HttpClient, host_of, is_busy, is_denial, small_body, successful};
use crate::oci::credentials::Login;
use crate::oci::reference::FullReference;

/// What a session asks to be allowed in its repository.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Pull,
    Push,
}

/// Adds a login to the requests for one repository.
pub struct Authenticator {
    image: FullReference,
    access: Access,
    /// Each comes with the file that holds it.
    logins: Vec<(Login, PathBuf)>,
    /// The registry made this challenge when it was first asked for anything.
    first_challenge: Option<Challenge>,
    /// The registry has last accepted these headers. Without a login or a token there are none.
    accepted: Mutex<Option<HeaderMap>>,
}

/// How a registry wants to be told who is asking.
#[derive(Clone)]
enum Challenge {
    Basic,
    /// A token is to be had from the service at `realm`.
    Bearer {
        realm: Url,
        service: Option<String>,
    },
}

#[derive(Deserialize)]
struct TokenReply {
    token: Option<String>,
    access_token: Option<String>,
}

impl Authenticator {
    /// `greeting` is the registry's reply to a request for `/v2/`.
    pub fn new(
        image: &FullReference,
        access: Access,
        logins: Vec<(Login, PathBuf)>,
        greeting: &Response,
    ) -> Self {
        let first_challenge = Challenge::of(greeting);
        Self {
            image: image.clone(),
            access,
            logins,
            accepted: Mutex::new(first_challenge.is_none().then(HeaderMap::new)),
            first_challenge,
        }
    }

    /// Sends a request for `url`, again with each login for as long as the registry denies it. That
    /// also replaces a token that has expired.
    pub fn send(
        &self,
        http: &HttpClient,
        url: &Url,
        request: impl Fn() -> RequestBuilder,
    ) -> Result<Response, Error> {
        // Storage that the registry redirects to has no say in where a login is sent.
        let is_denied =
            |response: &Response| is_denial(response) && response.url().origin() == url.origin();

        let mut challenge = self.first_challenge.clone();
        let accepted = self.accepted.lock().clone();
        if let Some(headers) = accepted {
            let response = http.send(request().headers(headers))?;
            if !is_denied(&response) {
                return Ok(response);
            }
            challenge = Challenge::of(&response).or(challenge);
        }
        let challenge = challenge.ok_or_else(|| self.refusal())?;
        for login in self.logins_to_try() {
            let Some(headers) = self.answer(http, &challenge, login)? else {
                continue;
            };
            let response = http.send(request().headers(headers.clone()))?;
            if !is_denied(&response) {
                *self.accepted.lock() = Some(headers);
                return Ok(response);
            }
        }
        Err(self.refusal())
    }

    /// A user who has no login tries as nobody.
    fn logins_to_try(&self) -> Vec<Option<&Login>> {
        if self.logins.is_empty() {
            return vec![None];
        }
        self.logins.iter().map(|(login, _)| Some(login)).collect()
    }

    /// Returns the headers that meet a challenge, or `None` if the token service denies the login.
    fn answer(
        &self,
        http: &HttpClient,
        challenge: &Challenge,
        login: Option<&Login>,
    ) -> Result<Option<HeaderMap>, Error> {
        let basic = login.and_then(basic_header).unwrap_or_default();
        let Challenge::Bearer { realm, service } = challenge else {
            return Ok(Some(basic));
        };
        let mut url = realm.clone();
        let actions = match self.access {
            Access::Pull => "pull",
            Access::Push => "pull,push",
        };
        let scope = format!("repository:{}:{actions}", self.image.repository());
        url.query_pairs_mut()
            .append_pair("scope", &scope)
            .extend_pairs(service.iter().map(|service| ("service", service)))
            .extend_pairs(login.iter().map(|login| ("account", &login.user)));

        let response = http.send(http.request(Method::GET, &url).headers(basic))?;
        if is_denial(&response) {
            return Ok(None);
        }
        let host = host_of(realm);
        if !response.status().is_success() && !is_busy(&response) {
            let status = response.status().as_u16();
            return Err(Error::TokenStatus { host, status });
        }
        let body = small_body(successful(response)?)?;
        bearer_header(&body).map(Some).ok_or(Error::Token { host })
    }

    fn refusal(&self) -> Error {
        let host = self.image.host().to_owned();
        if self.logins.is_empty() {
            return Error::LoginNeeded { host };
        }
        let mut files: Vec<_> = self.logins.iter().map(|(_, file)| file.clone()).collect();
        files.dedup();
        match self.access {
            Access::Pull => Error::LoginRejected { host, files },
            Access::Push => Error::PushDenied { host, files },
        }
    }
}

impl Challenge {
    /// Returns the first challenge of a reply that is of a known scheme.
    fn of(response: &Response) -> Option<Self> {
        let headers = response.headers().get_all(WWW_AUTHENTICATE).iter();
        headers
            .filter_map(|header| http_auth::parse_challenges(header.to_str().ok()?).ok())
            .flatten()
            .find_map(|challenge| Self::from_parsed(&challenge))
    }

    fn from_parsed(challenge: &ChallengeRef<'_>) -> Option<Self> {
        let parameter = |wanted: &str| {
            let mut parameters = challenge.params.iter();
            let (_, value) = parameters.find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
            Some(value.to_unescaped())
        };
        match challenge.scheme.to_ascii_lowercase().as_str() {
            "basic" => Some(Self::Basic),
            "bearer" => Some(Self::Bearer {
                realm: parameter("realm")?.parse().ok()?,
                service: parameter("service"),
            }),
            _ => None,
        }
    }
}

fn basic_header(login: &Login) -> Option<HeaderMap> {
    let encoded = BASE64_STANDARD.encode(format!("{}:{}", login.user, login.password));
    authorization(&format!("Basic {encoded}"))
}

fn bearer_header(token_reply: &[u8]) -> Option<HeaderMap> {
    let reply: TokenReply = serde_json::from_slice(token_reply).ok()?;
    let mut tokens = [reply.token, reply.access_token].into_iter().flatten();
    let token = tokens.find(|token| !token.is_empty())?;
    authorization(&format!("Bearer {token}"))
}

/// Returns `None` if no header can hold the text.
fn authorization(text: &str) -> Option<HeaderMap> {
    let mut value = HeaderValue::from_str(text).ok()?;
    value.set_sensitive(true);
    Some(HeaderMap::from_iter([(AUTHORIZATION, value)]))
}
