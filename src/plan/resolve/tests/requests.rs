//! How Subscriptions are written on a command line, and how they join those of a cluster.

use super::*;

#[test]
fn a_channel_may_have_an_at_sign_in_its_name() {
    let round = ask("x@y:a1, x@y:a2<a1", "", "a/x@y@a1");
    assert_eq!(bundles(&round), "a1");
    assert_eq!(round.install[0].channel, "x@y");
}

#[test]
fn no_part_of_a_subscription_may_be_empty() {
    for text in ["", "/stable", "a/", "a@", "a/@a1"] {
        let error = text.parse::<Subscription>().unwrap_err();
        assert_eq!(
            error.to_string(),
            format!("`{text}` is not PACKAGE[/CHANNEL][@BUNDLE]")
        );
    }
}

#[test]
fn subscribing_changes_only_the_subscriptions_that_were_there_before() {
    let mut request = request(&Sketch::new(LINE), "", "a/stable@a1 b/stable");
    let changes = ["a", "b/beta@b2", "c/stable", "c/beta"];
    request.subscribe(changes.map(|text| text.parse().unwrap()));
    let subscriptions: Vec<_> = request
        .subscriptions
        .iter()
        .map(|spec| {
            (
                spec.package.as_str(),
                spec.channel.as_deref(),
                spec.starting_csv.as_deref(),
            )
        })
        .collect();
    let expected = [
        ("a", Some("stable"), None),
        ("b", Some("beta"), Some("b2")),
        ("c", Some("stable"), None),
        ("c", Some("beta"), None),
    ];
    assert_eq!(subscriptions, expected);
}
