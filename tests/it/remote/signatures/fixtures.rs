//! Signatures made in the test, and a scripted registry that holds them.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parking_lot::Mutex;
use rcgen::{KeyPair, SigningKey};
use serde_json::{Value, json};

use crate::remote::fixtures::User;
use crate::remote::images::{Image, digest};
use crate::remote::mock::{Mock, Reply};
use crate::support::Outcome;

pub const POLICY: &str = ".config/containers/policy.json";
pub const REGISTRIES_D: &str = ".config/containers/registries.d/test.yaml";
pub const SIGSTORE_TYPE: &str = "cosign container image signature";
pub const SIGN_PREDICATE: &str = "https://sigstore.dev/cosign/sign/v1";

const SIGNATURE_ANNOTATION: &str = "dev.cosignproject.cosign/signature";
const BUNDLE_TYPE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";

pub fn digest_of(image: &Image) -> String {
    digest(&image.top().1)
}

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

/// Returns the JSON of containers-signature(5).
pub fn claim(kind: &str, image: &Image, name: &str) -> String {
    let critical = json!({
        "type": kind,
        "image": {"docker-manifest-digest": digest_of(image)},
        "identity": {"docker-reference": name},
    });
    json!({"critical": critical, "optional": {}}).to_string()
}

/// Makes a user whose policy has these requirements for every image.
pub fn user_requiring(requirements: Value) -> User {
    let user = User::new();
    user.home
        .write(POLICY, json!({"default": requirements}).to_string());
    user
}

/// Gives a host this section in the user's `registries.d`.
pub fn set_storage(user: &User, host: &str, section: &str) {
    user.home
        .write(REGISTRIES_D, format!("docker:\n  {host}:\n    {section}\n"));
}

pub fn pull(user: &User, arguments: &[&str]) -> Outcome {
    user.run(&[&["render", "--use-http"], arguments].concat())
}

/// A signing key. A new one is P-256, as those of cosign and Rekor are.
pub struct Key(KeyPair);

/// A payload and its annotations, as cosign 2 writes them.
#[derive(Clone)]
pub struct Attachment {
    pub payload: String,
    pub annotations: Value,
}

impl Key {
    pub fn new() -> Self {
        Self(KeyPair::generate().unwrap())
    }

    pub fn of_kind(algorithm: &'static rcgen::SignatureAlgorithm) -> Self {
        Self(KeyPair::generate_for(algorithm).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.public_key_pem()
    }

    /// Returns the requirement that this key has signed an image.
    pub fn requirement(&self) -> Value {
        json!({"type": "sigstoreSigned", "keyData": base64(self.pem())})
    }

    fn sign(&self, message: &str) -> String {
        base64(self.0.sign(message.as_bytes()).unwrap())
    }

    pub fn attachment(&self, image: &Image, name: &str) -> Attachment {
        let payload = claim(SIGSTORE_TYPE, image, name);
        let annotations = json!({SIGNATURE_ANNOTATION: self.sign(&payload)});
        Attachment {
            payload,
            annotations,
        }
    }

    /// Returns a Sigstore bundle that attests to an image.
    pub fn bundle(&self, image: &Image, predicate_type: &str) -> String {
        let statement = json!({
            "_type": "https://in-toto.io/Statement/v1",
            "subject": [{"digest": {"sha256": hex(&digest_of(image))}}],
            "predicateType": predicate_type,
        })
        .to_string();
        let kind = "application/vnd.in-toto+json";
        let message = format!(
            "DSSEv1 {} {kind} {} {statement}",
            kind.len(),
            statement.len()
        );
        let envelope = json!({
            "payload": base64(&statement),
            "payloadType": kind,
            "signatures": [{"sig": self.sign(&message)}],
        });
        json!({"mediaType": BUNDLE_TYPE, "dsseEnvelope": envelope}).to_string()
    }

    /// Returns the proof that this key, as a Rekor log, has recorded an attachment.
    pub fn proof(&self, attachment: &Attachment, signer: &Self) -> String {
        let hash = digest(attachment.payload.as_bytes());
        let spec = json!({
            "data": {"hash": {"algorithm": "sha256", "value": hex(&hash)}},
            "signature": {
                "content": attachment.annotations[SIGNATURE_ANNOTATION],
                "publicKey": {"content": base64(signer.pem())},
            },
        });
        let body = base64(
            json!({"apiVersion": "0.0.1", "kind": "hashedrekord", "spec": spec}).to_string(),
        );
        let entry = format!(r#"{{"body":"{body}","integratedTime":1,"logID":"00","logIndex":2}}"#);
        format!(
            r#"{{"SignedEntryTimestamp": "{}", "Payload": {entry}}}"#,
            self.sign(&entry)
        )
    }
}

fn hex(digest: &str) -> &str {
    digest.trim_start_matches("sha256:")
}

/// Each path has a status and a body.
type Answers = BTreeMap<String, (u16, Vec<u8>)>;

/// A registry whose one repository is `team/catalog`. It serves any other path that it is given,
/// and so it is a lookaside store too.
pub struct Registry {
    pub mock: Mock,
    answers: Arc<Mutex<Answers>>,
}

impl Registry {
    /// Starts a registry that has an image under the tag `v1`.
    pub fn holding(image: &Image) -> Self {
        let answers = Arc::new(Mutex::new(BTreeMap::from([(
            "/v2/".to_owned(),
            (200, Vec::new()),
        )])));
        let shared = Arc::clone(&answers);
        let mock = Mock::start(move |request| {
            let path = request.path.split('?').next().unwrap();
            match shared.lock().get(path) {
                Some((status, body)) => {
                    Reply::new(*status, &body[..]).with("docker-content-digest", &digest(body))
                }
                None => Reply::new(404, ""),
            }
        });
        let registry = Self { mock, answers };
        registry.push(image);
        registry
    }

    pub fn host(&self) -> String {
        self.mock.address.to_string()
    }

    pub fn repository(&self) -> String {
        format!("{}/team/catalog", self.host())
    }

    pub fn image(&self) -> String {
        format!("{}:v1", self.repository())
    }

    pub fn answer(&self, path: &str, status: u16, body: impl Into<Vec<u8>>) {
        self.answers
            .lock()
            .insert(path.to_owned(), (status, body.into()));
    }

    fn put(&self, path: &str, body: impl Into<Vec<u8>>) {
        self.answer(&format!("/v2/team/catalog/{path}"), 200, body);
    }

    /// Stores a blob or a manifest, and returns its descriptor.
    fn add(&self, media_type: &str, content: &[u8]) -> Value {
        let digest = digest(content);
        self.put(&format!("blobs/{digest}"), content);
        self.put(&format!("manifests/{digest}"), content);
        json!({"mediaType": media_type, "digest": digest, "size": content.len()})
    }

    /// Moves the tag `v1` to an image.
    pub fn push(&self, image: &Image) {
        for (_, content) in &image.blobs {
            self.add("", content);
        }
        self.put("manifests/v1", &image.top().1[..]);
    }

    /// Replaces the attachments of an image.
    pub fn attach(&self, image: &Image, attachments: &[Attachment]) {
        let layers = attachments.iter().map(|attachment| {
            let media_type = "application/vnd.dev.cosign.simplesigning.v1+json";
            let mut layer = self.add(media_type, attachment.payload.as_bytes());
            layer["annotations"] = attachment.annotations.clone();
            layer
        });
        let manifest = json!({"layers": layers.collect::<Vec<_>>()});
        let tag = format!("sha256-{}.sig", hex(&digest_of(image)));
        self.put(&format!("manifests/{tag}"), manifest.to_string());
    }

    /// Makes a bundle the one referrer of an image.
    pub fn refer(&self, image: &Image, bundle: &str) {
        let manifest = json!({"layers": [self.add(BUNDLE_TYPE, bundle.as_bytes())]}).to_string();
        let mut referrer = self.add(
            "application/vnd.oci.image.manifest.v1+json",
            manifest.as_bytes(),
        );
        referrer["artifactType"] = BUNDLE_TYPE.into();
        let index = json!({"manifests": [referrer]});
        self.put(
            &format!("referrers/{}", digest_of(image)),
            index.to_string(),
        );
    }
}
