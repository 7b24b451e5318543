//! Which `registries.conf` files are read, and what `blocked` does to a mirror.

use super::fixtures::{User, package_names};
use super::images::Image;
use super::mock::Mock;
use super::registry::holding;
use crate::support::Outcome;

const CONF: &str = ".config/containers/registries.conf";

/// A registry and a mirror, which tell themselves apart by the package that they serve.
struct Registries {
    origin: Mock,
    mirror: Mock,
}

impl Registries {
    fn start() -> Self {
        Self {
            origin: Mock::start(holding(Image::of("origin"))),
            mirror: Mock::start(holding(Image::of("mirror"))),
        }
    }

    fn without_mirror(&self) -> String {
        format!("[[registry]]\nlocation = '{}'\n", self.origin.address)
    }

    fn with_mirror(&self) -> String {
        let table = self.without_mirror();
        format!(
            "{table}mirror = [{{location = '{}'}}]\n",
            self.mirror.address
        )
    }

    fn pull(&self, user: &User, variables: &[(&str, &str)]) -> Outcome {
        let image = format!("{}/catalog:v1", self.origin.address);
        let mut command = user.command(&["render", "--use-http", &image]);
        Outcome::of(command.envs(variables.iter().copied()))
    }
}

#[test]
fn a_blocked_mirror_is_passed_over() {
    let registries = Registries::start();
    let user = User::new();
    let block = format!(
        "[[registry]]\nlocation = '{}'\nblocked = true\n",
        registries.mirror.address
    );
    user.home.write(CONF, registries.with_mirror() + &block);
    assert_eq!(package_names(registries.pull(&user, &[])), "origin");
    assert!(registries.mirror.requests().is_empty());
}

#[test]
fn a_mirror_needs_a_location() {
    let registries = Registries::start();
    let user = User::new();
    let text = registries.without_mirror() + "mirror = [{location = ''}]\n";
    user.home.write(CONF, text);
    registries
        .pull(&user, &[])
        .fails_with(&[CONF, "line 3", "`location` is empty"]);
}

#[test]
fn xdg_config_home_moves_the_users_folder() {
    let registries = Registries::start();
    let user = User::new();
    user.home
        .write("moved/containers/registries.conf", registries.with_mirror());
    let moved = format!("{}/moved", user.home.arg());
    let outcome = registries.pull(&user, &[("XDG_CONFIG_HOME", &moved)]);
    assert_eq!(package_names(outcome), "mirror");
}

#[test]
fn one_variable_replaces_the_usual_files_and_the_other_is_read_last() {
    let registries = Registries::start();
    let user = User::new();
    user.home
        .write(&format!("{CONF}.d/z.conf"), registries.with_mirror())
        .write("mirrored.conf", registries.with_mirror())
        .write("direct.conf", registries.without_mirror())
        .write("empty.conf", "");
    let cases = [
        ("", "", "mirror"),
        ("empty.conf", "", "origin"),
        ("", "empty.conf", "mirror"),
        ("", "direct.conf", "origin"),
        ("direct.conf", "mirrored.conf", "mirror"),
    ];
    for (file, last_file, expected) in cases {
        let variables = [
            ("CONTAINERS_REGISTRIES_CONF", file),
            ("CONTAINERS_REGISTRIES_CONF_OVERRIDE", last_file),
        ];
        let served = package_names(registries.pull(&user, &variables));
        assert_eq!(served, expected, "{variables:?}");
    }
}

#[test]
fn a_variable_that_names_no_file_is_an_error() {
    let registries = Registries::start();
    for variable in [
        "CONTAINERS_REGISTRIES_CONF",
        "CONTAINERS_REGISTRIES_CONF_OVERRIDE",
    ] {
        registries
            .pull(&User::new(), &[(variable, "typo.conf")])
            .fails_with(&["typo.conf", "no such file", variable]);
    }
    assert!(registries.origin.requests().is_empty());
}
