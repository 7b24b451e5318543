//! The rules that one bundle must keep on its own.

use super::{Code, Findings, at};
use crate::model::image::Reference;
use crate::model::names::{self, Quoted};
use crate::model::{Bundle, Meaning, property_type, version};

/// The largest gRPC message that OLM's clients accept.
pub const OLM_MESSAGE_LIMIT: usize = 4 << 20;

pub fn bundle(bundle: &Bundle, findings: &mut Findings) {
    identity(bundle, findings);
    content(bundle, findings);
    images(bundle, findings);
    for (index, property) in bundle.properties.iter().enumerate() {
        if matches!(property.meaning, Meaning::Opaque)
            && !property_type::ALL.contains(&property.kind.as_str())
            && let Some(meant) = names::nearest_within(2, &property.kind, property_type::ALL)
        {
            let message = format!(
                "OLM ignores the property {} of {}",
                Quoted(&property.kind),
                Quoted(&bundle.name)
            );
            let hint = format!("did you mean `{meant}`?");
            findings.add(
                Code::MisspeltType,
                bundle.origin,
                at!["properties", index, "type"],
                message,
                hint,
            );
        }
    }
}

/// Warns of an answer about this bundle that OLM asks for and then cannot receive.
pub fn large_message(bundle: &Bundle, bytes: usize, findings: &mut Findings) {
    let (name, mebibytes) = (Quoted(&bundle.name), bytes as f64 / f64::from(1 << 20));
    let message = format!(
        "bundle {name} makes a message of {mebibytes:.1} MiB, over the 4 MiB that OLM accepts"
    );
    let hint = if bundle.image.is_none() {
        "OLM's listing of the whole catalog will fail: give the bundle an image, so that its manifests stay out"
    } else {
        "the console will omit its channel: use `olm.csv.metadata` in place of manifests, or a smaller icon"
    };
    findings.add(
        Code::MessageTooLarge,
        bundle.origin,
        at!["name"],
        message,
        hint,
    );
}

fn identity(bundle: &Bundle, findings: &mut Findings) {
    let name = Quoted(&bundle.name);
    let mut report = |code, spot, message: String, hint: &str| {
        findings.add(code, bundle.origin, spot, message, hint)
    };
    let mut declarations = bundle
        .properties
        .iter()
        .enumerate()
        .filter(|(_, p)| p.kind == property_type::PACKAGE);
    let Some((index, first)) = declarations.next() else {
        let message = format!("bundle {name} has no `olm.package` property");
        let hint = "add one, with the bundle's `packageName` and `version`";
        return report(Code::PackageProperty, at!["properties"], message, hint);
    };
    for (index, _) in declarations {
        let message = format!("bundle {name} has more than one `olm.package` property");
        report(
            Code::PackageProperty,
            at!["properties", index, "type"],
            message,
            "keep only one",
        );
    }
    let Meaning::Package { name: declared, .. } = &first.meaning else {
        return;
    };
    let field = |key: &str| at!["properties", index, "value", key];
    if *declared != bundle.package && !bundle.package.is_empty() {
        let (package, declared) = (Quoted(&bundle.package), Quoted(declared));
        let message = format!(
            "bundle {name} is in package {package}, but its `olm.package` property says {declared}"
        );
        report(
            Code::PackageProperty,
            field("packageName"),
            message,
            "make `packageName` and `package` the same",
        );
    }
    if let Err(error) = bundle.version.strict() {
        let message = format!(
            "the version {} of bundle {name} is not valid: {error}",
            Quoted(bundle.version.as_str())
        );
        report(
            Code::InvalidVersion,
            field("version"),
            message,
            "write three numbers, as in `1.2.0`, with no `v`",
        );
    }
    if let Some(release) = &bundle.release
        && let Some((cause, hint)) = release_fault(bundle, release)
    {
        let message = format!("the release {} of bundle {name} {cause}", Quoted(release));
        report(Code::InvalidRelease, field("release"), message, &hint);
    }
}

fn release_fault(bundle: &Bundle, release: &str) -> Option<(String, String)> {
    let proper_name = format!("{}-v{}", bundle.package, bundle.full_version());
    let syntax =
        "a release is at most 20 letters, digits, hyphens and dots, as in `2` or `1.hotfix`"
            .to_owned();
    if release.len() > 20 {
        Some(("is too long".to_owned(), syntax))
    } else if let Err(error) = version::check_release(release) {
        Some((format!("is not valid: {error}"), syntax))
    } else if bundle.version.as_str().contains('+') {
        Some((
            "cannot go with build metadata".to_owned(),
            "drop the `+` part of the version".to_owned(),
        ))
    } else if bundle.name != proper_name {
        Some((
            "fixes the bundle's name".to_owned(),
            format!("name the bundle {}", Quoted(&proper_name)),
        ))
    } else {
        None
    }
}

fn content(bundle: &Bundle, findings: &mut Findings) {
    let name = Quoted(&bundle.name);
    let with = |kind| {
        bundle
            .properties
            .iter()
            .enumerate()
            .filter(move |(_, p)| !p.is_listed() && p.kind == kind)
    };
    if bundle.image.is_none() && with(property_type::OBJECT).next().is_none() {
        let message = format!(
            "bundle {name} has neither an image nor manifests, so there is nothing to install"
        );
        let hint = "set `image`, or add `olm.bundle.object` properties; `olm.csv.metadata` is only for display";
        findings.add(
            Code::NothingToInstall,
            bundle.origin,
            at!["name"],
            message,
            hint,
        );
    }
    for (index, _) in with(property_type::CSV_METADATA).skip(1) {
        let message = format!("bundle {name} has more than one `olm.csv.metadata` property");
        let spot = at!["properties", index, "type"];
        findings.add(
            Code::DuplicateCsvMetadata,
            bundle.origin,
            spot,
            message,
            "keep only one",
        );
    }
}

fn images(bundle: &Bundle, findings: &mut Findings) {
    let name = Quoted(&bundle.name);
    let related = bundle
        .related_images
        .iter()
        .enumerate()
        .map(|(index, related)| (Some(index), &related.image));
    for (index, image) in bundle
        .image
        .iter()
        .map(|image| (None, image))
        .chain(related)
    {
        match (index, Reference::parse(image)) {
            (_, Ok(_)) => {}

            (Some(index), Err(_)) if image.is_empty() => {
                let label = Quoted(&bundle.related_images[index].name);
                let message = format!("the related image {label} of bundle {name} is blank");
                let hint = "mirroring fails on it: give it an `image`, or remove it";
                findings.add(
                    Code::BlankRelatedImage,
                    bundle.origin,
                    at!["relatedImages", index, "image"],
                    message,
                    hint,
                );
            }
            (_, Err(error)) => {
                let spot = index.map_or_else(
                    || at!["image"],
                    |index| at!["relatedImages", index, "image"],
                );
                let message = format!(
                    "the image {} of bundle {name} is not valid: {error}",
                    Quoted(image)
                );
                let hint = "write it as `host/path:tag` or `host/path@sha256:…`";
                findings.add(Code::InvalidImage, bundle.origin, spot, message, hint);
            }
        }
    }
}
