//! Writes the ImageDigestMirrorSet and the ImageTagMirrorSet that send OpenShift to a mirror.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::manifest_file::{Error, ManifestFile};
use super::target::source_that_would_read;
use crate::curate::mirror::{MirrorRules, RepositoryMirrors};
use crate::format::canonical::quoted;
use crate::source::SourceSpec;

/// What differs between the two kinds of mirror set.
struct SetKind {
    kind: &'static str,
    /// The key in `spec` that holds the rules.
    key: &'static str,
    file: &'static str,
}

const BY_DIGEST: SetKind = SetKind {
    kind: "ImageDigestMirrorSet",
    key: "imageDigestMirrors",
    file: "image-digest-mirror-set.yaml",
};
const BY_TAG: SetKind = SetKind {
    kind: "ImageTagMirrorSet",
    key: "imageTagMirrors",
    file: "image-tag-mirror-set.yaml",
};

/// Returns the source that would read a set in this folder as a part of its catalog.
pub fn source_around<'a>(folder: &Path, sources: &'a [SourceSpec]) -> Option<&'a Path> {
    source_that_would_read(&folder.join(BY_DIGEST.file), sources)
}

/// Writes each set that has rules, removes an earlier one that has none now, and returns the files
/// that were written. Nothing is changed if either name is taken by a file of the user's.
pub fn write(rules: &MirrorRules, folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut sets = Vec::new();
    for (kind, mirrors) in [(BY_DIGEST, &rules.by_digest), (BY_TAG, &rules.by_tag)] {
        let file = ManifestFile::check(folder.join(kind.file))?;
        sets.push((kind, mirrors, file));
    }
    let mut written = Vec::new();
    for (kind, mirrors, file) in sets {
        if mirrors.is_empty() {
            file.remove()?;
        } else {
            file.write(&to_yaml(&kind, mirrors))?;
            written.push(folder.join(kind.file));
        }
    }
    Ok(written)
}

/// A set is named after its rules. So applying one never takes away the rules of another catalog,
/// or of an earlier cut whose images still run.
fn to_yaml(SetKind { kind, key, .. }: &SetKind, mirrors: &RepositoryMirrors) -> String {
    let mut rules = String::new();
    for (source, mirror) in mirrors {
        let [source, mirror] = [source.as_str(), mirror].map(quoted);
        rules += &format!("  - source: {source}\n    mirrors:\n    - {mirror}\n");
    }
    let hash = xxh3_64(rules.as_bytes());
    format!(
        "\
apiVersion: config.openshift.io/v1
kind: {kind}
metadata:
  name: opshelf-{hash:016x}
spec:
  {key}:
{rules}"
    )
}
