//! Writes the answer of `opshelf status` for people: a table, and then a paragraph for each reason.

use crate::cli::table::{Column, table};
use crate::model::names::shown;
use crate::plan::status::{Condition, Effect, Migration, OperatorStatus, Reason, Report};

const COLUMNS: [Column; 7] = [
    Column::Fixed("NAMESPACE"),
    Column::Fixed("PACKAGE"),
    Column::Fixed("INSTALLED"),
    Column::Fixed("CHANNEL"),
    Column::Fixed("LATEST"),
    Column::Fixed("STATUS"),
    Column::Fixed("OLM V1"),
];

pub fn to_text(report: &Report) -> String {
    let mut paragraphs = Vec::new();
    if report.operators.is_empty() {
        paragraphs.push("No operators found.".to_owned());
    } else {
        paragraphs.push(table(COLUMNS, report.operators.iter().map(cells)));
    }
    for operator in &report.operators {
        for reason in operator.reasons() {
            let verdict = match reason.effect {
                Effect::Blocked => " is blocked",
                Effect::Behind => " is behind",
                Effect::Uncertain | Effect::Notice => "",
            };
            paragraphs.push(paragraph(operator, verdict, reason));
        }
        for reason in operator.olm_v1.iter().flat_map(|it| &it.reasons) {
            let verdict = match reason.effect {
                Effect::Blocked => " cannot move to OLM v1",
                _ => ", on a move to OLM v1",
            };
            paragraphs.push(paragraph(operator, verdict, reason));
        }
    }
    for note in &report.notes {
        paragraphs.push(format!("note: {note}"));
    }
    paragraphs.join("\n\n")
}

fn cells(operator: &OperatorStatus) -> [String; 7] {
    let cell = |value: Option<&String>| value.map_or("-", String::as_str).to_owned();
    let installed = operator
        .installed_version
        .as_ref()
        .or(operator.installed.as_ref());
    let latest = operator
        .latest_version
        .as_ref()
        .or(operator.latest.as_ref());
    [
        cell(operator.namespace.as_ref()),
        package_or_name(operator).to_owned(),
        cell(installed),
        cell(operator.channel.as_ref()),
        cell(latest),
        status_cell(operator),
        operator
            .olm_v1
            .as_ref()
            .map(migration_cell)
            .unwrap_or_default(),
    ]
}

fn package_or_name(operator: &OperatorStatus) -> &str {
    operator.package.as_deref().unwrap_or(&operator.name)
}

fn status_cell(operator: &OperatorStatus) -> String {
    let condition = match operator.condition() {
        Condition::Current if operator.is_uncertain() => "Unsure",
        Condition::Current => "Current",
        Condition::Behind => "Behind",
        Condition::Blocked => "Blocked",
    };
    match operator.reasons().first() {
        Some(gravest) => format!("{condition}: {}", gravest.code.summary()),
        None => condition.to_owned(),
    }
}

fn migration_cell(migration: &Migration) -> String {
    match migration.reasons.first() {
        Some(first) if first.effect == Effect::Blocked => {
            format!("{}: {}", migration.verdict, first.code.summary())
        }
        _ => migration.verdict.to_string(),
    }
}

fn paragraph(operator: &OperatorStatus, verdict: &str, reason: &Reason) -> String {
    let mut subject = shown(package_or_name(operator));
    if let Some(namespace) = &operator.namespace {
        subject = format!("{}/{subject}", shown(namespace));
    }
    let code = reason.code.as_str();
    let mut lines = vec![format!("{subject}{verdict}: {}. [{code}]", reason.message)];
    if let Some(remedy) = &reason.remedy {
        lines.push(format!("  {}", remedy.advice));
        lines.extend(remedy.commands.iter().map(|command| format!("  {command}")));
    }
    lines.join("\n")
}
