//! Signatures as they are stored. Nothing here has been verified.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::Error as _;

use super::json::{Base64, strict};
use crate::format::text::decode_base64;

const SIGNATURE_ANNOTATION: &str = "dev.cosignproject.cosign/signature";
const STATEMENT_MEDIA_TYPE: &str = "application/vnd.in-toto+json";

pub enum Signature {
    /// This is a signed message, as containers-signature(5) describes it.
    OpenPgp(Vec<u8>),
    Attachment(Attachment),
    /// This is the JSON of a Sigstore bundle, as cosign 3 writes it.
    Bundle(Vec<u8>),
}

/// A payload with its signature in an annotation, as cosign 2 and skopeo write it.
pub struct Attachment {
    pub payload: Vec<u8>,
    pub annotations: BTreeMap<String, String>,
}

/// The signed part of a Sigstore bundle.
pub struct Envelope {
    pub statement: Vec<u8>,
    pub signature: Vec<u8>,
}

#[derive(Deserialize)]
struct StoredAttachment {
    payload: Base64,
    annotations: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredBundle {
    dsse_envelope: StoredEnvelope,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredEnvelope {
    payload: Base64,
    payload_type: String,
    /// The bundle format allows exactly one.
    signatures: [StoredSignature; 1],
}

#[derive(Deserialize)]
struct StoredSignature {
    sig: Base64,
}

impl Signature {
    /// Reads a file of a lookaside store, which is an OpenPGP message unless its first line names
    /// another format.
    pub fn from_lookaside(file: &[u8]) -> serde_json::Result<Self> {
        if let Some(json) = file.strip_prefix(b"\0sigstore-json\n") {
            let StoredAttachment {
                payload: Base64(payload),
                annotations,
            } = strict(json)?;
            return Ok(Self::Attachment(Attachment {
                payload,
                annotations,
            }));
        }
        let message = file.strip_prefix(b"\0simple-signing\n").unwrap_or(file);
        Ok(Self::OpenPgp(message.to_vec()))
    }
}

impl Attachment {
    pub fn signature(&self) -> serde_json::Result<Vec<u8>> {
        let Some(encoded) = self.annotations.get(SIGNATURE_ANNOTATION) else {
            return Err(serde_json::Error::custom("it has only a payload"));
        };
        decode_base64(encoded).map_err(serde_json::Error::custom)
    }
}

impl Envelope {
    pub fn from_bundle(json: &[u8]) -> serde_json::Result<Self> {
        let StoredBundle {
            dsse_envelope: envelope,
        } = strict(json)?;
        if envelope.payload_type != STATEMENT_MEDIA_TYPE {
            return Err(serde_json::Error::custom("it holds no in-toto statement"));
        }
        let [signature] = envelope.signatures;
        Ok(Self {
            statement: envelope.payload.0,
            signature: signature.sig.0,
        })
    }

    /// Returns the bytes that the signature covers, which DSSE calls the pre-authentication
    /// encoding.
    pub fn signed_message(&self) -> Vec<u8> {
        let header = format!(
            "DSSEv1 {} {STATEMENT_MEDIA_TYPE} {} ",
            STATEMENT_MEDIA_TYPE.len(),
            self.statement.len()
        );
        [header.as_bytes(), &self.statement].concat()
    }
}
