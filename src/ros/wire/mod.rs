//! Publishers, subscriptions, clients and servers of types named at run time, carrying CDR bytes.
//!
//! Nothing here waits, and nothing needs an executor: the host looks into each [`Inbox`] and
//! [`Pending`] after a spin. A spin brings one item for each entity, so r2r's small channels, which
//! would drop the newest, never fill. A backlog stays in the middleware, which drops the oldest.

mod erased;
mod slots;
mod type_support;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use futures::future::BoxFuture;
use futures::{FutureExt, Stream, StreamExt};
use r2r::{Node, QosProfile};

use self::erased::{AnyClient, Respond};
use self::slots::Outgoing;
use self::type_support::{MessageSupport, ServiceSupport};
use super::error::Result;

/// Deeper than the usual 10, since a tree may start or halt many goals in one tick.
pub(super) const SERVICE_QOS: QosProfile = QosProfile::services_default().keep_last(256);

/// Reliable, and the last message is kept for those who come late.
pub(super) const LATCHED_QOS: QosProfile = QosProfile::default().keep_last(1).transient_local();

/// The messages or requests that have arrived. More may come after it has returned `None`.
pub(super) struct Inbox<T> {
    stream: Box<dyn Stream<Item = T> + Unpin + Send>,
    has_mail: Arc<Flag>,
}

/// Raised by a stream. Most inboxes are empty after a spin, and polling them would delay a reaction.
struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Release);
    }
}

impl<T> Inbox<T> {
    pub fn new(stream: impl Stream<Item = T> + Unpin + Send + 'static) -> Self {
        Inbox { stream: Box::new(stream), has_mail: Arc::new(Flag(true.into())) }
    }

    pub fn take(&mut self) -> Option<T> {
        if !self.has_mail.0.swap(false, Ordering::Acquire) {
            return None;
        }
        let waker = Waker::from(self.has_mail.clone());
        let Poll::Ready(item) = self.stream.poll_next_unpin(&mut Context::from_waker(&waker))
        else {
            return None;
        };
        // A stream wakes only those who have found it empty.
        waker.wake();
        item
    }
}

/// An answer that may yet come.
pub(super) struct Pending<T>(Option<BoxFuture<'static, r2r::Result<T>>>);

impl<T> Pending<T> {
    pub fn new(answer: impl Future<Output = r2r::Result<T>> + Send + 'static) -> Self {
        Pending(Some(Box::pin(answer)))
    }

    /// The answer, once. If r2r has dropped the question, it is no longer awaited either.
    pub fn take(&mut self) -> Option<T> {
        let answer = self.0.as_mut()?.now_or_never()?;
        self.0 = None;
        answer.ok()
    }

    pub fn is_awaited(&self) -> bool {
        self.0.is_some()
    }
}

pub(super) struct Publisher {
    inner: r2r::Publisher<Outgoing>,
    support: MessageSupport,
}

impl Publisher {
    pub fn open(node: &mut Node, name: &str, type_name: &str, qos: QosProfile) -> Result<Self> {
        let support = MessageSupport::load(type_name)?;
        slots::next_publisher_has(support.handle);
        Ok(Publisher { inner: node.create_publisher(name, qos)?, support })
    }

    pub fn publish(&self, cdr: &[u8]) -> Result<()> {
        // SAFETY: the publisher was opened with this type.
        unsafe { slots::sending(&self.support, cdr, || self.inner.publish(&Outgoing)) }
    }

    pub fn has_subscribers(&self) -> bool {
        self.inner.get_inter_process_subscription_count().is_ok_and(|count| count > 0)
    }
}

pub(super) struct Subscription(Inbox<Option<Vec<u8>>>);

impl Subscription {
    pub fn open(node: &mut Node, name: &str, type_name: &str, qos: QosProfile) -> Result<Self> {
        let slot = slots::SUBSCRIPTIONS.bind(&MessageSupport::load(type_name)?)?;
        Ok(Subscription(erased::SUBSCRIBE.as_flattened()[slot](node, name, qos)?))
    }

    pub fn take(&mut self) -> Option<Vec<u8>> {
        self.0.take()?
    }
}

/// A response, which is absent if the middleware could not serialize it.
pub(super) type Response = Pending<Option<Vec<u8>>>;

pub(super) struct Client {
    inner: Box<dyn AnyClient>,
    request: MessageSupport,
}

impl Client {
    pub fn open(node: &mut Node, name: &str, type_name: &str) -> Result<Self> {
        let support = ServiceSupport::load(type_name)?;
        let slot = slots::CLIENTS.bind(&support.response)?;
        slots::next_service_has(support.handle);
        let inner = erased::CLIENT.as_flattened()[slot](node, name, SERVICE_QOS)?;
        Ok(Client { inner, request: support.request })
    }

    pub fn call(&self, cdr: &[u8]) -> Result<Response> {
        // SAFETY: the client was opened with the service that has this request.
        unsafe { slots::sending(&self.request, cdr, || self.inner.request()) }
    }

    /// Is answered at the start of the first spin that finds a server.
    pub fn probe(&self) -> r2r::Result<Pending<()>> {
        self.inner.probe()
    }
}

pub(super) struct Server {
    requests: Inbox<(Option<Vec<u8>>, Respond)>,
    response: Arc<MessageSupport>,
}

impl Server {
    pub fn open(node: &mut Node, name: &str, type_name: &str) -> Result<Self> {
        let support = ServiceSupport::load(type_name)?;
        let slot = slots::SERVERS.bind(&support.request)?;
        slots::next_service_has(support.handle);
        let requests = erased::SERVE.as_flattened()[slot](node, name, SERVICE_QOS)?;
        Ok(Server { requests, response: Arc::new(support.response) })
    }

    pub fn take(&mut self) -> Option<(Vec<u8>, Responder)> {
        let (request, respond) = self.requests.take()?;
        Some((request?, Responder { respond, response: self.response.clone() }))
    }
}

/// The way back to the client that sent one request.
pub(super) struct Responder {
    respond: Respond,
    response: Arc<MessageSupport>,
}

impl Responder {
    pub fn respond(self, cdr: &[u8]) -> Result<()> {
        // SAFETY: the request came to a server of the service that has this response.
        unsafe { slots::sending(&self.response, cdr, self.respond) }
    }
}
