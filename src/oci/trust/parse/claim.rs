//! What a signer says about an image.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{Error as _, IgnoredAny};

use super::json::strict;
use crate::model::names::Quoted;

/// This is the type of the payload in containers-signature(5).
pub const OPENPGP_TYPE: &str = "atomic container signature";
/// This is the type of the payload that cosign 2 and skopeo sign with a sigstore key.
pub const SIGSTORE_TYPE: &str = "cosign container image signature";

const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
const SIGNATURE_PREDICATE: &str = "https://sigstore.dev/cosign/sign/v1";

/// The manifest that was signed, and the name under which it was.
#[derive(Debug)]
pub struct Claim {
    pub digest: String,
    /// A bundle from cosign 3 has none.
    pub reference: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Payload {
    critical: Critical,
    /// The key must be there, though cosign gives it the value `null`.
    #[serde(rename = "optional", deserialize_with = "Option::deserialize")]
    _optional: Option<BTreeMap<String, IgnoredAny>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Critical {
    #[serde(rename = "type")]
    kind: String,
    image: Image,
    identity: Identity,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Image {
    docker_manifest_digest: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Identity {
    docker_reference: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Statement {
    #[serde(rename = "_type")]
    kind: String,
    subject: Vec<Subject>,
    predicate_type: String,
}

#[derive(Deserialize)]
struct Subject {
    name: Option<String>,
    digest: BTreeMap<String, String>,
}

impl Claim {
    /// Reads the payload of containers-signature(5), which must be of the type `kind`.
    pub fn from_payload(json: &[u8], kind: &str) -> serde_json::Result<Self> {
        let Payload { critical, .. } = strict(json)?;
        // serde also takes a list for a struct, which the format does not allow.
        let value: serde_json::Value = serde_json::from_slice(json)?;
        if !["/critical/image", "/critical/identity"]
            .iter()
            .all(|path| {
                value
                    .pointer(path)
                    .is_some_and(serde_json::Value::is_object)
            })
        {
            return Err(serde_json::Error::custom(
                "it has a list where an object belongs",
            ));
        }
        require_type(&critical.kind, kind)?;
        Ok(Self {
            digest: critical.image.docker_manifest_digest,
            reference: Some(critical.identity.docker_reference),
        })
    }

    /// Reads the in-toto statement of `cosign sign`. Any other attestation is refused: a key also
    /// attests to scan reports of images that its owner would never release.
    pub fn from_statement(json: &[u8]) -> serde_json::Result<Self> {
        let statement: Statement = strict(json)?;
        require_type(&statement.predicate_type, SIGNATURE_PREDICATE)?;
        require_type(&statement.kind, STATEMENT_TYPE)?;
        let Ok([subject]) = <[Subject; 1]>::try_from(statement.subject) else {
            return Err(serde_json::Error::custom("it must have one subject"));
        };
        let Some((algorithm, hex)) = subject
            .digest
            .iter()
            .find(|(algorithm, _)| matches!(algorithm.as_str(), "sha256" | "sha512"))
        else {
            return Err(serde_json::Error::custom("its subject has no SHA-2 digest"));
        };
        Ok(Self {
            digest: format!("{algorithm}:{hex}"),
            reference: subject.name.filter(|name| !name.is_empty()),
        })
    }
}

fn require_type(found: &str, wanted: &str) -> serde_json::Result<()> {
    if found == wanted {
        return Ok(());
    }
    let message = format!("its type is {}, not `{wanted}`", Quoted(found));
    Err(serde_json::Error::custom(message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_payload_has_only_known_critical_fields_and_each_once() {
        let good = r#"{"critical": {"type": "t", "image": {"docker-manifest-digest": "d"},
            "identity": {"docker-reference": "r"}}, "optional": {"any": 1}}"#;
        let read = |json: &str| Claim::from_payload(json.as_bytes(), "t");
        assert_eq!(read(good).unwrap().digest, "d");
        for (old, new) in [
            (r#""t""#, r#""other""#),
            (r#""t""#, r#""t", "type": "t""#),
            (r#""d""#, r#""d", "unless": 1"#),
            (r#""any": 1"#, r#""any": 1, "any": 2"#),
            ("1}}", "1}} {}"),
            (r#"{"docker-reference": "r"}"#, r#"["r"]"#),
            (r#", "optional": {"any": 1}"#, ""),
        ] {
            assert!(read(&good.replace(old, new)).is_err(), "{new}");
        }
    }

    #[test]
    fn only_the_statement_of_cosign_sign_is_a_signature() {
        let good = format!(
            r#"{{"_type": "{STATEMENT_TYPE}", "predicateType": "{SIGNATURE_PREDICATE}",
                "subject": [{{"digest": {{"sha256": "00"}}}}]}}"#
        );
        let read = |json: &str| Claim::from_statement(json.as_bytes());
        assert_eq!(read(&good).unwrap().digest, "sha256:00");
        for (old, new) in [
            ("cosign/sign/v1", "cosign/attestation/vuln/v1"),
            ("Statement/v1", "Statement/v2"),
            ("}}]", r#"}}, {"digest": {"sha256": "11"}}]"#),
            ("sha256", "md5"),
        ] {
            assert!(read(&good.replace(old, new)).is_err(), "{new}");
        }
    }
}
