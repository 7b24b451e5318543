//! The release that a catalog image's tag names, and the same image for another release.

use crate::model::image::Reference;
use crate::plan::cluster::OpenShiftRelease;

/// Returns the release that an image's tag names, as `v4.16`, `4.16` and `v4.16-arm64` do.
pub fn release_of_image(image: &str) -> Option<OpenShiftRelease> {
    Some(Tag::of(image)?.release)
}

/// Returns the image whose tag names `to`, if this one's names `from`. Any digest is dropped.
pub fn image_for_release(
    image: &str,
    from: OpenShiftRelease,
    to: OpenShiftRelease,
) -> Option<String> {
    let tag = Tag::of(image).filter(|tag| tag.release == from)?;
    Some(format!("{}{to}{}", tag.before, tag.after))
}

/// An image's reference, cut around the release in its tag.
struct Tag<'a> {
    before: &'a str,
    release: OpenShiftRelease,
    after: &'a str,
}

impl<'a> Tag<'a> {
    fn of(image: &'a str) -> Option<Self> {
        let tag = Reference::parse(image).ok()?.tag?;
        let tagged = image.split('@').next()?;
        let rest = tag.strip_prefix('v').unwrap_or(tag);
        let (version, after) = rest.split_at(rest.find(['-', '_']).unwrap_or(rest.len()));
        let is_minor_release = version.split('.').count() == 2;
        let release = OpenShiftRelease::parse(version).ok()?;
        // Only a release of OpenShift has a known release of Kubernetes.
        (is_minor_release && release.kube_version().is_some()).then_some(Self {
            before: tagged.strip_suffix(rest)?,
            release,
            after,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next(image: &str) -> Option<String> {
        let release = OpenShiftRelease::parse("4.16").unwrap();
        image_for_release(image, release, release.next())
    }

    #[test]
    fn only_the_release_in_the_tag_changes() {
        let digest = format!("@sha256:{}", "0".repeat(64));
        for (image, expected) in [
            ("r.io:5000/4.16/index:v4.16", "r.io:5000/4.16/index:v4.17"),
            ("r.io/index:4.16-arm64", "r.io/index:4.17-arm64"),
            (&format!("r.io/index:v4.16{digest}"), "r.io/index:v4.17"),
        ] {
            assert_eq!(next(image).as_deref(), Some(expected));
        }
        for tag in ["", ":latest", ":v4.15", ":v4.160", ":v4.16.2", &digest] {
            assert_eq!(next(&format!("r.io/index{tag}")), None, "{tag}");
        }
    }
}
