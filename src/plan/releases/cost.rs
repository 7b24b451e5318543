//! What makes one plan less than another.

use std::ops::Add;

use super::request::MAX_RELEASES;

/// The cost of a plan, or of a part of one. The derived order is the order of preference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    /// For each release, this counts the operators that get no further than the one before it.
    pub blocked: [u16; MAX_RELEASES],
    install_plans: usize,
    switches: usize,
    /// This sums the releases that lie ahead of each InstallPlan, so that later ones cost less.
    earliness: usize,
}

impl Cost {
    /// Returns the cost of an operator that cannot enter the release with this index.
    pub fn blocked_at(release: usize) -> Self {
        let mut cost = Self::default();
        cost.blocked[release] = 1;
        cost
    }

    pub fn install_plan(releases_ahead: usize) -> Self {
        Self {
            install_plans: 1,
            earliness: releases_ahead,
            ..Self::default()
        }
    }

    /// Returns the cost of going from one channel to another, which is none if they are the same.
    pub fn switch(from: Option<&str>, to: Option<&str>) -> Self {
        Self {
            switches: usize::from(from != to),
            ..Self::default()
        }
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            blocked: std::array::from_fn(|index| {
                self.blocked[index].saturating_add(other.blocked[index])
            }),
            install_plans: self.install_plans + other.install_plans,
            switches: self.switches + other.switches,
            earliness: self.earliness + other.earliness,
        }
    }
}
