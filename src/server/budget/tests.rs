//! Who is shed, on a simulated clock.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::{Client, Ledger, Protocol, Purpose, Workload};

const MIB: usize = 1 << 20;

#[tokio::test(start_paused = true)]
async fn unused_connections_are_shed_before_a_client_that_reads() {
    let ledger = Arc::new(Ledger::default());
    let connect = || Client::new(&ledger, Protocol::Grpc);
    let known = connect();
    known.note_finished_request();
    let unused: Vec<Client> = (0..500).map(|_| connect()).collect();
    sleep(Duration::from_secs(1)).await;

    let probe = connect();
    let reader = connect();
    let _replies = reader.reserve(Purpose::Reply, 18 * MIB);
    assert!(unused.iter().any(Client::is_shed));
    assert!(!reader.is_shed() && !known.is_shed() && !probe.is_shed());
}

/// Tells whether a reply gets room within a minute, while another client holds all of it and reads
/// just fast enough not to stall.
async fn gets_room_beside_a_slow_reader(workload: Workload) -> bool {
    let ledger = Arc::new(Ledger::default());
    let slow = Client::new(&ledger, Protocol::Grpc);
    tokio::spawn(async move {
        let _replies = slow.reserve(Purpose::Reply, 13 * MIB);
        while !slow.is_shed() {
            slow.note_transfer(1 << 10);
            sleep(Duration::from_secs(1)).await;
        }
    });
    tokio::task::yield_now().await;

    let client = Client::new(&ledger, Protocol::Grpc);
    let admission = client.admit_reply(workload, MIB);
    timeout(Duration::from_secs(60), admission).await.is_ok()
}

#[tokio::test(start_paused = true)]
async fn a_slow_reader_gives_way_to_a_call_but_not_to_a_download() {
    assert!(gets_room_beside_a_slow_reader(Workload::Call).await);
    assert!(!gets_room_beside_a_slow_reader(Workload::Download).await);
}
