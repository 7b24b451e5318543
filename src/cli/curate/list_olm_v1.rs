//! The text that `opshelf list --olm-v1` prints.

use super::common::{head_cell, name_cell};
use crate::cli::table::Column::{Fixed, Flexible};
use crate::cli::table::table;
use crate::curate::{PackageSummaryView, WithSupport};
use crate::model::names::{Quoted, counted};
use crate::plan::compatibility::ConcernKind;
use crate::plan::olm_v1::{Support, SupportVerdict};

/// Writes a row for each package, and then the totals.
pub fn packages_text(packages: &[WithSupport<PackageSummaryView>]) -> String {
    let columns = [
        Fixed("PACKAGE"),
        Fixed("HEAD"),
        Fixed("OLM V1"),
        Flexible("REASON"),
    ];
    let rows = packages.iter().map(|WithSupport { package, olm_v1 }| {
        [
            name_cell(&package.header),
            head_cell(&package.header),
            olm_v1.verdict.to_string(),
            reason(olm_v1),
        ]
    });
    format!("{}\n\n{}", table(columns, rows), totals(packages))
}

/// Writes the verdict on one package's head, and what was not checked.
pub fn package_text(support: &Support) -> String {
    let mut text = format!("OLM v1: {}", support.verdict);
    if let Some(bundle) = &support.bundle {
        text += &format!(", for {}", Quoted(bundle));
    }
    if support.verdict != SupportVerdict::Supported {
        text += &format!(": {}", reason(support));
    }
    for unchecked in &support.uncertain {
        text += &format!("\nuncertain: {unchecked}");
    }
    text
}

fn reason(support: &Support) -> String {
    match support.verdict {
        SupportVerdict::Supported => String::new(),
        SupportVerdict::Unknown if support.bundle.is_none() => {
            "the channel has no single head".to_owned()
        }
        SupportVerdict::Unknown => "the catalog does not list its install modes".to_owned(),
        SupportVerdict::Refused => {
            let reasons = support.concerns.iter().map(|concern| match &concern.kind {
                ConcernKind::RefusedByOlmV1(violation) => violation.to_string(),
                other => other.to_string(),
            });
            reasons.collect::<Vec<_>>().join("; ")
        }
    }
}

fn totals(packages: &[WithSupport<PackageSummaryView>]) -> String {
    let with_verdict = |verdict| {
        let all = packages.iter().map(|package| &package.olm_v1);
        all.filter(move |support| support.verdict == verdict)
    };
    let mut text = format!(
        "OLM v1 cannot install {} of {}.",
        with_verdict(SupportVerdict::Refused).count(),
        counted(packages.len(), "default channel head"),
    );
    let partly_checked = with_verdict(SupportVerdict::Supported)
        .filter(|support| !support.uncertain.is_empty())
        .count();
    if partly_checked > 0 {
        text += &format!(
            "\nWebhooks and objects not checked for {}: the catalog has no manifests.",
            counted(partly_checked, "supported head")
        );
    }
    text
}
