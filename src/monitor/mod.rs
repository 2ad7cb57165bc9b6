//! The sockets for viewers: the live page, and Groot2.
//!
//! They have a thread of their own, and share no lock with the tree. To learn anything, that
//! thread leaves a question and wakes the host, which answers between two ticks with a cheap copy.
//! Questions are paced, and all encoding and waiting happens here, so no viewer can hold up a tick.

mod asker;
mod connections;
mod control;
mod frames;
mod groot2;
mod watch;
mod web;
mod zmtp;

use std::io;
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::sync::{Arc, OnceLock};
use std::task::Waker;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::sync::{Mutex, mpsc, oneshot};

use self::asker::{Asker, Question};
pub(crate) use self::control::{ControlRequest, PageControl};
use self::watch::Watch;
use crate::mission::{Mission, NamedChange};
use crate::view::page::Snapshot;

/// Where to listen. A port of 0 is off.
pub(crate) struct ViewerPorts {
    pub address: IpAddr,
    pub web: u16,
    pub allows_control: bool,
    /// The one after it is taken too, so it is not the last.
    pub groot2: u16,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum MonitorError {
    #[error("cannot listen on {address} for {purpose}: {cause}")]
    Listen { address: SocketAddr, purpose: &'static str, cause: io::Error },
    #[error("cannot start the thread for viewers: {0}")]
    Thread(#[from] io::Error),
}

/// The host's end. Dropping it closes the sockets.
pub(crate) struct Monitor {
    watch: Watch,
    questions: mpsc::Receiver<Question>,
    controls: mpsc::Receiver<ControlRequest>,
    host: Arc<OnceLock<Waker>>,
    /// For how the run ended, which the page could not ask for in time.
    last_word: Option<oneshot::Sender<(Snapshot, Duration)>>,
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Monitor {
    /// `None`, with no thread and no socket, if both ports are off.
    pub fn open(
        ports: &ViewerPorts,
        mission: &mut Mission,
    ) -> Result<Option<Monitor>, MonitorError> {
        if ports.web == 0 && ports.allows_control {
            log::warn!("`allow_control` is for the page, which needs a `web_port`");
        }
        if ports.web == 0 && ports.groot2 == 0 {
            return Ok(None);
        }
        let listen = |port, purpose| {
            let address = SocketAddr::new(ports.address, port);
            let failed = |cause| MonitorError::Listen { address, purpose, cause };
            let listener = TcpListener::bind(address).map_err(failed)?;
            listener.set_nonblocking(true).map_err(failed)?;
            Ok::<_, MonitorError>(listener)
        };
        let web = (ports.web != 0).then(|| listen(ports.web, "`web_port`")).transpose()?;
        let mut groot2 = None;
        if ports.groot2 != 0 {
            let requests = listen(ports.groot2, "`groot2_port`")?;
            let next = "Groot2, which also takes the port after `groot2_port`";
            groot2 = Some((requests, listen(ports.groot2 + 1, next)?));
            log::info!("Groot2 can connect to {}", SocketAddr::new(ports.address, ports.groot2));
        }
        if web.is_some() {
            mission.inspect();
            log::info!("the live page is at http://{}", SocketAddr::new(ports.address, ports.web));
        }

        let (sender, questions) = mpsc::channel(1);
        let (control_sender, controls) = mpsc::channel(1);
        let asker = Asker {
            questions: Arc::new(Mutex::new(sender)),
            controls: ports.allows_control.then_some(control_sender),
            host: Arc::default(),
        };
        let ((last_word, last_snapshot), (stop, stopped)) =
            (oneshot::channel(), oneshot::channel());
        let host = asker.host.clone();
        let mut builder = tokio::runtime::Builder::new_current_thread();
        builder.enable_all();
        let serve = async move {
            if let Some((requests, notices)) = groot2 {
                tokio::spawn(groot2::serve(requests, notices, asker.clone()));
            }
            if let Some(listener) = web {
                web::serve(listener, asker, last_snapshot).await;
            }
            let _ = stopped.await;
        };
        let thread =
            thread::Builder::new().name("monitor".into()).spawn(move || match builder.build() {
                Ok(runtime) => runtime.block_on(serve),
                Err(cause) => log::error!("{}", MonitorError::Thread(cause)),
            })?;
        Ok(Some(Monitor {
            watch: Watch::new(ports.web != 0),
            questions,
            controls,
            host,
            last_word: Some(last_word),
            thread: Some((stop, thread)),
        }))
    }

    /// Has `waker` called when [`Self::attend`] has a question to answer.
    pub fn set_waker(&mut self, waker: Waker) {
        self.host.get_or_init(|| waker);
    }

    /// The waker is called for these too.
    pub fn take_control(&mut self) -> Option<ControlRequest> {
        self.controls.try_recv().ok()
    }

    pub fn wants_transitions(&self) -> bool {
        self.watch.wants_transitions()
    }

    /// Takes note of a step's transitions, and answers a question if one waits.
    pub fn attend(
        &mut self,
        mission: &Mission,
        transitions: &[Vec<NamedChange>],
        steady: Duration,
    ) {
        self.watch.follow(mission, transitions, steady);
        if let Ok(question) = self.questions.try_recv() {
            question(mission, &mut self.watch);
        }
        if let Some(last_word) = self.last_word.take_if(|_| mission.exit_code().is_some()) {
            let _ = last_word.send(self.watch.snapshot(mission));
        }
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        self.last_word = None;
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
