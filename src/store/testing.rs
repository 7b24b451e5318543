//! Checks the plans of queries, for the unit tests.

use rusqlite::Connection;

use super::{reader, schema};

/// Asserts that each query finds its rows through indexes. It may sort them.
#[track_caller]
pub fn assert_indexed(queries: &[&str]) {
    assert_plans_avoid(queries, &["SCAN", "AUTOMATIC"]);
}

/// Asserts that each query finds its rows through indexes, which also give their order.
#[track_caller]
pub fn assert_indexed_and_unsorted(queries: &[&str]) {
    assert_plans_avoid(queries, &["SCAN", "AUTOMATIC", "TEMP B-TREE"]);
}

#[track_caller]
fn assert_plans_avoid(queries: &[&str], slow_steps: &[&str]) {
    let mut connection = Connection::open_in_memory().unwrap();
    schema::create(&mut connection).unwrap();
    reader::configure(&connection).unwrap();
    for sql in queries {
        let explain = format!("EXPLAIN QUERY PLAN {sql}");
        let mut statement = connection.prepare(&explain).unwrap();
        let steps = statement.raw_query().mapped(|row| row.get("detail"));
        let steps: Vec<String> = steps.map(Result::unwrap).collect();
        let plan = steps.join("\n");
        let is_slow = slow_steps.iter().any(|step| plan.contains(step));
        assert!(plan.contains("SEARCH") && !is_slow, "{sql}\n{plan}");
    }
}
