//! Compares the name in a signature with the name of the image that is wanted.

use super::flaw::Flaw;
use super::parse::policy::Identity;
use super::scope::with_canonical_host;
use crate::model::image::Reference;
use crate::oci::FullReference;

/// A reference whose repository is spelled in full, and which gets no default tag.
#[derive(PartialEq)]
struct Name {
    repository: String,
    tag: Option<String>,
    digest: Option<String>,
}

impl Name {
    fn parse(text: &str) -> Option<Self> {
        let parts = Reference::parse(text).ok()?;
        let full = FullReference::parse(text).ok()?;
        Some(Self {
            repository: format!("{}/{}", full.host(), full.repository()),
            tag: parts.tag.map(str::to_owned),
            digest: parts.digest.map(str::to_owned),
        })
    }

    fn remapped(mut self, prefix: &str, signed_prefix: &str) -> Self {
        if let Some(rest) = self.repository.strip_prefix(&with_canonical_host(prefix))
            && (rest.is_empty() || rest.starts_with('/'))
        {
            self.repository = with_canonical_host(signed_prefix) + rest;
        }
        self
    }
}

/// Checks that a signature for the name `signed` counts for `image`.
pub fn check(identity: &Identity, image: &FullReference, signed: &str) -> Result<(), Flaw> {
    let other_name = || Flaw::OtherName(signed.to_owned());
    let wanted = match identity {
        Identity::ExactReference { docker_reference } => Name::parse(docker_reference),
        Identity::ExactRepository { docker_repository } => Name::parse(docker_repository),
        Identity::Remap {
            prefix,
            signed_prefix,
        } => Name::parse(&image.to_string()).map(|name| name.remapped(prefix, signed_prefix)),
        Identity::MatchExact {}
        | Identity::MatchRepoDigestOrExact {}
        | Identity::MatchRepository {} => Name::parse(&image.to_string()),
    };
    let (wanted, found) = wanted.zip(Name::parse(signed)).ok_or_else(other_name)?;
    if wanted.repository != found.repository {
        return Err(other_name());
    }
    match identity {
        Identity::MatchRepository {} | Identity::ExactRepository { .. } => Ok(()),
        _ if found.tag.is_none() && found.digest.is_none() => Err(Flaw::NoTag(signed.to_owned())),
        // The digest already pins the content, so it may have been signed under any tag.
        Identity::MatchRepoDigestOrExact {} | Identity::Remap { .. } if wanted.digest.is_some() => {
            Ok(())
        }
        _ if wanted == found => Ok(()),
        _ => Err(other_name()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_identity_accepts_only_its_names() {
        let pinned = format!("r.test/a/b@sha256:{}", "0".repeat(64));
        let remap = r#""remapIdentity", "prefix": "r.test/a", "signedPrefix": "s.test""#;
        let cases = [
            (
                r#""matchExact""#,
                "r.test/a/b:1",
                "r.test/a/b:1",
                "r.test/a/b:2",
            ),
            (r#""matchExact""#, &pinned, &pinned, "r.test/a/b:1"),
            (r#""matchExact""#, "x", "docker.io/library/x:latest", "x"),
            (
                r#""matchRepoDigestOrExact""#,
                "r.test/a/b:1",
                "r.test/a/b:1",
                "r.test/a/b:2",
            ),
            (
                r#""matchRepoDigestOrExact""#,
                &pinned,
                "r.test/a/b:2",
                "r.test/a/b",
            ),
            (
                r#""matchRepository""#,
                "r.test/a/b:1",
                "r.test/a/b",
                "r.test/a/c:1",
            ),
            (
                r#""exactReference", "dockerReference": "s.test/c:2""#,
                "r.test/a:1",
                "s.test/c:2",
                "s.test/c:1",
            ),
            (
                r#""exactRepository", "dockerRepository": "s.test/c""#,
                "r.test/a:1",
                "s.test/c:3",
                "r.test/a:1",
            ),
            (remap, "r.test/a/b:1", "s.test/b:1", "r.test/a/b:1"),
            (remap, "r.test/ab:1", "r.test/ab:1", "s.testb:1"),
        ];
        for (fields, image, accepted, refused) in cases {
            let identity = serde_json::from_str(&format!(r#"{{"type": {fields}}}"#)).unwrap();
            let image = FullReference::parse(image).unwrap();
            assert!(
                check(&identity, &image, accepted).is_ok(),
                "{fields} {accepted}"
            );
            assert!(
                check(&identity, &image, refused).is_err(),
                "{fields} {refused}"
            );
        }
    }
}
