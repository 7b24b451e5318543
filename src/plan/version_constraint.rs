//! A ClusterExtension's `version`. Its grammar is that of Go's Masterminds/semver, which differs
//! from that of `skipRange`.

use crate::model::names::Quoted;
use crate::model::version::{self, Version};

/// The ClusterExtension CRD allows no longer a text.
const MAX_LENGTH: usize = 64;

/// The versions that a ClusterExtension allows.
pub struct VersionConstraint {
    /// A version must pass every term of some alternative.
    alternatives: Vec<Vec<Term>>,
}

/// Why a text is not a [`VersionConstraint`].
#[derive(Clone, Debug, thiserror::Error)]
pub enum ConstraintError {
    #[error("a ClusterExtension allows {MAX_LENGTH} characters")]
    TooLong,
    #[error("{} is not an operator", Quoted(.0))]
    Operator(String),
    #[error("{} is not a version", Quoted(.0))]
    Version(String),
    #[error("an alternative is empty")]
    EmptyAlternative,
}

struct Term {
    operator: Operator,
    /// The version, with zeros for the numbers that are wildcards or left out.
    base: Version,
    /// How many of major, minor and patch are given.
    given_numbers: usize,
}

#[derive(Clone, Copy)]
enum Operator {
    Equal,
    NotEqual,
    Above,
    Below,
    AtLeast,
    AtMost,
    Tilde,
    Caret,
}

impl VersionConstraint {
    pub fn parse(text: &str) -> Result<Self, ConstraintError> {
        if text.len() > MAX_LENGTH {
            return Err(ConstraintError::TooLong);
        }
        let alternatives = text.split("||").map(parse_terms);
        Ok(Self {
            alternatives: alternatives.collect::<Result<_, _>>()?,
        })
    }

    /// A pre-release is inside only if some term of the alternative names a pre-release.
    pub fn contains(&self, version: &Version) -> bool {
        self.alternatives.iter().any(|terms| {
            let allows_pre_releases = terms.iter().any(|term| !term.base.pre.is_empty());
            (version.pre.is_empty() || allows_pre_releases)
                && terms.iter().all(|term| term.holds(version))
        })
    }
}

fn parse_terms(text: &str) -> Result<Vec<Term>, ConstraintError> {
    let mut words = text.split([' ', '\t', ',']).filter(|word| !word.is_empty());
    let mut terms = Vec::new();
    while let Some(word) = words.next() {
        let mut written = word.trim_start_matches(['<', '>', '=', '!', '~', '^']);
        let operator = Operator::parse(&word[..word.len() - written.len()])?;
        if written.is_empty() {
            written = words.next().unwrap_or_default();
        }
        let term = Term::parse(operator, written);
        terms.push(term.ok_or_else(|| ConstraintError::Version(written.to_owned()))?);
    }
    if terms.is_empty() {
        return Err(ConstraintError::EmptyAlternative);
    }
    Ok(terms)
}

impl Operator {
    fn parse(text: &str) -> Result<Self, ConstraintError> {
        Ok(match text {
            "" | "=" => Self::Equal,
            "!=" => Self::NotEqual,
            ">" => Self::Above,
            "<" => Self::Below,
            ">=" | "=>" => Self::AtLeast,
            "<=" | "=<" => Self::AtMost,
            "~" | "~>" => Self::Tilde,
            "^" => Self::Caret,
            other => return Err(ConstraintError::Operator(other.to_owned())),
        })
    }
}

impl Term {
    fn parse(operator: Operator, written: &str) -> Option<Self> {
        let written = written.strip_prefix('v').unwrap_or(written);
        let (dotted, suffix) = written.split_at(written.find(['-', '+']).unwrap_or(written.len()));
        let parts: Vec<&str> = dotted.split('.').collect();
        if parts.len() > 3 {
            return None;
        }
        let mut numbers = [0; 3];
        let mut given_numbers = 0;
        for (index, part) in parts.into_iter().enumerate() {
            if ["x", "X", "*"].contains(&part) {
                continue;
            }
            let number: u64 = part.parse().ok()?;
            // A number after a wildcard does not count.
            if given_numbers == index {
                numbers[index] = number;
                given_numbers += 1;
            }
        }
        let [major, minor, patch] = numbers;
        Some(Self {
            operator,
            base: version::parse(&format!("{major}.{minor}.{patch}{suffix}")).ok()?,
            given_numbers,
        })
    }

    fn holds(&self, version: &Version) -> bool {
        let given = self.given_numbers;
        let base = [self.base.major, self.base.minor, self.base.patch];
        let numbers = [version.major, version.minor, version.patch];
        let order = version.cmp_precedence(&self.base);
        // This compares with the whole span that a wildcard stands for.
        let span_order = match given {
            3 => order,
            _ => numbers[..given].cmp(&base[..given]),
        };
        let is_at_least_with_same =
            |count: usize| order.is_ge() && base[..count] == numbers[..count];
        match self.operator {
            Operator::Equal if given == 3 => order.is_eq(),
            Operator::Equal => is_at_least_with_same(given),
            // After these four operators, a bare wildcard is 0.0.0 and not every version.
            Operator::NotEqual if given == 0 => order.is_ne(),
            Operator::Above if given == 0 => order.is_gt(),
            Operator::AtMost if given == 0 => numbers[..2] == [0, 0],
            Operator::Caret if given == 0 => is_at_least_with_same(3),
            // Only a pre-release can be inside `1.2.x` and also pass `!=1.2.x`.
            Operator::NotEqual if given == 2 => span_order.is_ne() || version.pre != self.base.pre,
            Operator::NotEqual => span_order.is_ne(),
            Operator::Above => span_order.is_gt(),
            Operator::Below => order.is_lt(),
            Operator::AtLeast => order.is_ge(),
            Operator::AtMost => span_order.is_le(),
            Operator::Tilde if given == 3 && base == [0; 3] => order.is_ge(),
            Operator::Tilde => is_at_least_with_same(given.min(2)),
            Operator::Caret => {
                let first_nonzero = base[..given].iter().position(|&number| number > 0);
                is_at_least_with_same(first_nonzero.map_or(given, |index| index + 1))
            }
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
            ("!=1.2, >0.0.0-0", "1.2.5-rc.1", "1.2.5"),
            ("!=x", "0.0.1 3.0.0", "0.0.0"),
            ("<=x", "0.0.0 0.0.9", "0.1.0 1.0.0"),
            ("^*", "0.0.0", "0.0.1 1.0.0"),
            (">=1.0.0-0 <2 || 3", "1.5.0-rc.1 3.1.0", "3.1.0-rc.1 2.0.0"),
        ] {
            let holds = |version| {
                VersionConstraint::parse(range)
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
            assert!(VersionConstraint::parse(range).is_err(), "{range}");
        }
    }
}
