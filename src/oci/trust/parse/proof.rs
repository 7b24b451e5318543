//! Rekor's signed entry timestamp: its promise that it has logged a signature.

use serde::de::Error as _;
use serde::{Deserialize, Serialize};

use super::json::{Base64, strict};
use crate::format::text::decode_base64;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct Proof {
    /// This is the log's signature of [`Self::signed_message`].
    pub signed_entry_timestamp: Base64,
    payload: Entry,
}

/// The fields are in the order of canonical JSON, which is what Rekor signs.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Entry {
    body: String,
    integrated_time: i64,
    #[serde(rename = "logID")]
    log_id: String,
    log_index: i64,
}

/// What the log has recorded.
pub struct Record {
    pub payload_digest: String,
    pub signature: Vec<u8>,
    pub public_key_pem: Vec<u8>,
}

impl Proof {
    pub fn parse(json: &[u8]) -> serde_json::Result<Self> {
        strict(json)
    }

    pub fn signed_message(&self) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(&self.payload)
    }

    pub fn record(&self) -> serde_json::Result<Record> {
        let body = decode_base64(&self.payload.body).map_err(serde_json::Error::custom)?;
        let body: serde_json::Value = strict(&body)?;
        let hash = &body["spec"]["data"]["hash"];
        let signature = &body["spec"]["signature"];
        if body["kind"] != "hashedrekord"
            || body["apiVersion"] != "0.0.1"
            || hash["algorithm"] != "sha256"
        {
            return Err(serde_json::Error::custom(
                "its Rekor entry is not a hashedrekord 0.0.1 of a SHA-256 hash",
            ));
        }
        Ok(Record {
            payload_digest: format!("sha256:{}", String::deserialize(&hash["value"])?),
            signature: Base64::deserialize(&signature["content"])?.0,
            public_key_pem: Base64::deserialize(&signature["publicKey"]["content"])?.0,
        })
    }
}
