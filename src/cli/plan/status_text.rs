//! Writes the answer of `opshelf status` for people: a table, and then a paragraph for each reason.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::cli::table::{Column, table};
use crate::model::names::shown;
use crate::plan::status::{Condition, Effect, Migration, OperatorStatus, Reason, Report};

/// A paragraph counts the operators beyond these, which the table shows.
const MAX_OPERATORS_NAMED: usize = 5;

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
    paragraphs.extend(findings(report).iter().map(Finding::to_paragraph));
    if !report.notes.is_empty() {
        let notes: Vec<String> = report
            .notes
            .iter()
            .map(|note| format!("note: {note}"))
            .collect();
        paragraphs.push(notes.join("\n"));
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

/// A reason, with all the operators that have it. One catalog that is down may stop hundreds.
struct Finding<'a> {
    reason: &'a Reason,
    is_about_olm_v1: bool,
    operators: Vec<&'a OperatorStatus>,
}

/// Returns the findings, the gravest first, and those about a move to OLM v1 last.
fn findings(report: &Report) -> Vec<Finding<'_>> {
    let mut findings: Vec<Finding<'_>> = Vec::new();
    let mut positions = HashMap::new();
    for operator in &report.operators {
        let own = operator.reasons().iter().map(|reason| (reason, false));
        let moves = operator
            .olm_v1
            .iter()
            .flat_map(|migration| &migration.reasons);
        for (reason, is_about_olm_v1) in own.chain(moves.map(|reason| (reason, true))) {
            let key = (&reason.message, &reason.remedy, is_about_olm_v1);
            let position = *positions.entry(key).or_insert(findings.len());
            if position == findings.len() {
                findings.push(Finding {
                    reason,
                    is_about_olm_v1,
                    operators: Vec::new(),
                });
            }
            findings[position].operators.push(operator);
        }
    }
    findings.sort_by_key(|finding| (finding.is_about_olm_v1, Reverse(finding.reason.effect)));
    findings
}

impl Finding<'_> {
    fn to_paragraph(&self) -> String {
        let Reason { code, message, .. } = self.reason;
        let mut lines = vec![format!(
            "{}{}: {message}. [{}]",
            self.subject(),
            self.verdict(),
            code.as_str()
        )];
        if let Some(remedy) = &self.reason.remedy {
            lines.push(format!("  {}", remedy.advice));
            lines.extend(remedy.commands.iter().map(|command| format!("  {command}")));
        }
        lines.join("\n")
    }

    fn subject(&self) -> String {
        let named = self.operators.iter().take(MAX_OPERATORS_NAMED);
        let names: Vec<String> = named.map(|operator| qualified_name(operator)).collect();
        match self.operators.len() - names.len() {
            0 => names.join(", "),
            more => format!("{} and {more} more", names.join(", ")),
        }
    }

    fn verdict(&self) -> &'static str {
        let is_one = self.operators.len() == 1;
        match self.reason.effect {
            Effect::Blocked if self.is_about_olm_v1 => " cannot move to OLM v1",
            _ if self.is_about_olm_v1 => ", if moved to OLM v1",
            Effect::Blocked if is_one => " is blocked",
            Effect::Blocked => " are blocked",
            Effect::Behind if is_one => " is behind",
            Effect::Behind => " are behind",
            Effect::Uncertain | Effect::Notice => "",
        }
    }
}

fn qualified_name(operator: &OperatorStatus) -> String {
    let name = shown(package_or_name(operator));
    match &operator.namespace {
        Some(namespace) => format!("{}/{name}", shown(namespace)),
        None => name,
    }
}
