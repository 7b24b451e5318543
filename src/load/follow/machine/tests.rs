//! Each test is a script of events, and the whole log of what the follower does in 100 simulated
//! seconds. Times are in milliseconds, and a load takes 100 of them.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::simulation::Event::{
    self, Damage, DiskFull, Noise, RemoteChange, RemoteReachable, Sighup, SilentWrite, Write,
};
use super::simulation::{EMPTY, INVALID, Simulation};
use crate::load::follow::settings::Schedule;

/// Returns the whole log, the first load included.
fn start(schedule: Schedule, script: &[(u64, Event)]) -> Vec<String> {
    Simulation::new(script).run(schedule)
}

/// Returns the log after an undisturbed first load.
fn follow_with(schedule: Schedule, script: &[(u64, Event)]) -> Vec<String> {
    let mut log = start(schedule, script);
    let later = log.split_off(2);
    assert_eq!(log, ["0 load", "100 serve a"]);
    later
}

fn follow(script: &[(u64, Event)]) -> Vec<String> {
    follow_with(Schedule::default(), script)
}

fn repeated(event: Event, times: RangeInclusive<u64>, interval: usize) -> Vec<(u64, Event)> {
    times.step_by(interval).map(|time| (time, event)).collect()
}

#[test]
fn sources_that_do_not_change_are_never_loaded_again() {
    assert_eq!(follow(&[(1000, Noise)]), [""; 0]);
}

#[test]
fn a_change_is_loaded_while_it_settles_and_served_half_a_second_later() {
    assert_eq!(follow(&[(1000, Write("b"))]), ["1040 load", "1500 serve b"]);
}

#[test]
fn a_change_that_sends_no_event_is_found_by_the_next_poll() {
    let log = follow(&[(1000, SilentWrite("b"))]);
    assert_eq!(log, ["2180 load", "2640 serve b"]);
}

#[test]
fn a_touch_is_no_swap() {
    let log = follow(&[(1000, Write("a"))]);
    assert_eq!(log, ["1040 load", "1500 unchanged"]);
}

#[test]
fn a_quick_burst_of_writes_is_one_load_and_one_swap() {
    let mut script = repeated(Write("half"), 1000..=1390, 10);
    script.push((1400, Write("b")));
    assert_eq!(follow(&script), ["1440 load", "1900 serve b"]);
}

#[test]
fn a_slow_burst_of_writes_wastes_one_load_and_is_one_swap() {
    let mut script = repeated(Write("half"), 1000..=3700, 300);
    script.push((4000, Write("b")));
    assert_eq!(follow(&script), ["1040 load", "4500 load", "4600 serve b"]);
}

#[test]
fn an_error_that_is_gone_before_the_files_settle_is_not_reported() {
    let log = follow(&[(1000, Write(INVALID)), (1499, Write("b"))]);
    assert_eq!(log, ["1040 load", "2000 load", "2100 serve b"]);
}

#[test]
fn files_that_keep_changing_are_reported_and_served_once_they_stop() {
    let log = follow(&repeated(Write("b"), 1000..=12_000, 20));
    let expected = ["11040 fail: keeps changing", "12040 load", "12500 serve b"];
    assert_eq!(log, expected);
}

#[test]
fn a_stream_of_events_causes_at_most_25_checks_a_second() {
    let simulation = Simulation::new(&repeated(Noise, 1000..=2000, 1));
    simulation.run(Schedule::every(Duration::from_secs(3600)));
    // One more follows the first load, one sees the stream's last event, and one ends the run.
    assert_eq!(simulation.wakeups.get(), 25 + 3);
}

#[test]
fn an_invalid_catalog_is_not_tried_again_until_it_changes() {
    let log = follow(&[(1000, Write(INVALID)), (90_000, Write("a"))]);
    let expected = [
        "1040 load",
        "1500 fail: invalid",
        "90040 load",
        "90500 unchanged",
    ];
    assert_eq!(log, expected);
}

#[test]
fn a_transient_failure_is_retried_at_each_remote_poll_until_it_ends() {
    let log = follow(&[
        (500, DiskFull(true)),
        (1000, Write("b")),
        (40_000, DiskFull(false)),
    ]);
    let expected = [
        "1040 load",
        "1500 fail: I/O",
        "30100 load",
        "30200 fail: I/O",
        "60840 load",
        "60940 serve b",
    ];
    assert_eq!(log, expected);
}

#[test]
fn a_suddenly_empty_catalog_is_refused_and_not_retried() {
    let log = follow(&[(1000, Write(EMPTY))]);
    assert_eq!(log, ["1040 load", "1500 fail: suddenly empty"]);
}

#[test]
fn a_catalog_that_is_empty_from_the_start_is_served_and_reloaded() {
    let script = [(0, Write(EMPTY)), (1000, Damage)];
    let expected = ["0 load", "100 serve empty", "2140 load", "2240 serve empty"];
    assert_eq!(start(Schedule::default(), &script), expected);
}

#[test]
fn a_remote_change_needs_no_settling() {
    let log = follow(&[(1000, RemoteChange)]);
    assert_eq!(log, ["1000 load", "1100 serve a"]);
}

#[test]
fn a_remote_source_that_fails_holds_up_no_local_change_and_causes_no_load() {
    let log = follow(&[
        (1000, RemoteReachable(false)),
        (2000, Write("b")),
        (40_000, RemoteReachable(true)),
    ]);
    let expected = [
        "1000 poll failed",
        "2040 load",
        "2500 serve b",
        "40000 poll recovered",
    ];
    assert_eq!(log, expected);
}

#[test]
fn a_fallback_is_retried_until_it_is_replaced_though_nothing_is_watched() {
    let script = [(0, RemoteReachable(false)), (40_000, RemoteReachable(true))];
    let log = start(Schedule::unwatched(), &script);
    let events: Vec<_> = log
        .iter()
        .map(|line| line.split_once(' ').unwrap().1)
        .collect();
    let expected = [
        "load",
        "serve a",
        "poll failed",
        "load",
        "fail: I/O",
        "poll recovered",
        "load",
        "serve a",
    ];
    assert_eq!(events, expected);
}

#[test]
fn sighup_reloads_at_once_even_if_nothing_seems_changed() {
    assert_eq!(follow(&[(1000, Sighup)]), ["1000 load", "1100 unchanged"]);

    let log = follow(&[(999, SilentWrite("b")), (1000, Sighup)]);
    assert_eq!(log, ["1000 load", "1100 serve b"]);
}

#[test]
fn a_load_for_sighup_that_the_files_change_under_is_done_again() {
    let log = follow(&[(1000, Sighup), (1050, Write("b"))]);
    assert_eq!(log, ["1000 load", "1600 load", "1700 serve b"]);
}

#[test]
fn sighup_during_a_reload_causes_another() {
    let log = follow(&[(1000, Write("b")), (1200, Sighup)]);
    let expected = ["1040 load", "1500 serve b", "1540 load", "1640 unchanged"];
    assert_eq!(log, expected);
}

#[test]
fn without_watching_only_sighup_reloads() {
    let script = [(1000, Write("b")), (90_000, Sighup)];
    let log = follow_with(Schedule::unwatched(), &script);
    assert_eq!(log, ["90000 load", "90100 serve b"]);
}

#[test]
fn a_damaged_snapshot_is_rebuilt_even_without_watching() {
    let log = follow_with(Schedule::unwatched(), &[(1000, Damage)]);
    assert_eq!(log, ["2100 load", "2200 serve a"]);
}

#[test]
fn a_damaged_snapshot_that_cannot_be_rebuilt_is_tried_once_an_interval() {
    let log = follow(&[
        (500, DiskFull(true)),
        (1000, Damage),
        (5000, DiskFull(false)),
    ]);
    let expected = [
        "2140 load",
        "2240 fail: I/O",
        "4320 load",
        "4420 fail: I/O",
        "6500 load",
        "6600 serve a",
    ];
    assert_eq!(log, expected);
}

#[test]
fn a_first_load_that_fails_is_final() {
    let log = start(Schedule::default(), &[(0, Write(INVALID))]);
    assert_eq!(log, ["0 load", "100 exit"]);
}

#[test]
fn a_first_load_that_the_files_changed_under_is_done_again_once_they_settle() {
    for at_first in ["half", INVALID] {
        let script = [(0, Write(at_first)), (50, Write("half")), (400, Write("b"))];
        let log = start(Schedule::unwatched(), &script);
        assert_eq!(log, ["0 load", "1100 load", "1200 serve b"]);
    }
}

#[test]
fn a_first_load_waits_ten_seconds_at_most_and_what_it_missed_is_followed() {
    let mut script = repeated(Write("half"), 50..=10_050, 100);
    script.push((10_150, Write("b")));
    let expected = [
        "0 load",
        "10100 load",
        "10200 serve half",
        "10240 load",
        "10700 serve b",
    ];
    assert_eq!(start(Schedule::default(), &script), expected);
}
