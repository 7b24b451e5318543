//! Prints a report of findings as text.

use std::io::IsTerminal;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::check::Severity;
use crate::load::{LocatedFinding, Report};
use crate::model::names::{Plain, counted};

/// This is wider than any excerpt, so that the renderer does not cut one again.
const RENDER_WIDTH: usize = 240;

/// Renders each finding, and then a summary.
pub fn to_text(report: &Report) -> String {
    diagnostics(report) + &summary(report)
}

/// Renders each finding. Warnings come first, so that the errors are what is left on the screen, or
/// in the tail of a pod's log.
pub fn diagnostics(report: &Report) -> String {
    let renderer = renderer();
    let mut text = String::new();
    for severity in [Severity::Warning, Severity::Error] {
        for finding in &report.findings {
            if finding.severity == severity {
                text += &renderer.render(&[diagnostic(finding)]);
                text += "\n\n";
            }
        }
    }
    text
}

fn renderer() -> Renderer {
    let allows_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let renderer = if allows_colour && std::io::stderr().is_terminal() {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    renderer.term_width(RENDER_WIDTH)
}

/// Says whether the catalog is valid, and counts its findings.
pub fn summary(report: &Report) -> String {
    let validity = if report.errors == 0 {
        "valid"
    } else {
        "not valid"
    };
    let errors = counted(report.errors, "error");
    let warnings = counted(report.warnings, "warning");
    let summary = format!("the catalog is {validity}: {errors}, {warnings}");
    match report.errors + report.warnings - report.findings.len() {
        0 => summary,
        omitted => format!("{summary} ({omitted} not shown)"),
    }
}

fn diagnostic(finding: &LocatedFinding) -> Group<'_> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let message = Plain(&finding.message).to_string();
    let title = level.primary_title(message).id(finding.code);
    let file = Plain(&finding.file).to_string();
    let hint = Plain(&finding.hint).to_string();
    let hint = Level::HELP.with_name("hint").message(hint);

    let (Some(line), Some(column), Some(excerpt)) =
        (finding.line, finding.column, &finding.excerpt)
    else {
        return title.element(Origin::path(file)).element(hint);
    };
    let mark = AnnotationKind::Primary.span(finding.marked.clone());
    let snippet = Snippet::source(excerpt).line_start(line).annotation(mark);
    // A snippet works out the column from the excerpt, which is right only if that starts the line.
    let column_in_excerpt = excerpt[..finding.marked.start].chars().count() + 1;
    if column_in_excerpt == column {
        title.element(snippet.path(file)).element(hint)
    } else {
        let origin = Origin::path(file).line(line).char_column(column);
        title.element(origin).element(snippet).element(hint)
    }
}
