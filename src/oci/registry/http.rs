//! Sends requests on behalf of one registry, and turns what goes wrong into errors.

use std::io::Read;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use http::header::RETRY_AFTER;
use http::{Method, StatusCode};
use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::{Proxy, Url};
use serde::Deserialize;

use super::error::Error;
use super::transport::Transport;
use super::{proxy, tls};
use crate::oci::limits::MAX_JSON_BYTES;
use crate::oci::net::root_cause;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// This bounds the wait for a reply, and then for each part of its body.
pub const READ_TIMEOUT: Duration = Duration::from_secs(60);

/// A client that follows redirects, and takes no login along to another host.
pub struct HttpClient {
    client: Client,
}

/// The body of a registry's refusal.
#[derive(Deserialize)]
struct ApiErrors {
    errors: Vec<ApiError>,
}

#[derive(Deserialize)]
struct ApiError {
    code: String,
    #[serde(default)]
    message: String,
}

impl HttpClient {
    pub fn new(host: &str, transport: Transport, ca_files: &[PathBuf]) -> Result<Self, Error> {
        let built = Client::builder()
            .tls_backend_preconfigured(tls::client_config(host, transport, ca_files)?)
            .proxy(Proxy::custom(proxy::for_url))
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(READ_TIMEOUT)
            .referer(false)
            .user_agent(concat!("opshelf/", env!("CARGO_PKG_VERSION")))
            .build();
        let client = built.map_err(|error| Error::Setup {
            cause: root_cause(&error),
        })?;
        Ok(Self { client })
    }

    pub fn request(&self, method: Method, url: &Url) -> RequestBuilder {
        self.client.request(method, url.clone())
    }

    /// Returns the reply, whatever its status.
    pub fn send(&self, request: RequestBuilder) -> Result<Response, Error> {
        request.send().map_err(|error| {
            let host = error.url().map(host_of).unwrap_or_default();
            if error.is_redirect() || error.is_builder() {
                let cause = root_cause(&error);
                return Error::Protocol { host, cause };
            }
            Error::from_connection(&error, host)
        })
    }
}

/// Tells whether a reply asks for a login, or for a better one.
pub fn is_denial(response: &Response) -> bool {
    matches!(
        response.status(),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN
    )
}

/// Tells whether a reply asks to be left alone for a while.
pub fn is_busy(response: &Response) -> bool {
    matches!(response.status().as_u16(), 408 | 429 | 500..)
}

/// Passes a reply on if its status is one of success.
pub fn successful(response: Response) -> Result<Response, Error> {
    if response.status().is_success() {
        return Ok(response);
    }
    let host = host_of(response.url());
    let status = response.status().as_u16();
    if is_busy(&response) {
        return Err(Error::Busy {
            host,
            status,
            retry_after: retry_after(&response),
        });
    }
    if status == 404 {
        return Err(Error::NotFound { host });
    }
    let is_plain_http = response.url().scheme() == "http";
    Err(match first_api_error(response) {
        Some(error)
            if matches!(
                &*error.code,
                "MANIFEST_UNKNOWN" | "NAME_UNKNOWN" | "NOT_FOUND"
            ) =>
        {
            Error::NotFound { host }
        }
        Some(ApiError { message, .. }) => Error::Api { host, message },
        None if status == 400 && is_plain_http => Error::PlainHttpRejected { host },
        None => Error::Status { host, status },
    })
}

/// Reads the body of a reply that holds a manifest, a token or a signature.
pub fn small_body(response: Response) -> Result<Vec<u8>, Error> {
    let host = host_of(response.url());
    let mut body = Vec::new();
    if let Err(error) = response.take(MAX_JSON_BYTES + 1).read_to_end(&mut body) {
        return Err(Error::from_connection(&error, host));
    }
    if body.len() as u64 > MAX_JSON_BYTES {
        return Err(Error::TooLarge { host });
    }
    Ok(body)
}

pub fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// Returns the part of a URL that a message may show. The rest may hold a signature or a login.
pub fn host_of(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    match url.port() {
        Some(port) => format!("{host}:{port}"),
        None => host.to_owned(),
    }
}

/// The header holds either seconds or a date.
fn retry_after(response: &Response) -> Option<Duration> {
    let value = header(response, RETRY_AFTER.as_str())?;
    if let Ok(seconds) = value.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let date = httpdate::parse_http_date(value).ok()?;
    date.duration_since(SystemTime::now()).ok()
}

fn first_api_error(response: Response) -> Option<ApiError> {
    let body: ApiErrors = serde_json::from_slice(&small_body(response).ok()?).ok()?;
    body.errors.into_iter().next()
}
