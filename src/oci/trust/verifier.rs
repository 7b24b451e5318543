//! Chooses the rules that apply to an image, and holds it to all of them.

use std::path::{Path, PathBuf};

use super::error::Error;
use super::key_files::KeyFiles;
use super::parse::policy::KeySource;
use super::policy_file::{PolicyFile, Requirements};
use super::rule::Rule;
use super::search::require_signature;
use crate::oci::error::Error as ImageError;
use crate::oci::{FullReference, Options, Registry, sha256_digest};

/// The policy and the keys, as they were when they were read.
pub struct Trust {
    policy: Option<PolicyFile>,
    verify_keys: Vec<PathBuf>,
    key_files: KeyFiles,
}

impl Trust {
    /// Reads the policy and the keys. With neither, every image is accepted.
    pub fn read(options: &Options) -> Result<Self, Error> {
        let policy = PolicyFile::find(options.signature_policy.as_deref())?;
        let policy_keys = policy.iter().flat_map(|file| file.policy.keys());
        let flag_keys = options.verify_keys.iter().map(KeySource::File);
        let key_files = KeyFiles::read(policy_keys.chain(flag_keys));
        Ok(Self {
            policy,
            verify_keys: options.verify_keys.clone(),
            key_files,
        })
    }

    /// Refuses an image that no signature could make acceptable. It makes no request.
    pub fn check_name(&self, reference: &FullReference) -> Result<(), Error> {
        self.image_rules(reference).map(drop)
    }

    /// Checks that each rule is met by a signature of one of `digests`, and returns whether any
    /// rule asked for one. `reference` is the image as the user named it, whichever mirror
    /// `registry` is.
    ///
    /// `digests` lead from the root manifest down to the platform's. cosign signs the first, and
    /// Podman the last. Any will do, since an index names its manifests by their digests.
    pub fn verify(
        &self,
        reference: &FullReference,
        registry: &Registry,
        digests: &[String],
    ) -> Result<bool, ImageError> {
        let rules = self.image_rules(reference)?;
        for rule in &rules {
            require_signature(rule, reference, registry, digests)?;
        }
        Ok(!rules.is_empty())
    }

    /// Refuses an OCI layout, unless it is accepted with no signature.
    pub fn check_layout(&self, folder: &Path) -> Result<(), Error> {
        // A folder that does not exist is reported when it is opened.
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let requirements = self.policy.as_ref().map(|file| file.for_layout(&folder));
        match self.rules(requirements)?.into_iter().next() {
            Some(rule) => Err(Error::Layout { rule: rule.name }),
            None => Ok(()),
        }
    }

    /// Returns a hash that changes whenever the policy or a key does.
    pub fn fingerprint(&self) -> String {
        let policy = self.policy.as_ref().map_or("", |file| &file.text);
        let flags = format!("{:?}", self.verify_keys);
        let parts = [policy.as_bytes(), flags.as_bytes()]
            .into_iter()
            .chain(self.key_files.contents());
        sha256_digest(parts.map(sha256_digest).collect::<String>().as_bytes())
    }

    fn image_rules(&self, reference: &FullReference) -> Result<Vec<Rule<'_>>, Error> {
        self.rules(self.policy.as_ref().map(|file| file.for_image(reference)))
    }

    /// Returns the policy's demands for a signature, and then that of `--verify-key`.
    fn rules<'a>(&'a self, requirements: Option<Requirements<'a>>) -> Result<Vec<Rule<'a>>, Error> {
        let mut rules = Vec::new();
        if let Some(Requirements { place, list }) = requirements {
            for requirement in list {
                rules.extend(Rule::of_policy(requirement, &place, &self.key_files)?);
            }
        }
        if !self.verify_keys.is_empty() {
            let keys: Vec<_> = self.verify_keys.iter().map(KeySource::File).collect();
            rules.push(Rule::of_flag(&keys, &self.key_files)?);
        }
        Ok(rules)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fingerprint_follows_the_policy_and_every_key() {
        let folder = tempfile::tempdir().unwrap();
        let [policy, policy_key, flag_key] =
            ["policy", "a", "b"].map(|name| folder.path().join(name));
        let text =
            format!(r#"{{"default": [{{"type": "sigstoreSigned", "keyPath": {policy_key:?}}}]}}"#);
        std::fs::write(&policy, &text).unwrap();
        let options = Options {
            signature_policy: Some(policy.clone()),
            verify_keys: vec![flag_key.clone()],
            ..Options::default()
        };
        let fingerprint = || Trust::read(&options).unwrap().fingerprint();
        for path in [policy, policy_key, flag_key] {
            let before = fingerprint();
            assert_eq!(fingerprint(), before);
            std::fs::write(path, text.replace("keyPath\":", "keyPath\" :")).unwrap();
            assert_ne!(fingerprint(), before);
        }
    }
}
