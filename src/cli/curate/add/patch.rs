//! A change as a unified diff, which `patch -p0` applies.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader};

use anyhow::Context;
use similar::TextDiff;

use super::cannot;
use super::files::{Change, Splice};
use crate::model::names::Plain;

const CONTEXT: usize = 3;

/// Whole lines of a file around some splices.
#[derive(Default)]
struct Window {
    /// How many lines, and how many bytes, come before it.
    line: usize,
    offset: u64,
    bytes: Vec<u8>,
}

pub fn unified(change: &Change) -> anyhow::Result<String> {
    let path = Plain(&change.path.to_string_lossy()).to_string();
    let mut patch = format!(
        "--- {}\n+++ {path}\n",
        if change.is_new { "/dev/null" } else { &path }
    );
    let windows = if change.is_new {
        Ok(vec![Window::default()])
    } else {
        windows(change)
    };
    let mut gained = 0;
    for Window {
        line,
        offset,
        bytes,
    } in windows.with_context(|| cannot("read", &change.path))?
    {
        let mut new = bytes.clone();
        let is_inside =
            |splice: &&Splice| splice.start >= offset && splice.end <= offset + bytes.len() as u64;
        for Splice { start, end, text } in change.splices.iter().rev().filter(is_inside) {
            new.splice(
                (start - offset) as usize..(end - offset) as usize,
                text.bytes(),
            );
        }
        let (old, new) = (
            String::from_utf8_lossy(&bytes),
            String::from_utf8_lossy(&new),
        );
        let diff = TextDiff::from_lines(&*old, &*new);
        for hunk in diff.unified_diff().context_radius(CONTEXT).iter_hunks() {
            let (Some(first), Some(last)) = (hunk.ops().first(), hunk.ops().last()) else {
                continue;
            };
            let [old_start, new_start] = [first.old_range().start, first.new_range().start];
            let (old_count, new_count) = (
                last.old_range().end - old_start,
                last.new_range().end - new_start,
            );
            let old_line = line + old_start + usize::from(old_count > 0);
            let new_line = (line + new_start + 1).saturating_add_signed(gained);
            let text = hunk.to_string();
            let body = text.split_once('\n').map_or("", |(_, body)| body);
            patch += &format!("@@ -{old_line},{old_count} +{new_line},{new_count} @@\n{body}");
        }
        gained += new.lines().count() as isize - old.lines().count() as isize;
    }
    Ok(patch)
}

/// The lines that the splices touch, with their context. Windows that would meet are one.
fn windows(change: &Change) -> io::Result<Vec<Window>> {
    let mut windows: Vec<Window> = Vec::new();
    let mut reader = BufReader::new(File::open(&change.path)?);
    let mut recent: VecDeque<Vec<u8>> = VecDeque::new();
    let (mut offset, mut owed) = (0, 0);
    for number in 0.. {
        let mut line = Vec::new();
        let end = offset + reader.read_until(b'\n', &mut line)? as u64;
        if end == offset {
            break;
        }
        if change
            .splices
            .iter()
            .any(|splice| splice.start < end && offset < splice.end)
        {
            let before = Vec::from(std::mem::take(&mut recent));
            let start = offset - before.iter().map(|line| line.len() as u64).sum::<u64>();
            if windows
                .last()
                .is_none_or(|last| last.offset + (last.bytes.len() as u64) < start)
            {
                windows.push(Window {
                    line: number - before.len(),
                    offset: start,
                    bytes: Vec::new(),
                });
            }
            line = [before.concat(), line].concat();
            owed = 2 * CONTEXT + 1;
        }
        match windows.last_mut().filter(|_| owed > 0) {
            Some(window) => {
                window.bytes.extend(line);
                owed -= 1;
            }
            None => {
                recent.push_back(line);
                recent.drain(..recent.len().saturating_sub(CONTEXT));
            }
        }
        offset = end;
    }
    Ok(windows)
}
