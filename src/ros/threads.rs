//! The three threads that take turns with the host.
//!
//! - The main thread owns the r2r node and sleeps in `spin_once`. It steps the runner itself when a
//!   message comes, so a reaction crosses no thread.
//! - The pacer steps the runner when a tick is due. It could be a time-out of the spin instead, but
//!   r2r builds a new wait set for each spin, which costs far more than a tick.
//! - The third drives a tokio runtime, for signals and for users' async nodes.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::task::{Wake, Waker};
use std::thread::{self, Scope, Thread};
use std::time::Instant;

use futures::future::select_all;
use r2r::std_msgs::msg::Empty;
use r2r::{Node, Publisher};
use tokio::runtime::{Handle, Runtime};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::Notify;

use super::error::{Result, sent};
use super::host::Host;
use super::wire::{Inbox, LATCHED_QOS};

/// Every thread may tick, so each gets what the main thread usually has.
const STACK_SIZE: usize = 8 << 20;

/// The runtime, which catches the signals that stop the node from the moment that it exists.
pub(super) struct Background {
    runtime: Runtime,
    signals: Vec<Signal>,
}

impl Background {
    pub fn new() -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let _context = runtime.enter();
        let mut signals = vec![signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
        // A dropped SSH session must not leave the robot driving. Under `nohup` the node stays up.
        if !is_ignored(libc::SIGHUP) {
            signals.push(signal(SignalKind::hangup())?);
        }
        Ok(Background { runtime, signals })
    }

    pub fn handle(&self) -> Handle {
        self.runtime.handle().clone()
    }
}

fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Runs the host until it is over, and returns its exit code once all threads have ended.
pub(super) fn run(node: &mut Node, mut host: Host, background: &mut Background) -> Result<u8> {
    let pacer = Arc::new(Pacer::default());
    host.set_waker(Waker::from(pacer.clone()));
    // r2r has no guard conditions, so a message to ourselves is what cuts a spin short.
    let mut wake_ups = Inbox::new(node.subscribe::<Empty>("~/_wake", LATCHED_QOS)?);
    let state = State {
        host,
        spin_waker: node.create_publisher("~/_wake", LATCHED_QOS)?,
        spin_until: Instant::now(),
        pace_at: None,
        is_over: false,
    };
    let shared =
        Shared { queue: Mutex::new(()), state: Mutex::new(state), pacer, over: Notify::new() };
    let runtime = background.handle();

    thread::scope(|scope| {
        let _finish = Finish(&shared);
        spawn(scope, "pacer", &shared, || pace(&shared, &runtime))?;
        spawn(scope, "tokio", &shared, || catch_signals(&shared, background))?;
        loop {
            let mut state = shared.lock();
            if state.is_over {
                panic!("another thread of the node has panicked");
            }
            state.host.after_spin(node);
            while wake_ups.take().is_some() {}
            if let Some(code) = state.host.exit_code() {
                return Ok(code);
            }
            let until = state.host.next_spin();
            state.spin_until = until;
            shared.rouse_others(state);
            node.spin_once(until.saturating_duration_since(Instant::now()));
        }
    })
}

fn pace(shared: &Shared, runtime: &Handle) {
    let _context = runtime.enter();
    shared.pacer.0.get_or_init(thread::current);
    loop {
        let mut state = shared.lock();
        if state.is_over {
            return;
        }
        state.host.step();
        let next = state.host.next_step();
        state.pace_at = next;
        shared.rouse_others(state);
        match next {
            Some(time) => thread::park_timeout(time.saturating_duration_since(Instant::now())),
            None => thread::park(),
        }
    }
}

fn catch_signals(shared: &Shared, Background { runtime, signals }: &mut Background) {
    // The runtime is left before each stop, so that a node's halt may block on it.
    while runtime.block_on(async {
        tokio::select! {
            _ = select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))) => true,
            () = shared.over.notified() => false,
        }
    }) {
        let _context = runtime.enter();
        let mut state = shared.lock();
        state.host.shut_down();
        shared.rouse_others(state);
    }
}

fn spawn<'scope>(
    scope: &'scope Scope<'scope, '_>,
    name: &str,
    shared: &'scope Shared,
    work: impl FnOnce() + Send + 'scope,
) -> Result<()> {
    let builder = thread::Builder::new().name(name.into()).stack_size(STACK_SIZE);
    builder.spawn_scoped(scope, move || {
        let _finish = Finish(shared);
        work();
    })?;
    Ok(())
}

struct Shared {
    /// Held while waiting for `state`. A thread that unlocks and locks again at once then has to
    /// let the waiting one go first, so a busy tree cannot shut out events or signals.
    queue: Mutex<()>,
    state: Mutex<State>,
    pacer: Arc<Pacer>,
    over: Notify,
}

struct State {
    host: Host,
    spin_waker: Publisher<Empty>,
    /// When the main thread and the pacer will wake by themselves.
    spin_until: Instant,
    pace_at: Option<Instant>,
    is_over: bool,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        let _place = self.queue.lock();
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends a turn, and wakes each thread that is now needed sooner than it had planned.
    fn rouse_others(&self, mut state: MutexGuard<State>) {
        let spin = state.host.next_spin();
        if spin < state.spin_until {
            state.spin_until = spin;
            sent("~/_wake", state.spin_waker.publish(&Empty {}));
        }
        let step = state.host.next_step();
        if step.is_some_and(|step| state.pace_at.is_none_or(|planned| step < planned)) {
            state.pace_at = step;
            drop(state);
            self.pacer.wake_by_ref();
        }
    }
}

/// Ends the other threads with this one, even if it panics.
struct Finish<'a>(&'a Shared);

impl Drop for Finish<'_> {
    fn drop(&mut self) {
        self.0.lock().is_over = true;
        self.0.pacer.wake_by_ref();
        self.0.over.notify_one();
    }
}

/// The pacer's thread, once it runs. Its first turn covers any wake-up before that.
#[derive(Default)]
struct Pacer(OnceLock<Thread>);

impl Wake for Pacer {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if let Some(thread) = self.0.get() {
            thread.unpark();
        }
    }
}
