//! What is worth knowing of a ClusterExtension though it stops nothing, and what was not checked.

use super::wording::{code_of, crd_changes, extension_ref};
use crate::model::names::Quoted;
use crate::plan::crd::Verdict;
use crate::plan::olm_v1::{ClusterExtension, ExtensionForecast};
use crate::plan::status::code::{Code, Effect};
use crate::plan::status::reason::Reason;
use crate::plan::status::report::Note;
use crate::plan::status::said::Said;

const DEPRECATION_CONDITIONS: [(&str, Code); 3] = [
    ("PackageDeprecated", Code::DeprecatedPackage),
    ("ChannelDeprecated", Code::DeprecatedChannel),
    ("BundleDeprecated", Code::DeprecatedBundle),
];

/// Returns what the catalog says of the package and its bundles, and any other deprecation that OLM
/// reports.
pub fn of_package(
    extension: &ClusterExtension,
    forecast: Option<&ExtensionForecast>,
) -> Vec<Reason> {
    let installed = extension.installed.as_ref().map(|bundle| &bundle.name);
    let mut notices = Vec::new();
    let mut told_of_present = Vec::new();
    for concern in forecast.iter().flat_map(|it| &it.judgement.concerns) {
        if concern.kind.is_blocking() {
            continue;
        }
        let code = code_of(&concern.kind);
        if concern.bundle.is_none() || concern.bundle.as_ref() == installed {
            told_of_present.push(code);
        }
        let message = concern.to_string().trim_end_matches('.').to_owned();
        notices.push(Reason::new(code, message).with_effect(Effect::Notice));
    }
    for (kind, code) in DEPRECATION_CONDITIONS {
        if let Some(condition) = extension.conditions.if_true(kind)
            && !told_of_present.contains(&code)
        {
            let message = format!("OLM reports a deprecation: {}", Said(&condition.message));
            notices.push(Reason::new(code, message));
        }
    }
    let about_extension = |notice: Reason| notice.about([extension_ref(extension)]);
    notices.into_iter().map(about_extension).collect()
}

/// Returns what may yet stop a forecast's steps.
pub fn of_steps(forecast: &ExtensionForecast) -> Vec<Reason> {
    let mut notices = Vec::new();
    if forecast.assumes_feature_gate {
        let message = "the feature gate `SingleOwnNamespaceInstallSupport` is assumed to be on";
        notices.push(Reason::new(Code::NotChecked, message.to_owned()));
    }
    for step in &forecast.steps {
        if step.crds.verdict == Verdict::Risky {
            let (change, crds) = crd_changes(&step.crds, Verdict::Risky);
            let message = format!("{} may fail on its {change}", Quoted(&step.bundle.name));
            notices.push(Reason::new(Code::UnsafeCrdChange, message).about(crds));
        }
    }
    notices
}

/// Adds to the report's notes what was not checked of a forecast's steps, so that it is said once.
pub fn note_unchecked(
    notes: &mut Vec<Note>,
    extension: &ClusterExtension,
    forecast: &ExtensionForecast,
) {
    let mut steps = forecast.steps.iter();
    let lacks_crds = steps.any(|step| step.crds.verdict == Verdict::Unknown);
    // A first install has no CRDs to replace.
    if lacks_crds && extension.installed.is_some() && !notes.contains(&Note::CrdsNotCompared) {
        notes.push(Note::CrdsNotCompared);
    }

    let mut unchecked = forecast.judgement.unchecked();
    notes.retain(|note| {
        let Note::Unchecked(earlier) = note else {
            return true;
        };
        earlier.add_to(&mut unchecked);
        false
    });
    notes.extend(unchecked.into_iter().map(Note::Unchecked));
}
