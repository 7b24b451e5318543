//! The binary under the names of the programs that it replaces, and `deploy/`.

mod deploy;
mod extract;
mod image;
mod opm;
mod probe;
mod servers;

use crate::remote::fixtures::{User, catalog};
use crate::support::Outcome;

const LOOPBACK: &str = "--host 127.0.0.1 -p 0";

/// Makes a user whose folder has the catalog `configs`, and the catalog `broken`.
fn user() -> User {
    let user = User::new();
    user.home.write("configs/a/catalog.json", catalog("a"));
    user.home.write(
        "broken/catalog.json",
        catalog("a").replace(r#""defaultChannel":"stable""#, r#""defaultChannel":"gone""#),
    );
    user
}

fn run(user: &User, line: &str) -> Outcome {
    Outcome::of(&mut user.upstream(line))
}
