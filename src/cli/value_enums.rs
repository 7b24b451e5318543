//! Makes enums of the core usable as values of flags, so that the core need not know clap.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::format::template_writer::TemplateKind;
use crate::format::write::Syntax;
use crate::model::Mode;

impl ValueEnum for Mode {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Replaces, Self::Semver, Self::SemverSkippatch]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Replaces => {
                PossibleValue::new("replaces").help("From `replaces` and `skips` in each CSV")
            }
            Self::Semver => {
                PossibleValue::new("semver").help("Each version replaces the one below it")
            }
            Self::SemverSkippatch => PossibleValue::new("semver-skippatch").help(
                "The highest patch of each minor version skips the other patches, and replaces \
                 the highest patch of the previous minor version",
            ),
        })
    }
}

impl ValueEnum for TemplateKind {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Basic, Self::Substitutes]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Basic => PossibleValue::new("basic").help("Each bundle is only its image"),
            Self::Substitutes => PossibleValue::new("substitutes")
                .help("The whole catalog, with an empty list of substitutions"),
        })
    }
}

impl ValueEnum for Syntax {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Json, Self::Yaml]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.extension()))
    }
}
