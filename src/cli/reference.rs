//! Generates `docs/cli.md`, the command reference, from the definitions that clap parses with.

use clap::{Arg, Command, CommandFactory};

use super::Cli;
use crate::generated::{UPDATE_COMMAND, assert_current};

/// Most commands have the flags under this heading of their help, so the page lists them once.
const SOURCE_FLAGS_HEADING: &str = "Reading sources";

#[test]
fn generated_command_reference_is_current() {
    assert_current("docs/cli.md", &reference());
}

fn reference() -> String {
    let mut opshelf = Cli::command().disable_help_subcommand(true);
    opshelf.build();
    let commands: Vec<&Command> = opshelf
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
        .collect();

    let mut page = format!(
        "# Command reference\n\n\
         <!-- Do not edit: `{UPDATE_COMMAND}` writes this file. -->\n\n\
         `opshelf COMMAND --help` prints the same. [Compatibility with opm](reference/opm.md) has \
         the upstream command lines.\n\n\
         | Command | What it does |\n|---|---|\n"
    );
    for command in &commands {
        let name = command.get_name();
        let about = table_cell(&command.get_about().unwrap().to_string());
        page += &format!("| [`{name}`](#{name}) | {about} |\n");
    }
    page += &format!("\n{}\n", opshelf.get_after_help().unwrap());
    let global_flags = opshelf.get_arguments().filter(|arg| arg.is_global_set());
    page += "\nEvery command takes these:\n";
    page += &table(&rows(global_flags));

    let serve = opshelf.find_subcommand("serve").unwrap();
    let is_source_flag = |arg: &&Arg| arg.get_help_heading() == Some(SOURCE_FLAGS_HEADING);
    let source_flags = rows(serve.get_arguments().filter(is_source_flag));
    page += "\n## Source flags\n\nThe commands that read a catalog share these.\n";
    page += &table(&source_flags);

    for command in commands {
        page += &section(command, &source_flags);
    }
    page
}

fn section(command: &Command, source_flags: &[String]) -> String {
    let name = command.get_name();
    let about = command.get_long_about().or(command.get_about()).unwrap();
    let usage = command.clone().render_usage();
    let mut text = format!("\n## {name}\n\n{about}\n\n```text\n{usage}\n```\n");

    let is_own = |arg: &&Arg| !arg.is_global_set() && !arg.is_hide_set() && arg.get_id() != "help";
    let mut own = rows(command.get_positionals());
    let flags = command.get_arguments().filter(|arg| !arg.is_positional());
    own.extend(rows(flags.filter(is_own)));
    if source_flags.iter().all(|row| own.contains(row)) {
        own.retain(|row| !source_flags.contains(row));
        own.push("| … | The [source flags](#source-flags) |\n".to_owned());
    }
    text += &table(&own);

    if let Some(notes) = command.get_after_long_help().or(command.get_after_help()) {
        text += &format!("\n```text\n{notes}\n```\n");
    }
    text
}

fn table(rows: &[String]) -> String {
    format!("\n| Argument | Meaning |\n|---|---|\n{}", rows.concat())
}

fn rows<'a>(arguments: impl Iterator<Item = &'a Arg>) -> Vec<String> {
    let mut rows = Vec::new();
    for argument in arguments {
        let syntax = match argument.get_short() {
            Some(short) => format!("-{short}, {argument}"),
            None => argument.to_string(),
        };
        let meaning = table_cell(&meaning(argument));
        rows.push(format!("| `{syntax}` | {meaning} |\n"));
    }
    rows
}

/// Returns an argument's help, with its default and its possible values.
fn meaning(argument: &Arg) -> String {
    let help = argument.get_long_help().or(argument.get_help());
    let mut text = help.map(ToString::to_string).unwrap_or_default();
    if !argument.get_action().takes_values() {
        return text;
    }
    if let [default] = argument.get_default_values() {
        text += &format!(" [default: {}]", default.display());
    }
    let values: Vec<String> = argument
        .get_possible_values()
        .iter()
        .filter(|value| !value.is_hide_set())
        .map(|value| match value.get_help() {
            Some(help) => format!("`{}` ({help})", value.get_name()),
            None => format!("`{}`", value.get_name()),
        })
        .collect();
    if !values.is_empty() {
        text += &format!(" [possible values: {}]", values.join(", "));
    }
    text
}

fn table_cell(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    words.join(" ").replace('|', "\\|")
}
