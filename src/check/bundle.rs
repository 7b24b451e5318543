//! The rules that one bundle must keep on its own.

use super::code::Code;
use super::finding::{Spot, at};
use super::findings::Findings;
use super::wording::MAX_TYPO_EDITS;
use crate::model::image::Reference;
use crate::model::names::{self, Quoted};
use crate::model::{Bundle, Meaning, property_type, version};

const MEBIBYTE: usize = 1 << 20;
/// OLM's clients accept no larger gRPC message.
pub const MAX_OLM_MESSAGE_BYTES: usize = 4 * MEBIBYTE;
const MAX_RELEASE_BYTES: usize = 20;

/// Checks what can be told from a bundle's document alone. The bundle must have all its properties.
pub fn bundle(bundle: &Bundle, findings: &mut Findings) {
    let mut checker = Checker { bundle, findings };
    checker.check_package_property();
    checker.check_content();
    checker.check_images();
    checker.check_property_types();
}

/// Warns that OLM asks for an answer about this bundle, of so many bytes, and cannot receive it.
pub fn large_message(bundle: &Bundle, bytes: usize, findings: &mut Findings) {
    let name = Quoted(&bundle.name);
    let mebibytes = bytes as f64 / MEBIBYTE as f64;
    let message = format!(
        "bundle {name} needs a gRPC message of {mebibytes:.1} MiB, over the 4 MiB that OLM accepts"
    );
    let hint = if bundle.image.is_none() {
        "OLM will fail to list the whole catalog: give the bundle an image, so that its manifests \
         are not sent"
    } else {
        "the console will omit its channel: \
         use `olm.csv.metadata` in place of manifests, or a smaller icon"
    };
    findings.add(
        Code::MessageTooLarge,
        bundle.origin,
        at!["name"],
        message,
        hint,
    );
}

/// Warns that the answer about a legacy source's channel head, of so many bytes, is cut down.
pub fn omitted_objects(bundle: &Bundle, bytes: usize, findings: &mut Findings) {
    let name = Quoted(&bundle.name);
    let mebibytes = bytes as f64 / MEBIBYTE as f64;
    let message = format!(
        "bundle {name} needs a gRPC message of {mebibytes:.1} MiB, over the 4 MiB that OLM \
         accepts, so GetBundleForChannel sends it without `object`"
    );
    let hint = "OLM needs only the CSV, and gets it; a file-based catalog has no such exception, so \
                render this one with --csv-metadata";
    findings.add(
        Code::MessageTooLarge,
        bundle.origin,
        at!["name"],
        message,
        hint,
    );
}

struct Checker<'a> {
    bundle: &'a Bundle,
    findings: &'a mut Findings,
}

impl Checker<'_> {
    /// Checks the `olm.package` property, which gives the bundle its package, version and release.
    fn check_package_property(&mut self) {
        let bundle = self.bundle;
        let name = Quoted(&bundle.name);
        let mut indexes = (0..bundle.properties.len())
            .filter(|&index| bundle.properties[index].kind == property_type::PACKAGE);
        let Some(first) = indexes.next() else {
            let message = format!("bundle {name} has no `olm.package` property");
            let hint = "add one, with the bundle's `packageName` and `version`";
            self.report(Code::PackageProperty, at!["properties"], message, hint);
            return;
        };
        for index in indexes {
            let spot = at!["properties", index, "type"];
            let message = format!("bundle {name} has more than one `olm.package` property");
            self.report(Code::PackageProperty, spot, message, "keep only one");
        }

        let Meaning::Package { name: declared, .. } = &bundle.properties[first].meaning else {
            return;
        };
        let field = |key: &str| at!["properties", first, "value", key];
        if *declared != bundle.package && !bundle.package.is_empty() {
            let message = format!(
                "bundle {name} is in package {}, but its `olm.package` property says {}",
                Quoted(&bundle.package),
                Quoted(declared)
            );
            let hint = "make `packageName` and `package` the same";
            self.report(Code::PackageProperty, field("packageName"), message, hint);
        }
        if let Err(error) = bundle.version.strict() {
            let version = Quoted(bundle.version.as_str());
            let message = format!("the version {version} of bundle {name} is not valid: {error}");
            let hint = "write three numbers, as in `1.2.0`, with no `v`";
            self.report(Code::InvalidVersion, field("version"), message, hint);
        }
        if let Some(release) = &bundle.release {
            self.check_release(release, field("release"));
        }
    }

    fn check_release(&mut self, release: &str, spot: Spot) {
        const SYNTAX_HINT: &str =
            "a release is at most 20 letters, digits, hyphens and dots, as in `2` or `1.hotfix`";
        let bundle = self.bundle;
        let report = |problem: &str, hint: &str| {
            let release = Quoted(release);
            let name = Quoted(&bundle.name);
            let message = format!("the release {release} of bundle {name} {problem}");
            self.report(Code::InvalidRelease, spot, message, hint);
        };

        let required_name = format!("{}-v{}", bundle.package, bundle.full_version());
        if release.len() > MAX_RELEASE_BYTES {
            report("is too long", SYNTAX_HINT);
        } else if let Err(error) = version::check_release(release) {
            report(&format!("is not valid: {error}"), SYNTAX_HINT);
        } else if bundle.version.as_str().contains('+') {
            let hint = "drop the `+` part of the version";
            report("cannot go with build metadata", hint);
        } else if bundle.name != required_name {
            let hint = format!("name the bundle {}", Quoted(&required_name));
            report("requires a different bundle name", &hint);
        }
    }

    /// Checks that there is something to install, and at most one set of display data.
    fn check_content(&mut self) {
        let bundle = self.bundle;
        let name = Quoted(&bundle.name);
        let has_manifests = bundle
            .meanings()
            .any(|meaning| matches!(meaning, Meaning::Manifest));
        if bundle.image.is_none() && !has_manifests {
            let message = format!(
                "bundle {name} has neither an image nor manifests, so there is nothing to install"
            );
            let hint = "set `image`, or add `olm.bundle.object` properties; \
                `olm.csv.metadata` is only for display";
            self.report(Code::NothingToInstall, at!["name"], message, hint);
        }

        let metadata = bundle
            .meanings()
            .enumerate()
            .filter(|(_, meaning)| matches!(meaning, Meaning::CsvMetadata));
        for (index, _) in metadata.skip(1) {
            let spot = at!["properties", index, "type"];
            let message = format!("bundle {name} has more than one `olm.csv.metadata` property");
            self.report(Code::DuplicateCsvMetadata, spot, message, "keep only one");
        }
    }

    fn check_images(&mut self) {
        let bundle = self.bundle;
        if let Some(image) = &bundle.image
            && let Err(error) = Reference::parse(image)
        {
            self.report_invalid_image(at!["image"], image, error);
        }
        for (index, related) in bundle.related_images.iter().enumerate() {
            let Err(error) = Reference::parse(&related.image) else {
                continue;
            };
            let spot = at!["relatedImages", index, "image"];
            if related.image.is_empty() {
                let label = Quoted(&related.name);
                let name = Quoted(&bundle.name);
                let message = format!("the related image {label} of bundle {name} is blank");
                let hint = "mirroring fails on it: give it an `image`, or remove it";
                self.report(Code::BlankRelatedImage, spot, message, hint);
            } else {
                self.report_invalid_image(spot, &related.image, error);
            }
        }
    }

    fn report_invalid_image(&mut self, spot: Spot, image: &str, error: impl std::fmt::Display) {
        let image = Quoted(image);
        let name = Quoted(&self.bundle.name);
        let message = format!("the image {image} of bundle {name} is not valid: {error}");
        let hint = "write it as `host/path:tag` or `host/path@sha256:…`";
        self.report(Code::InvalidImage, spot, message, hint);
    }

    /// Warns of property types that are nearly one of OLM's.
    fn check_property_types(&mut self) {
        let bundle = self.bundle;
        for (index, property) in bundle.properties.iter().enumerate() {
            let kind = property.kind.as_str();
            if matches!(property.meaning, Meaning::Opaque)
                && !property_type::ALL.contains(&kind)
                && let Some(meant) = names::nearest_within(MAX_TYPO_EDITS, kind, property_type::ALL)
            {
                let spot = at!["properties", index, "type"];
                let name = Quoted(&bundle.name);
                let message = format!("OLM ignores the property {} of {name}", Quoted(kind));
                let hint = format!("did you mean `{meant}`?");
                self.report(Code::MisspeltType, spot, message, &hint);
            }
        }
    }

    fn report(&mut self, code: Code, spot: Spot, message: String, hint: &str) {
        let origin = self.bundle.origin;
        self.findings.add(code, origin, spot, message, hint);
    }
}
