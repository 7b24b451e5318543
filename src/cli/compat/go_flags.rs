//! Parses a command line as Go's flag packages do.

use std::ffi::OsString;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, Command, Parser};

/// Parses arguments so that the last of a repeated flag wins, and a switch may be `--flag=false`.
pub fn parse<T: Parser>(arguments: impl IntoIterator<Item = OsString>) -> Result<T, clap::Error> {
    let matches = with_go_rules(T::command()).try_get_matches_from(arguments)?;
    T::from_arg_matches(&matches)
}

/// Rewrites `-flag` as `--flag` for each flag of `T`, since Go's standard package takes both.
pub fn with_two_dashes<T: Parser>(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let command = T::command();
    let mut rewritten = Vec::new();
    for argument in arguments {
        match argument.to_str() {
            Some(text) if is_one_dash_flag(text, &command) => {
                rewritten.push(format!("-{text}").into());
            }
            _ => rewritten.push(argument),
        }
    }
    rewritten
}

fn is_one_dash_flag(argument: &str, command: &Command) -> bool {
    let Some(flag) = argument.strip_prefix('-') else {
        return false;
    };
    let name = flag.split_once('=').map_or(flag, |(name, _value)| name);
    let mut known = command.get_arguments().filter_map(Arg::get_long);
    name == "help" || known.any(|long| long == name)
}

fn with_go_rules(command: Command) -> Command {
    command
        .args_override_self(true)
        .mut_subcommands(with_go_rules)
        .mut_args(let_switch_take_a_value)
}

fn let_switch_take_a_value(flag: Arg) -> Arg {
    if !matches!(flag.get_action(), ArgAction::SetTrue) {
        return flag;
    }
    flag.action(ArgAction::Set)
        .value_parser(BoolishValueParser::new())
        .value_name("BOOL")
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("true")
        .default_value("false")
        .hide_default_value(true)
        .hide_possible_values(true)
}
