//! Writes the answer of `opshelf status` for people: a table, and then a paragraph for each reason.

use crate::cli::table::{Column, table};
use crate::model::names::shown;
use crate::plan::status::{Condition, Effect, OperatorStatus, Reason, Report};

const COLUMNS: [Column; 6] = [
    Column::Fixed("NAMESPACE"),
    Column::Fixed("PACKAGE"),
    Column::Fixed("INSTALLED"),
    Column::Fixed("CHANNEL"),
    Column::Fixed("LATEST"),
    Column::Fixed("STATUS"),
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
            paragraphs.push(paragraph(operator, reason));
        }
    }
    for note in &report.notes {
        paragraphs.push(format!("note: {note}"));
    }
    paragraphs.join("\n\n")
}

fn cells(operator: &OperatorStatus) -> [String; 6] {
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

fn paragraph(operator: &OperatorStatus, reason: &Reason) -> String {
    let mut subject = shown(package_or_name(operator));
    if let Some(namespace) = &operator.namespace {
        subject = format!("{}/{subject}", shown(namespace));
    }
    let verdict = match reason.effect {
        Effect::Blocked => " is blocked",
        Effect::Behind => " is behind",
        Effect::Uncertain | Effect::Notice => "",
    };
    let code = reason.code.as_str();
    let mut lines = vec![format!("{subject}{verdict}: {}. [{code}]", reason.message)];
    if let Some(remedy) = &reason.remedy {
        lines.push(format!("  {}", remedy.advice));
        lines.extend(remedy.commands.iter().map(|command| format!("  {command}")));
    }
    lines.join("\n")
}
