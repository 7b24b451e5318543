//! The file of containers-policy.json(5). A word that is not known here is an error, since
//! ignoring it could weaken the policy.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::json::{Base64, strict};
use crate::model::image::Reference;
use crate::model::names::{Plain, Quoted};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("in its default, {0}")]
    Default(Mistake),
    #[error("in the {} scope {}, {mistake}", Plain(.transport), Quoted(.scope))]
    Scope {
        transport: String,
        scope: String,
        mistake: Mistake,
    },
}

/// What is wrong with a scope or its requirements.
#[derive(Debug, thiserror::Error)]
pub enum Mistake {
    #[error("the list of requirements is empty")]
    Empty,
    #[error("the name must be a plain absolute path, other than /")]
    Folder,
    #[error("signedBy needs exactly one of keyPath, keyPaths and keyData")]
    OpenPgpKeys,
    #[error(
        "sigstoreSigned needs exactly one of keyPath, keyPaths, keyData, keyDatas, fulcio and pki"
    )]
    SigstoreKeys,
    #[error("sigstoreSigned takes one rekorPublicKey field at most, and no empty one")]
    RekorKeys,
    #[error("{} is not a {expected}", Quoted(.text))]
    Name {
        text: String,
        expected: &'static str,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    pub default: Vec<Requirement>,
    /// Each transport has its requirements by scope.
    #[serde(default)]
    pub transports: BTreeMap<String, BTreeMap<String, Vec<Requirement>>>,
}

// The empty braces make serde refuse unknown fields, which it would ignore in a unit variant.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", deny_unknown_fields)]
pub enum Requirement {
    InsecureAcceptAnything {},
    Reject {},
    SignedBy(SignedBy),
    SigstoreSigned(Box<SigstoreSigned>),
    SignedBaseLayer(IgnoredAny),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SignedBy {
    pub key_type: KeyType,
    key_path: Option<PathBuf>,
    key_paths: Option<Vec<PathBuf>>,
    key_data: Option<Base64>,
    pub signed_identity: Option<Identity>,
}

#[derive(Deserialize, PartialEq)]
pub enum KeyType {
    #[serde(rename = "GPGKeys")]
    OpenPgp,
    #[serde(
        rename = "signedByGPGKeys",
        alias = "X509Certificates",
        alias = "signedByX509CAs"
    )]
    Reserved,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SigstoreSigned {
    key_path: Option<PathBuf>,
    key_paths: Option<Vec<PathBuf>>,
    key_data: Option<Base64>,
    key_datas: Option<Vec<Base64>>,
    pub fulcio: Option<IgnoredAny>,
    pub pki: Option<IgnoredAny>,
    rekor_public_key_path: Option<PathBuf>,
    rekor_public_key_paths: Option<Vec<PathBuf>>,
    rekor_public_key_data: Option<Base64>,
    rekor_public_key_datas: Option<Vec<Base64>>,
    pub signed_identity: Option<Identity>,
}

/// The name that a signature must give the image.
#[derive(Deserialize)]
#[serde(
    tag = "type",
    rename_all = "camelCase",
    rename_all_fields = "camelCase",
    deny_unknown_fields
)]
pub enum Identity {
    MatchExact {},
    MatchRepoDigestOrExact {},
    MatchRepository {},
    ExactReference {
        docker_reference: String,
    },
    ExactRepository {
        docker_repository: String,
    },
    #[serde(rename = "remapIdentity")]
    Remap {
        prefix: String,
        signed_prefix: String,
    },
}

/// A place where the policy has a key.
pub enum KeySource<'a> {
    File(&'a PathBuf),
    Inline(&'a [u8]),
}

impl Policy {
    pub fn parse(json: &[u8]) -> Result<Self, Error> {
        let policy: Self = strict(json)?;
        validate(&policy.default).map_err(Error::Default)?;
        // As in Podman, a transport that is not known here is no error: it may be a new one.
        for (transport, scopes) in &policy.transports {
            for (scope, requirements) in scopes {
                let validated = if transport == "oci" && !is_folder_scope(scope) {
                    Err(Mistake::Folder)
                } else {
                    validate(requirements)
                };
                validated.map_err(|mistake| Error::Scope {
                    transport: transport.clone(),
                    scope: scope.clone(),
                    mistake,
                })?;
            }
        }
        Ok(policy)
    }

    /// Returns every key that any requirement names.
    pub fn keys(&self) -> impl Iterator<Item = KeySource<'_>> {
        let scoped = self
            .transports
            .values()
            .flat_map(BTreeMap::values)
            .flatten();
        scoped
            .chain(&self.default)
            .flat_map(|requirement| match requirement {
                Requirement::SignedBy(rule) => rule.keys(),
                Requirement::SigstoreSigned(rule) => {
                    rule.keys().into_iter().chain(rule.rekor_keys()).collect()
                }
                _ => Vec::new(),
            })
    }
}

fn validate(requirements: &[Requirement]) -> Result<(), Mistake> {
    if requirements.is_empty() {
        return Err(Mistake::Empty);
    }
    requirements
        .iter()
        .try_for_each(|requirement| match requirement {
            Requirement::SignedBy(rule) => rule.validate(),
            Requirement::SigstoreSigned(rule) => rule.validate(),
            _ => Ok(()),
        })
}

impl SignedBy {
    pub fn keys(&self) -> Vec<KeySource<'_>> {
        sources(&self.key_path, &self.key_paths, &self.key_data, &None)
    }

    fn validate(&self) -> Result<(), Mistake> {
        let given = count(&[
            self.key_path.is_some(),
            self.key_paths.is_some(),
            self.key_data.is_some(),
        ]);
        if given != 1 || self.keys().is_empty() {
            return Err(Mistake::OpenPgpKeys);
        }
        self.signed_identity.iter().try_for_each(Identity::validate)
    }
}

impl SigstoreSigned {
    pub fn keys(&self) -> Vec<KeySource<'_>> {
        sources(
            &self.key_path,
            &self.key_paths,
            &self.key_data,
            &self.key_datas,
        )
    }

    pub fn rekor_keys(&self) -> Vec<KeySource<'_>> {
        sources(
            &self.rekor_public_key_path,
            &self.rekor_public_key_paths,
            &self.rekor_public_key_data,
            &self.rekor_public_key_datas,
        )
    }

    fn validate(&self) -> Result<(), Mistake> {
        let keys = count(&[
            self.key_path.is_some(),
            self.key_paths.is_some(),
            self.key_data.is_some(),
            self.key_datas.is_some(),
        ]);
        let authorities = count(&[self.fulcio.is_some(), self.pki.is_some()]);
        if keys + authorities != 1 || (keys == 1 && self.keys().is_empty()) {
            return Err(Mistake::SigstoreKeys);
        }
        let logs = count(&[
            self.rekor_public_key_path.is_some(),
            self.rekor_public_key_paths.is_some(),
            self.rekor_public_key_data.is_some(),
            self.rekor_public_key_datas.is_some(),
        ]);
        if logs > 1 || (logs == 1 && self.rekor_keys().is_empty()) {
            return Err(Mistake::RekorKeys);
        }
        self.signed_identity.iter().try_for_each(Identity::validate)
    }
}

impl Identity {
    fn validate(&self) -> Result<(), Mistake> {
        let require = |text: &str, is_valid: bool, expected: &'static str| {
            is_valid.then_some(()).ok_or_else(|| Mistake::Name {
                text: text.to_owned(),
                expected,
            })
        };
        match self {
            Self::ExactReference {
                docker_reference: text,
            } => {
                let is_whole =
                    Reference::parse(text).is_ok_and(|parts| parts.tag.or(parts.digest).is_some());
                require(text, is_whole, "reference with a tag or a digest")
            }
            Self::ExactRepository {
                docker_repository: text,
            } => require(text, Reference::parse(text).is_ok(), "repository"),
            Self::Remap {
                prefix,
                signed_prefix,
            } => [prefix, signed_prefix].into_iter().try_for_each(|text| {
                let is_prefix = Reference::parse(&format!("{text}/a")).is_ok();
                require(text, is_prefix, "host, namespace or repository")
            }),
            _ => Ok(()),
        }
    }
}

fn is_folder_scope(scope: &str) -> bool {
    match scope.strip_prefix('/') {
        Some(path) => path.split('/').all(|part| !matches!(part, "" | "." | "..")),
        None => scope.is_empty(),
    }
}

fn count(given: &[bool]) -> usize {
    given.iter().filter(|is_given| **is_given).count()
}

fn sources<'a>(
    path: &'a Option<PathBuf>,
    paths: &'a Option<Vec<PathBuf>>,
    data: &'a Option<Base64>,
    datas: &'a Option<Vec<Base64>>,
) -> Vec<KeySource<'a>> {
    let files = path.iter().chain(paths.iter().flatten());
    let inline = data.iter().chain(datas.iter().flatten());
    let inline = inline.map(|data| KeySource::Inline(&data.0));
    files.map(KeySource::File).chain(inline).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_could_weaken_a_policy_is_an_error() {
        let cases = [
            (r#"{"type": "reject", "unless": 1}"#, "unknown field"),
            (r#"{"type": "accept"}"#, "unknown variant"),
            ("", "is empty"),
            (
                r#"{"type": "signedBy", "keyType": "GPGKeys"}"#,
                "exactly one",
            ),
            (
                r#"{"type": "sigstoreSigned", "keyPath": "k", "fulcio": {}}"#,
                "exactly one",
            ),
            (
                r#"{"type": "sigstoreSigned", "keyPath": "k", "rekorPublicKeyPaths": []}"#,
                "no empty one",
            ),
            (
                r#"{"type": "sigstoreSigned", "keyPath": "k", "rekorKey": "r"}"#,
                "unknown field",
            ),
            (r#"{"type": "reject"}], "default": ["#, "duplicate"),
        ];
        for (requirement, words) in cases {
            let json = format!(r#"{{"default": [{requirement}]}}"#);
            let error = Policy::parse(json.as_bytes()).err().unwrap().to_string();
            assert!(error.contains(words), "{json}: {error}");
        }
    }

    #[test]
    fn a_mistake_in_a_scope_is_told_with_its_name() {
        let reject = r#"[{"type": "reject"}]"#;
        let no_tag = r#"[{"type": "sigstoreSigned", "keyPath": "k",
            "signedIdentity": {"type": "exactReference", "dockerReference": "r.test/a"}}]"#;
        let cases = [
            (
                format!(r#""docker": {{"r.test": {no_tag}}}"#),
                "in the docker scope `r.test`, `r.test/a` is no",
            ),
            (
                format!(r#""docker": {{"r.test": {reject}, "r.test": {reject}}}"#),
                "`r.test` is repeated",
            ),
            (
                format!(r#""oci": {{"/a/../b": {reject}}}"#),
                "in the oci scope `/a/../b`",
            ),
        ];
        for (transport, words) in cases {
            let json = format!(r#"{{"default": {reject}, "transports": {{{transport}}}}}"#);
            let error = Policy::parse(json.as_bytes()).err().unwrap().to_string();
            assert!(error.contains(words), "{json}: {error}");
        }
    }
}
