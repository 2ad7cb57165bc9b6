//! Accepting connections, of which only so many are kept.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;

/// One more ends the oldest, so that peers that have hung can neither pile up nor lock others out.
const MAX_CONNECTIONS: usize = 32;

/// An error such as a lack of file descriptors would come again at once.
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Connections(VecDeque<JoinHandle<()>>);

impl Connections {
    /// Gives each connection a task, for as long as this is polled.
    pub async fn accept<F: Future<Output: Send> + Send + 'static>(
        &mut self,
        listener: std::net::TcpListener,
        serve: impl Fn(TcpStream) -> F,
    ) {
        let listener = match TcpListener::from_std(listener) {
            Ok(listener) => listener,
            Err(cause) => return log::error!("cannot accept viewers: {cause}"),
        };
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                continue;
            };
            self.0.retain(|task| !task.is_finished());
            let excess = (self.0.len() + 1).saturating_sub(MAX_CONNECTIONS);
            self.0.drain(..excess).for_each(|oldest| oldest.abort());
            let _ = stream.set_nodelay(true);
            let served = serve(stream);
            self.0.push_back(tokio::spawn(async { drop(served.await) }));
        }
    }

    pub async fn ended(self) {
        futures::future::join_all(self.0).await;
    }
}
