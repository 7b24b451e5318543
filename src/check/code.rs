//! The stable code of each kind of finding. `docs/reference/findings.md` explains them.

use schemars::JsonSchema;
use serde::Serialize;

/// An error makes a catalog invalid, and a warning does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// Defines [`Code`] from one table of variants and their text, grouped by severity.
macro_rules! codes {
    ($($severity:ident { $($variant:ident = $text:literal,)* })*) => {
        /// The kind of a finding.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Code { $($($variant,)*)* }

        impl Code {
            #[cfg(test)]
            const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            pub fn as_str(self) -> &'static str {
                match self { $($(Self::$variant => $text,)*)* }
            }

            pub fn severity(self) -> Severity {
                match self { $($(Self::$variant)|* => Severity::$severity,)* }
            }
        }
    };
}

codes! {
    Error {
        UnreadableFile = "unreadable-file",
        Syntax = "syntax",
        Limit = "limit",
        NotAnObject = "not-an-object",
        MissingSchema = "missing-schema",
        WrongType = "wrong-type",
        AmbiguousKey = "ambiguous-key",
        MissingValue = "missing-value",
        InvalidBase64 = "invalid-base64",
        InvalidManifest = "invalid-manifest",
        InvalidCustomName = "invalid-custom-name",
        InvalidPackageName = "invalid-package-name",
        DuplicatePackage = "duplicate-package",
        UnknownPackage = "unknown-package",
        DefaultChannel = "default-channel",
        MissingName = "missing-name",
        DuplicateChannel = "duplicate-channel",
        EmptyChannel = "empty-channel",
        DuplicateEntry = "duplicate-entry",
        MissingBundle = "missing-bundle",
        NoHead = "no-head",
        SeveralHeads = "several-heads",
        ReplacesCycle = "replaces-cycle",
        StrandedEntry = "stranded-entry",
        EmptySkip = "empty-skip",
        InvalidSkipRange = "invalid-skip-range",
        DuplicateBundle = "duplicate-bundle",
        DuplicateVersion = "duplicate-version",
        BundleWithoutChannel = "bundle-without-channel",
        PackageProperty = "package-property",
        InvalidVersion = "invalid-version",
        InvalidRelease = "invalid-release",
        NothingToInstall = "nothing-to-install",
        InvalidImage = "invalid-image",
        DuplicateCsvMetadata = "duplicate-csv-metadata",
        DuplicateDeprecations = "duplicate-deprecations",
        InvalidDeprecation = "invalid-deprecation",
        UnknownSource = "unknown-source",
        MixedSource = "mixed-source",
        InvalidBundle = "invalid-bundle",
        MissingCrd = "missing-crd",
        InvalidChannels = "invalid-channels",
        InvalidConfigMap = "invalid-config-map",
        InvalidTemplate = "invalid-template",
        StrandedRelease = "stranded-release",
    }
    Warning {
        MisspeltKey = "misspelt-key",
        MisspeltType = "misspelt-type",
        DuplicateKey = "duplicate-key",
        YamlChangedValue = "yaml-changed-value",
        InvalidUtf8 = "invalid-utf8",
        NearMissEdge = "near-miss-edge",
        SkipRangeAboveVersion = "skip-range-above-version",
        RangeQuirk = "range-quirk",
        UnmetRequirement = "unmet-requirement",
        InvalidVersionRange = "invalid-version-range",
        BlankRelatedImage = "blank-related-image",
        NoDisplayData = "no-display-data",
        MessageTooLarge = "message-too-large",
        OpmRefuses = "opm-refuses",
        OpmMisreads = "opm-misreads",
        EmptyCatalog = "empty-catalog",
        IgnoredContent = "ignored-content",
        AbsentReplaces = "absent-replaces",
        UnreachedBundle = "unreached-bundle",
        LegacyOnly = "legacy-only",
        HeadUnreachable = "head-unreachable",
        Downgrade = "downgrade",
        UnorderedChannel = "unordered-channel",
        MalformedConstraint = "malformed-constraint",
        InvalidMaxOpenShiftVersion = "invalid-max-openshift-version",
        MisspeltAnnotation = "misspelt-annotation",
        CsvWrongType = "csv-wrong-type",
        HeadCannotRun = "head-cannot-run",
        HeadUnsupported = "head-unsupported",
        RemovedPackage = "removed-package",
        ChangedImage = "changed-image",
    }
}

impl Code {
    /// Tells whether the finding means that some input is missing from the snapshot, and not just
    /// against the rules.
    pub fn loses_data(self) -> bool {
        matches!(
            self,
            Self::UnreadableFile
                | Self::Syntax
                | Self::Limit
                | Self::NotAnObject
                | Self::MissingSchema
                | Self::WrongType
                | Self::UnknownSource
                | Self::MixedSource
                | Self::InvalidBundle
                | Self::MissingCrd
                | Self::InvalidChannels
                | Self::InvalidConfigMap
                | Self::InvalidTemplate
        )
    }

    /// Tells whether the rule is one of file-based catalogs that the legacy formats do not have.
    pub fn is_waived_for_legacy(self) -> bool {
        matches!(
            self,
            Self::InvalidPackageName
                | Self::DefaultChannel
                | Self::MissingName
                | Self::EmptyChannel
                | Self::NoHead
                | Self::SeveralHeads
                | Self::ReplacesCycle
                | Self::StrandedEntry
                | Self::EmptySkip
                | Self::InvalidSkipRange
                | Self::DuplicateVersion
                | Self::PackageProperty
                | Self::InvalidVersion
                | Self::InvalidRelease
                | Self::NothingToInstall
                | Self::InvalidImage
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_code_is_documented_once_under_its_severity() {
        let (errors, warnings) = include_str!("../../docs/reference/findings.md")
            .split_once("## Warnings")
            .unwrap();
        let errors = errors.split_once("## Errors").unwrap().1;
        for (severity, table) in [(Severity::Error, errors), (Severity::Warning, warnings)] {
            let documented: Vec<_> = table
                .lines()
                .filter_map(|row| row.strip_prefix("| `")?.split('`').next())
                .collect();
            let codes = Code::ALL.iter().filter(|code| code.severity() == severity);
            assert_eq!(
                documented,
                codes.map(|code| code.as_str()).collect::<Vec<_>>()
            );
        }
    }
}
