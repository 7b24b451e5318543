//! Counts the solver's work in tests, so that they can check its growth without a clock.

#[cfg(test)]
thread_local! {
    /// The steps that this thread has taken. A step is about one node or one variable visited.
    pub static TAKEN: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

#[cfg(test)]
pub fn count(steps: usize) {
    TAKEN.set(TAKEN.get() + steps);
}

#[cfg(not(test))]
pub fn count(_steps: usize) {}
