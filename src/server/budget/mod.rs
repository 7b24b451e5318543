//! One memory budget for all clients, on both ports.
//!
//! Whatever the server holds for a connection is reserved in its name. Large replies wait their
//! turn while too many are unsent, and room is made by shedding, that is closing, the connections
//! that have stalled longest. Nobody is shed while there is room.
//!
//! [`usage`] is what is known of one connection, and [`ledger`] decides between connections. The
//! rest of the server reserves through a [`Client`].

mod body;
mod client;
mod ledger;
mod socket;
#[cfg(test)]
mod tests;
mod usage;

pub use self::body::MeteredReply;
pub use self::client::{Client, Reservation};
pub use self::ledger::{Ledger, Workload};
pub use self::socket::{MAX_BUFFERED_INPUT_BYTES, MeteredSocket};
pub use self::usage::{Protocol, Purpose};
