//! A report as text.

use std::io::IsTerminal;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::check::Severity;
use crate::load::{Located, Report};
use crate::model::names::{Plain, counted};

/// Warnings come first, so that the errors are what is left on the screen, or in the tail of a pod's log.
pub fn to_text(report: &Report) -> String {
    let is_coloured = std::io::stderr().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let renderer = if is_coloured {
        Renderer::styled()
    } else {
        Renderer::plain()
    }
    .term_width(240);
    let mut text = String::new();
    for severity in [Severity::Warning, Severity::Error] {
        for finding in report
            .findings
            .iter()
            .filter(|finding| finding.severity == severity)
        {
            text += &renderer.render(&[group(finding)]);
            text += "\n\n";
        }
    }
    let verdict = if report.errors == 0 {
        "valid"
    } else {
        "not valid"
    };
    text += &format!(
        "the catalog is {verdict}: {}, {}",
        counted(report.errors, "error"),
        counted(report.warnings, "warning")
    );
    match report.errors + report.warnings - report.findings.len() {
        0 => text,
        omitted => format!("{text} ({omitted} not shown)"),
    }
}

fn group(finding: &Located) -> Group<'_> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let title = level
        .primary_title(Plain(&finding.message).to_string())
        .id(finding.code);
    let file = Plain(&finding.file).to_string();
    let group = match (finding.line, finding.column, &finding.excerpt) {
        (Some(line), Some(column), Some(excerpt)) => {
            let mark = AnnotationKind::Primary.span(finding.marked.clone());
            let snippet = Snippet::source(excerpt).line_start(line).annotation(mark);
            // A snippet works out the column from the excerpt, which is right only if that starts the line.
            if excerpt[..finding.marked.start].chars().count() + 1 == column {
                title.element(snippet.path(file))
            } else {
                title
                    .element(Origin::path(file).line(line).char_column(column))
                    .element(snippet)
            }
        }
        _ => title.element(Origin::path(file)),
    };
    group.element(
        Level::HELP
            .with_name("hint")
            .message(Plain(&finding.hint).to_string()),
    )
}
