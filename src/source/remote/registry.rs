//! Images in a registry: mirrors, TLS, logins and retries.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytes::{Buf, Bytes};
use futures_util::StreamExt;
use oci_client::client::{
    Certificate, CertificateEncoding, ClientConfig, ClientProtocol, SizedStream,
};
use oci_client::errors::{DigestError, OciDistributionError as OciError, OciErrorCode};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, RegistryOperation, manifest};
use rustls::pki_types::CertificateDer;
use tokio::runtime::Runtime;
use tracing::warn;

use super::credentials::{self, Login};
use super::image::{Descriptor, Store};
use super::mirrors::Mirrors;
use super::{Cause, Options, files_ending_in, path_from, root_cause, runtime};
use crate::model::image::Reference;
use crate::model::names::{self, Quoted};

/// The pause before each further try.
const PAUSES: [Duration; 3] = [
    Duration::from_millis(250),
    Duration::from_secs(1),
    Duration::from_secs(3),
];

const MANIFEST_TYPES: [&str; 4] = [
    manifest::OCI_IMAGE_INDEX_MEDIA_TYPE,
    manifest::OCI_IMAGE_MEDIA_TYPE,
    manifest::IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    manifest::IMAGE_MANIFEST_MEDIA_TYPE,
];

/// A reference with its host and its tag or digest filled in.
#[derive(Clone, Debug)]
pub struct Name(oci_client::Reference);

impl Name {
    pub fn parse(text: &str) -> Result<Self, Cause> {
        let Reference {
            host,
            path,
            tag,
            digest,
        } = Reference::parse(text).map_err(|error| {
            Cause::Spelling(format!("{} is no image reference: {error}", Quoted(text)))
        })?;
        let host = usual_host(host.unwrap_or("docker.io"));
        let path = if host == "docker.io" && !path.contains('/') {
            format!("library/{path}")
        } else {
            path.to_owned()
        };
        Ok(Self(match digest {
            Some(digest) => oci_client::Reference::with_digest(host, path, digest.to_owned()),
            None => oci_client::Reference::with_tag(host, path, tag.unwrap_or("latest").to_owned()),
        }))
    }

    pub fn digest(&self) -> Option<&str> {
        self.0.digest()
    }
}

/// Docker Hub goes by three names.
pub fn usual_host(host: &str) -> String {
    match host {
        "index.docker.io" | "registry-1.docker.io" => "docker.io".to_owned(),
        _ => host.to_ascii_lowercase(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Transport {
    Verified,
    Unverified,
    Plain,
}

/// Does a job at each mirror of an image and then at its registry, until one of them serves.
pub fn try_each<T>(
    name: &Name,
    options: &Options,
    job: impl Fn(&Registry) -> Result<T, Cause>,
) -> Result<T, Cause> {
    let mut failures = Vec::new();
    for place in Mirrors::read()?.places(&name.0.whole()) {
        let connect = |transport| Registry::connect(&place.reference, transport, options);
        let connected = match options {
            Options { use_http: true, .. } => connect(Transport::Plain),
            _ if place.is_insecure => connect(Transport::Unverified).or_else(|cause| match cause {
                Cause::NoTls(_) | Cause::Unreachable { .. } => connect(Transport::Plain),
                other => Err(other),
            }),
            Options {
                skip_tls_verify: true,
                ..
            } => connect(Transport::Unverified),
            _ => connect(Transport::Verified),
        };
        match connected.and_then(|registry| job(&registry)) {
            Err(cause) if cause.is_of_this_copy() => failures.push((place.reference, cause)),
            outcome => return outcome,
        }
    }
    Err(match failures.len() {
        0 => Cause::Refused(
            "registries.conf blocks its registry; name a mirror there, or lift the block"
                .to_owned(),
        ),
        1 => failures.remove(0).1,
        _ => {
            let failures: Vec<_> = failures
                .iter()
                .map(|(place, cause)| format!("[{place}: {cause}]"))
                .collect();
            Cause::Refused(format!("no mirror serves it: {}", failures.join(" ")))
        }
    })
}

/// One image at one registry.
pub struct Registry {
    client: Client,
    image: oci_client::Reference,
    auth: RegistryAuth,
    login_file: Option<PathBuf>,
    transport: Transport,
    runtime: Runtime,
}

impl Registry {
    fn connect(reference: &str, transport: Transport, options: &Options) -> Result<Self, Cause> {
        let (Name(image), runtime) = (Name::parse(reference)?, runtime()?);
        let (auth, login_file) = match credentials::find(
            image.registry(),
            image.repository(),
            options.authfile.as_deref(),
        )? {
            Some(Login {
                user,
                password,
                file,
            }) => (RegistryAuth::Basic(user, password), Some(file)),
            None => (RegistryAuth::Anonymous, None),
        };
        let client = client(image.registry(), transport, options)?;
        let registry = Self {
            client,
            image,
            auth,
            login_file,
            transport,
            runtime,
        };
        let Self {
            client,
            image,
            auth,
            ..
        } = &registry;
        let token = registry
            .retrying(|| registry.call(client.auth(image, auth, RegistryOperation::Pull)))?;
        // The client would panic on it.
        if token.is_some_and(|token| http::HeaderValue::from_str(&token).is_err()) {
            return Err(registry.explain(OciError::RegistryTokenDecodeError(String::new())));
        }
        Ok(registry)
    }

    /// Asks with HEAD, which registries do not count as a pull.
    pub fn digest(&self) -> Result<String, Cause> {
        self.retrying(|| self.call(self.client.fetch_manifest_digest(&self.image, &self.auth)))
    }

    fn call<T>(&self, request: impl Future<Output = Result<T, OciError>>) -> Result<T, Cause> {
        self.runtime
            .block_on(request)
            .map_err(|error| self.explain(error))
    }

    fn manifest_of(&self, image: &oci_client::Reference) -> Result<(Vec<u8>, String), Cause> {
        let pull = || {
            self.call(
                self.client
                    .pull_manifest_raw(image, &self.auth, &MANIFEST_TYPES),
            )
        };
        self.retrying(pull)
            .map(|(bytes, digest)| (bytes.into(), digest))
    }

    /// Leaves out URLs and the bodies of replies, which may hold a signature or echo a login.
    fn explain(&self, error: OciError) -> Cause {
        let host = self.image.registry().to_owned();
        let code = match &error {
            OciError::UnauthorizedError { .. } | OciError::AuthenticationFailure(_) => 401,
            OciError::ServerError { code, .. } => *code,
            OciError::RegistryError { envelope, .. } => {
                match envelope.errors.first().map(|error| &error.code) {
                    Some(OciErrorCode::Unauthorized | OciErrorCode::Denied) => 401,
                    Some(OciErrorCode::Toomanyrequests) => 429,
                    Some(
                        OciErrorCode::ManifestUnknown
                        | OciErrorCode::NameUnknown
                        | OciErrorCode::NotFound,
                    ) => 404,
                    _ => 0,
                }
            }
            _ => 0,
        };
        Cause::Refused(match (code, error) {
            (401 | 403, _) => match &self.login_file {
                Some(file) => format!(
                    "{host} refused the login from {}; log in again, and check that the repository exists and that \
                     the account may pull from it",
                    file.display()
                ),
                None => format!(
                    "{host} wants a login, or has no such repository; run `docker login {host}` or \
                     `podman login {host}`, or give --authfile"
                ),
            },
            (404, _) => {
                format!("{host} has no such image; check the repository and the tag or digest")
            }
            (408 | 429 | 500.., _) => {
                return Cause::Busy {
                    host,
                    problem: format!("HTTP status {code}"),
                };
            }
            (400, _) if self.transport == Transport::Plain => {
                format!(
                    "{host} answered with HTTP status 400; if it speaks TLS, leave out --use-http"
                )
            }
            (1.., _) => format!(
                "{host} answered with HTTP status {code}; check that it is an image registry"
            ),
            (_, OciError::DigestError(DigestError::VerificationError { expected, actual })) => {
                return Cause::Digest { expected, actual };
            }
            (_, OciError::RequestError(error)) => return unanswered(host, root_cause(&error)),
            (_, OciError::RegistryTokenDecodeError(_)) => {
                format!(
                    "the login service of {host} sent no usable token; check that it is an image registry"
                )
            }
            (_, OciError::RegistryError { envelope, .. }) => {
                let message = envelope.errors.first().map_or("", |error| &error.message);
                format!(
                    "{host} answered {}; push the image again, or tell its administrator",
                    Quoted(message)
                )
            }
            (_, other) => {
                format!(
                    "{host} did not answer as a registry does: {}",
                    names::shown(&other.to_string())
                )
            }
        })
    }
}

/// rustls' errors arrive inside layers of `io::Error`, which hide their type from a walk of the causes.
fn unanswered(host: String, problem: String) -> Cause {
    if problem.contains("certificate") {
        Cause::Refused(format!(
            "cannot trust {host}: {problem}; if a private CA signed it, give --registry-ca FILE"
        ))
    } else if problem.contains("corrupt message") {
        Cause::NoTls(host)
    } else {
        Cause::Unreachable { host, problem }
    }
}

impl Store for Registry {
    fn top(&self) -> Result<(Vec<u8>, String), Cause> {
        self.manifest_of(&self.image)
    }

    fn manifest(&self, descriptor: &Descriptor) -> Result<Vec<u8>, Cause> {
        Ok(self
            .manifest_of(&self.image.clone_with_digest(descriptor.digest.clone()))?
            .0)
    }

    fn blob(&self, descriptor: &Descriptor) -> Result<Box<dyn Read + '_>, Cause> {
        let stream = self.call(
            self.client
                .pull_blob_stream(&self.image, descriptor.digest.as_str()),
        )?;
        Ok(Box::new(Download {
            stream,
            chunk: Bytes::new(),
            runtime: &self.runtime,
        }))
    }

    fn retrying<T>(&self, mut attempt: impl FnMut() -> Result<T, Cause>) -> Result<T, Cause> {
        for pause in PAUSES {
            match attempt() {
                Err(cause) if cause.is_worth_retrying() => {
                    warn!("trying again in {pause:?}: {cause}")
                }
                outcome => return outcome,
            }
            std::thread::sleep(pause);
        }
        attempt()
    }
}

struct Download<'a> {
    stream: SizedStream,
    chunk: Bytes,
    runtime: &'a Runtime,
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            let Some(chunk) = self.runtime.block_on(self.stream.next()) else {
                return Ok(0);
            };
            self.chunk = chunk?;
        }
        let count = buffer.len().min(self.chunk.len());
        self.chunk.copy_to_slice(&mut buffer[..count]);
        Ok(count)
    }
}

/// The client itself heeds `HTTPS_PROXY`, `HTTP_PROXY`, `NO_PROXY`, `SSL_CERT_FILE` and `SSL_CERT_DIR`.
fn client(host: &str, transport: Transport, options: &Options) -> Result<Client, Cause> {
    let config = ClientConfig {
        protocol: if transport == Transport::Plain {
            ClientProtocol::Http
        } else {
            ClientProtocol::Https
        },
        accept_invalid_certificates: transport == Transport::Unverified,
        extra_root_certificates: private_cas(host, options)?,
        connect_timeout: Some(Duration::from_secs(10)),
        read_timeout: Some(Duration::from_secs(60)),
        user_agent: concat!("opshelf/", env!("CARGO_PKG_VERSION")),
        ..ClientConfig::default()
    };
    // Whatever its settings, the client cannot be made without them: it would panic.
    if rustls_native_certs::load_native_certs().certs.is_empty() {
        let message =
            "this system has no CA certificates; install them, or name a PEM file in SSL_CERT_FILE";
        return Err(Cause::Setup(message.to_owned()));
    }
    Client::try_from(config).map_err(|error| {
        Cause::Setup(format!(
            "cannot set up TLS: {}; check --registry-ca",
            root_cause(&error)
        ))
    })
}

/// Those that were named, and those that Docker and Podman would trust for this host.
fn private_cas(host: &str, options: &Options) -> Result<Vec<Certificate>, Cause> {
    let own = path_from("HOME").map(|home| home.join(".config/containers"));
    let folders = own
        .into_iter()
        .chain(["/etc/containers", "/etc/docker"].map(PathBuf::from));
    let usual =
        folders.flat_map(|folder| files_ending_in(&folder.join("certs.d").join(host), "crt"));
    let files = options
        .registry_cas
        .iter()
        .cloned()
        .chain(usual)
        .map(|path| read_certificates(&path));
    let certificates = files.collect::<Result<Vec<_>, _>>()?.concat();
    Ok(certificates
        .iter()
        .map(|der| Certificate {
            encoding: CertificateEncoding::Der,
            data: der.to_vec(),
        })
        .collect())
}

/// The certificates of a PEM file, of which there must be one at least.
pub fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, Cause> {
    crate::source::pem::certificates(path).map_err(|error| Cause::Settings {
        path: path.to_owned(),
        problem: error.to_string(),
    })
}
