//! The codes by which programs know a reason. Each has an entry in `docs/troubleshooting.md`.

use serde::{Serialize, Serializer};

/// What a reason means for its operator. The gravest is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    /// It is worth knowing, and stops nothing now.
    Notice,
    /// Something could not be checked, so the operator may be worse off than it seems.
    Uncertain,
    /// The operator is on its way, or waits only for approval.
    Behind,
    /// The operator gets no further without a repair.
    Blocked,
}

macro_rules! codes {
    ($($variant:ident = $name:literal, $effect:ident, $summary:literal;)*) => {
        /// The kind of a reason.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code {
            $($variant,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Returns the name by which programs know it. A released code never changes.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// Returns the effect that a reason with this code has, unless it says otherwise.
            pub fn effect(self) -> Effect {
                match self {
                    $(Self::$variant => Effect::$effect,)*
                }
            }

            /// Returns the few words that stand for it in a table.
            pub fn summary(self) -> &'static str {
                match self {
                    $(Self::$variant => $summary,)*
                }
            }
        }
    };
}

codes! {
    UnknownState = "unknown-state", Blocked, "see OLM's message";
    InProgress = "in-progress", Behind, "in progress";
    CatalogNotRead = "catalog-not-read", Uncertain, "catalog not read";
    NotChecked = "not-checked", Uncertain, "not fully checked";
    DeprecatedPackage = "deprecated-package", Notice, "package deprecated";
    DeprecatedChannel = "deprecated-channel", Notice, "channel deprecated";
    DeprecatedBundle = "deprecated-bundle", Notice, "version deprecated";
    MaxOpenShiftVersion = "max-openshift-version", Notice, "limits the cluster's upgrade";
    UnsafeCrdChange = "unsafe-crd-change", Notice, "unsafe CRD change ahead";
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
