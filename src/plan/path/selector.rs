//! A ClusterExtension's `version`, in the grammar of Go's Masterminds/semver, which is not that of `skipRange`.

use crate::model::names::Quoted;
use crate::model::version::{self, Version};
use crate::plan::{Error, Result};

const LONGEST: usize = 64;

pub struct Selector(Vec<Vec<Term>>);

struct Term {
    operator: String,
    /// With zeros for the parts that are wild.
    base: Version,
    /// How many of major, minor and patch are given.
    given: usize,
}

impl Selector {
    pub fn parse(text: &str) -> Result<Self> {
        let invalid = |cause: String| {
            Error::Invalid(format!("{} is not a version range: {cause}", Quoted(text)))
        };
        if text.len() > LONGEST {
            return Err(invalid(format!(
                "a ClusterExtension allows {LONGEST} characters"
            )));
        }
        text.split("||")
            .map(terms)
            .collect::<Result<_, _>>()
            .map(Self)
            .map_err(invalid)
    }

    pub fn contains(&self, version: &Version) -> bool {
        self.0.iter().any(|terms| {
            (version.pre.is_empty() || terms.iter().any(|term| !term.base.pre.is_empty()))
                && terms.iter().all(|term| term.holds(version))
        })
    }
}

fn terms(text: &str) -> Result<Vec<Term>, String> {
    let mut words = text.split([' ', '\t', ',']).filter(|word| !word.is_empty());
    let mut terms = Vec::new();
    while let Some(word) = words.next() {
        let rest = word.trim_start_matches(['<', '>', '=', '!', '~', '^']);
        let operator = &word[..word.len() - rest.len()];
        if ![
            "", "=", "!=", ">", "<", ">=", "=>", "<=", "=<", "~", "~>", "^",
        ]
        .contains(&operator)
        {
            return Err(format!("{} is not an operator", Quoted(operator)));
        }
        let written = if rest.is_empty() {
            words.next().unwrap_or_default()
        } else {
            rest
        };
        let (base, given) =
            base(written).ok_or_else(|| format!("{} is not a version", Quoted(written)))?;
        terms.push(Term {
            operator: operator.to_owned(),
            base,
            given,
        });
    }
    if terms.is_empty() {
        Err("an alternative is empty".to_owned())
    } else {
        Ok(terms)
    }
}

fn base(written: &str) -> Option<(Version, usize)> {
    let written = written.strip_prefix('v').unwrap_or(written);
    let (numbers, suffix) = written.split_at(written.find(['-', '+']).unwrap_or(written.len()));
    let part = |part: &str| {
        if ["x", "X", "*"].contains(&part) {
            Some(None)
        } else {
            part.parse::<u64>().ok().map(Some)
        }
    };
    let parts = numbers
        .split('.')
        .map(part)
        .collect::<Option<Vec<_>>>()
        .filter(|parts| parts.len() <= 3)?;
    let given: Vec<u64> = parts.into_iter().map_while(|part| part).collect();
    let at = |index: usize| given.get(index).copied().unwrap_or(0);
    Some((
        version::parse(&format!("{}.{}.{}{suffix}", at(0), at(1), at(2))).ok()?,
        given.len(),
    ))
}

impl Term {
    fn holds(&self, version: &Version) -> bool {
        let numbers = |version: &Version| [version.major, version.minor, version.patch];
        let (own, other, given) = (numbers(&self.base), numbers(version), self.given);
        let order = version.cmp_precedence(&self.base);
        let within = |parts: usize| order.is_ge() && own[..parts] == other[..parts];
        // Against the whole span that a wildcard stands for.
        let span = if given == 3 {
            order
        } else {
            other[..given].cmp(&own[..given])
        };
        match self.operator.as_str() {
            "!=" => span.is_ne(),
            ">" if given == 0 => order.is_gt(),
            ">" => span.is_gt(),
            "<" => order.is_lt(),
            ">=" | "=>" => order.is_ge(),
            "<=" | "=<" => span.is_le(),
            "~" | "~>" if given == 3 && own == [0; 3] => order.is_ge(),
            "~" | "~>" => within(given.min(2)),
            "^" => within(
                own[..given]
                    .iter()
                    .position(|&part| part > 0)
                    .map_or(given, |first| first + 1),
            ),
            _ if given == 3 => order.is_eq(),
            _ => within(given),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_term_holds_its_span() {
        for (range, inside, outside) in [
            ("=v1.2.3", "1.2.3 1.2.3+b", "1.2.4"),
            ("1.2", "1.2.0 1.2.9", "1.3.0 1.1.9 1.2.1-rc.1"),
            ("1.X", "1.0.0 1.9.0", "2.0.0"),
            ("*", "0.0.0 9.0.0", "1.0.0-rc"),
            ("~0.0.0", "0.0.0 9.0.0", "1.0.0-rc"),
            ("~>1.2.3", "1.2.3 1.2.9", "1.2.2 1.3.0"),
            ("~1", "1.9.0", "2.0.0"),
            ("^1.2.3", "1.2.3 1.9.0", "1.2.2 2.0.0"),
            ("^0.2.3", "0.2.9", "0.3.0"),
            ("^0.0.3", "0.0.3", "0.0.4"),
            ("^0", "0.9.0", "1.0.0"),
            ("^0.0", "0.0.9", "0.1.0"),
            (">1.2", "1.3.0", "1.2.9"),
            ("<=1.2", "1.2.9", "1.3.0"),
            ("=> 1.2, < 2", "1.2.0 1.9.9", "1.1.9 2.0.0"),
            ("!=1.2", "1.1.9 1.3.0", "1.2.5"),
            (">=1.0.0-0 <2 || 3", "1.5.0-rc.1 3.1.0", "3.1.0-rc.1 2.0.0"),
        ] {
            let holds = |version| {
                Selector::parse(range)
                    .unwrap()
                    .contains(&version::parse(version).unwrap())
            };
            assert!(
                inside.split(' ').all(holds) && !outside.split(' ').any(holds),
                "{range}"
            );
        }
    }

    #[test]
    fn what_a_cluster_extension_refuses_is_refused() {
        for range in [
            "1.0 - 2.0",
            ">=",
            "1 ||",
            "==1",
            "1.2.3.4",
            "one",
            &"1 ".repeat(33),
        ] {
            assert!(Selector::parse(range).is_err(), "{range}");
        }
    }
}
