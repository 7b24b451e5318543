//! Stands in front of a server on the loopback interface, and makes it hang or go away in the
//! middle of a reply.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};

use crate::support::eventually;

/// What happens to each connection after this many bytes from the server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Hang(usize),
    Cut(usize),
}

struct State {
    server: SocketAddr,
    fault: Option<Fault>,
    has_struck: bool,
}

#[derive(Clone)]
pub struct Relay {
    pub address: SocketAddr,
    state: Arc<(Mutex<State>, Condvar)>,
}

impl Relay {
    pub fn to(server: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = Arc::new((
            Mutex::new(State {
                server,
                fault: None,
                has_struck: false,
            }),
            Condvar::new(),
        ));
        let relay = Self {
            address: listener.local_addr().unwrap(),
            state,
        };
        let shared = relay.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let relay = shared.clone();
                std::thread::spawn(move || (relay.carry(&client), client.shutdown(Shutdown::Both)));
            }
        });
        relay
    }

    /// Also closes the connections that hang.
    pub fn set(&self, server: SocketAddr, fault: Option<Fault>) {
        *self.state.0.lock().unwrap() = State {
            server,
            fault,
            has_struck: false,
        };
        self.state.1.notify_all();
    }

    pub async fn strikes(&self) {
        eventually("the fault strikes", async || {
            self.state.0.lock().unwrap().has_struck.then_some(())
        })
        .await;
    }

    fn carry(&self, mut client: &TcpStream) -> io::Result<()> {
        let address = self.state.0.lock().unwrap().server;
        let mut server = TcpStream::connect(address)?;
        let mut from = client.try_clone()?;
        let mut to = server.try_clone()?;
        std::thread::spawn(move || (io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
        let mut buffer = [0; 4096];
        let mut sent = 0;
        while let count @ 1.. = server.read(&mut buffer)? {
            let mut state = self.state.0.lock().unwrap();
            if let Some(fault @ (Fault::Hang(limit) | Fault::Cut(limit))) = state.fault
                && sent + count > limit
            {
                client.write_all(&buffer[..limit.saturating_sub(sent)])?;
                state.has_struck = true;
                drop(self.state.1.wait_while(state, |state| {
                    fault == Fault::Hang(limit) && state.fault == Some(fault)
                }));
                break;
            }
            drop(state);
            client.write_all(&buffer[..count])?;
            sent += count;
        }
        Ok(())
    }
}
