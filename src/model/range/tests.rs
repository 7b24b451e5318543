use proptest::prelude::*;

use super::*;

fn check(ranges: &[&str], inside: &str, outside: &str) {
    for text in ranges {
        let range = Range::parse(text).unwrap();
        for (versions, expected) in [(inside, true), (outside, false)] {
            for version in versions.split_whitespace() {
                assert_eq!(
                    range.contains(&version::parse(version).unwrap()),
                    expected,
                    "{version} in {text}"
                );
            }
        }
    }
}

#[test]
fn a_range_is_within_another_if_it_has_no_version_that_the_other_lacks() {
    let cases = [
        (">=2.0.0", ">=1.0.0", true),
        (">=1.0.0", ">=1.0.0", true),
        (">=1.0.0", ">1.0.0", false),
        (">=1.0.0", ">=1.0.0 <3.0.0", false),
        (">=1.0.0", ">=1.0.0 !=2.0.0", false),
        ("1.0.0 || 3.0.0", "<2.0.0 || >2.0.0", true),
    ];
    for (inner, outer, expected) in cases {
        let [a, b] = [inner, outer].map(|text| Range::parse(text).unwrap());
        assert_eq!(a.is_within(&b), expected, "{inner} in {outer}");
    }
}

#[test]
fn a_prerelease_is_an_ordinary_point_and_build_metadata_is_ignored() {
    check(
        &["1.0.0", "=1.0.0", "==1.0.0+zzz"],
        "1.0.0 1.0.0+b",
        "1.0.0-rc.1 1.2.0",
    );
    check(
        &["!1.0.0", "!=1.0.0", "!= 1.0.0"],
        "1.0.0-rc.1 1.2.0",
        "1.0.0 1.0.0+b",
    );
    check(
        &[">=1.0.0 <1.3.0", ">= 1.0.0  < 1.3.0"],
        "1.0.0 1.2.5 1.3.0-rc.1",
        "1.0.0-rc.1 1.3.0",
    );
    check(&[">=1.0.0-0 <1.2.0"], "1.0.0-rc.1 1.0.0", "0.9.0 1.2.0");
    check(
        &[">1.0.0 <2.0.0 !1.2.5"],
        "1.2.0 2.0.0-0",
        "1.0.0+b 1.2.5 2.0.0",
    );
    check(
        &["<1.0.0 || >=2.0.0"],
        "0.9.0 1.0.0-rc.1 2.0.0",
        "1.0.0 2.0.0-0",
    );
}

#[test]
fn wildcards_span_a_minor_or_a_major() {
    check(&["1.2.x"], "1.2.0 1.2.5 1.3.0-rc.1", "1.0.0 1.3.0");
    check(&["1.x"], "1.0.0 1.3.0 2.0.0-0", "1.0.0-rc.1 2.0.0");
    check(&[">=1.2.x"], "1.2.0 2.0.0", "1.0.0");
    check(&[">1.2.x"], "1.3.0", "1.2.5 1.3.0-rc.1");
    check(&["<1.2.x"], "1.0.0", "1.2.0");
    check(&["<=1.2.x"], "1.2.5 1.3.0-rc.1", "1.3.0");
    check(&[">1.x"], "2.0.0", "2.0.0-0");
    check(&["<=1.x"], "2.0.0-0", "2.0.0");
}

#[test]
fn olms_accidents_are_kept() {
    check(&["! 1.0.0"], "1.0.0", "1.2.0");
    check(&["> = 1.3.0", ">=1.3.0 *"], "1.3.0 2.0.0-0", "1.3.0-rc.1");
    check(&["1.x.x", "^1.x"], "1.0.0", "1.2.0");
    check(&[">=1.x.5"], "1.2.0", "1.0.0");
    check(
        &["!1.2.x", "!=1.x", "1.0.0 - 1.2.0", ">=1.3.0 | <1.0.0"],
        "",
        "0.1.0 1.0.0 1.2.0 1.3.0 9.0.0",
    );
    check(&["~1.2.x", "v1.2.x", ">=v1.2.x"], "1.2.0", "1.2.5");
    check(&[">=1.0.0-next"], "1.0.0-rc.1 1.0.0", "0.9.0");
    check(&["<1.0.0-rc.x"], "0.9.0", "1.0.0-rc.1");
    check(&["1.0.0 || || 2.0.0"], "1.0.0 2.0.0", "1.5.0");
}

#[test]
fn only_accidents_are_quirks() {
    let quirks = |text| {
        Range::parse(text)
            .unwrap()
            .quirks()
            .iter()
            .map(Quirk::to_string)
            .collect::<Vec<_>>()
    };
    for sound in [
        "1.2.x",
        ">=1.x <=2.3.x",
        ">=1.x.x",
        ">=1.0.0-next",
        ">= 1.0.0  <2.0.0",
    ] {
        assert_eq!(quirks(sound), [""; 0], "{sound}");
    }
    assert_eq!(quirks("1.x.x"), ["OLM reads `1.x.x` as `>=1.0.0 <1.1.0`"]);
    assert_eq!(quirks("~1.2.x"), ["OLM reads `~1.2.x` as `=1.2.0`"]);
    assert_eq!(
        quirks("<1.0.0-rc.x"),
        ["OLM reads `<1.0.0-rc.x` as `<1.0.0-rc.0`"]
    );
    assert_eq!(quirks("1.0.0 - 1.2.0"), ["OLM ignores the stray `-`"]);
}

#[test]
fn other_grammars_are_refused() {
    let invalid = "<1.0.0||>=2.0.0;>=1.0.0<2.0.0;>=1.0.0, <2.0.0;>=1.0.0\t<2.0.0;~1.2.0;^1.2.0;>=v1.0.0;=>1.0.0;\
        >=1.3.0 && <2.0.0;>=1.2;1.2.*;1.2.X;>=01.0.0;>=1.0.0-01;*;x;1; ;;|| 1.0.0;1.0.0 ||;1.x.5;1.0.0-next;\
        >1.0.0-next;<=1.0.0-fix";
    for text in invalid.split(';') {
        assert!(Range::parse(text).is_err(), "{text:?}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn no_text_panics(text in "[0-9x.<>=!| é+-]{0,24}") {
        if let Ok(range) = Range::parse(&text) {
            prop_assert!(!(range.is_empty() && range.contains(&Version::new(1, 0, 0))));
        }
    }

    #[test]
    fn extending_above_agrees_with_trying_every_version(
        text in "((<|<=|>|>=|=|!)1\\.0\\.[0-3](-0)? ){1,4}",
        patch in 0..4u64,
    ) {
        let range = Range::parse(&text).unwrap();
        let mut above = (patch + 1..6).flat_map(|patch| ["-0", "-0.0", ""].map(|pre| format!("1.0.{patch}{pre}")));
        let expected = above.any(|version| range.contains(&version::parse(&version).unwrap()));
        prop_assert_eq!(range.extends_above(&Version::new(1, 0, patch)), expected);
    }
}
