//! The outcome of a round, as data and as text.

use std::fmt;

use serde::Serialize;

use crate::model::names::{Plain, Quoted, counted};
use crate::plan::crd::{self, Safety};

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resolution {
    pub satisfiable: bool,
    /// The InstallPlan's bundles, by name.
    pub install: Vec<Install>,
    pub needs_approval: bool,
    pub held_back: Vec<HeldBack>,
    /// Whether some other order of the subscriptions and loose CSVs is known to give another plan.
    pub depends_on_order: bool,
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// On request. The last installs nothing, unless OLM never settles.
    pub later_rounds: Vec<Resolution>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Install {
    pub bundle: String,
    pub version: String,
    pub package: String,
    pub channel: String,
    pub catalog: String,
    /// Who needs it.
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
    /// The Subscription that OLM makes for a dependency.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_subscription: Option<String>,
    pub crds: Safety,
    pub notes: Vec<String>,
}

impl Install {
    /// Says who needs the bundle, in one line.
    pub fn reason(&self) -> String {
        self.reason.clone()
    }
}

/// A package that the round leaves short of the head of its channel.
#[derive(Clone, Debug, Serialize)]
pub struct HeldBack {
    pub package: String,
    pub channel: String,
    pub bundle: String,
    pub head: String,
    pub causes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    /// That of the Subscriptions' `ResolutionFailed` condition.
    pub reason: &'static str,
    pub causes: Vec<String>,
    pub hints: Vec<String>,
    pub olm_message: String,
}

impl Failure {
    pub(super) fn abort(cause: String, hint: &str, olm_message: String) -> Self {
        Self {
            reason: "ErrorPreventedResolution",
            causes: vec![cause],
            hints: vec![hint.to_owned()],
            olm_message,
        }
    }
}

impl From<Failure> for Resolution {
    fn from(failure: Failure) -> Self {
        Self {
            failure: Some(failure),
            ..Self::default()
        }
    }
}

impl Resolution {
    /// This one, then the later ones.
    pub fn rounds(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.later_rounds)
    }

    fn write_plan(&self, names_catalogs: bool, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Failure {
            reason,
            causes,
            hints,
            ..
        }) = &self.failure
        {
            write!(
                f,
                "OLM installs and upgrades nothing in this namespace ({reason}), because"
            )?;
            write_causes(causes, f)?;
            return hints
                .iter()
                .try_for_each(|hint| write!(f, "\nhint: {hint}"));
        } else if self.install.is_empty() {
            return write!(f, "OLM has nothing to install");
        }
        let approval = if self.needs_approval {
            ", once the InstallPlan is approved"
        } else {
            ""
        };
        write!(
            f,
            "OLM installs {}{approval}:",
            counted(self.install.len(), "bundle")
        )?;
        for install in &self.install {
            write!(
                f,
                "\n  {}, from channel {}",
                Plain(&install.bundle),
                Quoted(&install.channel)
            )?;
            if names_catalogs {
                write!(f, " of {}", Quoted(&install.catalog))?;
            }
            install
                .replaces
                .iter()
                .try_for_each(|old| write!(f, ", replacing {}", Plain(old)))?;
            write!(f, "\n      why: {}", install.reason)?;
            install.crds.write_details(&install.notes, f)?;
        }
        Ok(())
    }
}

fn write_causes(causes: &[String], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    causes
        .iter()
        .try_for_each(|cause| write!(f, "\n  - {cause}"))
}

impl fmt::Display for Resolution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let installs = || self.rounds().flat_map(|round| &round.install);
        let names_catalogs = installs()
            .zip(installs().skip(1))
            .any(|(a, b)| a.catalog != b.catalog);
        for (number, round) in (1..).zip(self.rounds()) {
            if !self.later_rounds.is_empty() {
                write!(f, "{}Round {number}: ", if number > 1 { "\n" } else { "" })?;
            }
            round.write_plan(names_catalogs, f)?;
            round
                .notes
                .iter()
                .try_for_each(|note| write!(f, "\nnote: {note}"))?;
        }
        // What a later round moves on from was not held for long.
        for HeldBack {
            bundle,
            channel,
            head,
            causes,
            ..
        } in &self.later_rounds.last().unwrap_or(self).held_back
        {
            write!(
                f,
                "\n{} is short of {}, the head of {}, because",
                Plain(bundle),
                Plain(head),
                Quoted(channel)
            )?;
            write_causes(causes, f)?;
        }
        crd::write_summary(installs().map(|install| &install.crds), f)
    }
}
