//! The live page: `/` is the page, and `/events` a stream of server-sent events for it.

use std::convert::Infallible;
use std::net::{IpAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use futures::stream;
use http_body_util::{Either, Full, StreamBody};
use hyper::body::{Body, Bytes, Frame, Incoming};
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::http::uri::Authority;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use serde::Serialize;
use tokio::net::TcpStream;
use tokio::sync::{Notify, oneshot, watch};
use tokio::time::{sleep, timeout};

use super::asker::Asker;
use super::connections::Connections;
use crate::view::page::{self, PageOutline, Snapshot};

const FRAME_PERIOD: Duration = Duration::from_millis(100);
/// Silence for longer than this tells the page that the connection is down.
const HEARTBEAT: Duration = Duration::from_secs(2);
/// How long an exit waits for viewers to take the last frame.
const LAST_FRAME_WAIT: Duration = Duration::from_millis(250);
/// The most that is read of a request, and queued for a viewer beyond one frame.
const BUFFER_BYTES: usize = 16 << 10;

/// The newest events. All viewers share them, and a slow one misses those in between.
#[derive(Clone, Default, PartialEq)]
struct Events {
    tree: Bytes,
    frame: Bytes,
}

struct Viewers {
    /// Counts as a receiver, beside those of viewers.
    events: watch::Receiver<Events>,
    arrival: Notify,
    host_name: String,
}

pub(super) async fn serve(
    listener: TcpListener,
    asker: Asker,
    last_word: oneshot::Receiver<Snapshot>,
) {
    let (sender, events) = watch::channel(Events::default());
    let viewers = Arc::new(Viewers { events, arrival: Notify::new(), host_name: host_name() });
    let mut frames = FrameSender { sender, outline: None };
    let mut connections = Connections::default();
    let last = tokio::select! {
        () = connections.accept(listener, |stream| converse(stream, viewers.clone())) => None,
        () = frames.follow(&asker, &viewers.arrival) => None,
        last = last_word => last.ok(),
    };
    last.into_iter().for_each(|snapshot| frames.publish(snapshot));
    drop(frames);
    let _ = timeout(LAST_FRAME_WAIT, connections.ended()).await;
}

struct FrameSender {
    sender: watch::Sender<Events>,
    outline: Option<Arc<PageOutline>>,
}

impl FrameSender {
    /// Asks the host only while someone watches.
    async fn follow(&mut self, asker: &Asker, arrival: &Notify) {
        loop {
            while self.sender.receiver_count() == 1 {
                // The next viewer must not be shown what has gone stale meanwhile.
                self.sender.send_modify(|events| events.frame.clear());
                arrival.notified().await;
            }
            let Some(snapshot) = asker.ask(|mission, watch| watch.snapshot(mission)).await else {
                return;
            };
            self.publish(snapshot);
            sleep(FRAME_PERIOD).await;
        }
    }

    fn publish(&mut self, snapshot: Snapshot) {
        let outline = &snapshot.outline;
        let before = self.outline.replace(outline.clone());
        let tree = if before.is_some_and(|before| Arc::ptr_eq(&before, outline)) {
            self.sender.borrow().tree.clone()
        } else {
            event("tree", outline)
        };
        let events = Events { tree, frame: event("frame", &snapshot.into_frame()) };
        self.sender.send_if_modified(|shown| std::mem::replace(shown, events.clone()) != events);
    }
}

fn event(name: &str, data: &impl Serialize) -> Bytes {
    format!("event: {name}\ndata: {}\n\n", page::json(data)).into()
}

/// For one viewer: the tree whenever it is another, and the newest frame whenever it can take one.
fn event_stream(viewers: &Viewers) -> impl Body<Data = Bytes, Error = Infallible> + use<> {
    let mut events = viewers.events.clone();
    events.mark_changed();
    viewers.arrival.notify_one();
    StreamBody::new(stream::unfold((events, Bytes::new()), async |(mut events, mut known)| {
        let bytes = match timeout(HEARTBEAT, events.changed()).await {
            Err(_) => event("alive", &()),
            Ok(Err(_)) => return None,
            Ok(Ok(())) => {
                let Events { tree, frame } = events.borrow_and_update().clone();
                if frame.is_empty() || tree == known {
                    frame
                } else {
                    known = tree;
                    [known.clone(), frame].concat().into()
                }
            }
        };
        Some((Ok(Frame::data(bytes)), (events, known)))
    }))
}

async fn converse(stream: TcpStream, viewers: Arc<Viewers>) {
    let Ok(own) = stream.local_addr() else { return };
    let service = service_fn(|request| {
        std::future::ready(Ok::<_, Infallible>(respond(&request, own.ip(), &viewers)))
    });
    let mut http = http1::Builder::new();
    http.keep_alive(false).max_buf_size(BUFFER_BYTES);
    // hyper has answered a bad request by the time that it reports it.
    let _ = http.serve_connection(TokioIo::new(stream), service).await;
}

fn respond(
    request: &Request<Incoming>,
    own: IpAddr,
    viewers: &Viewers,
) -> Response<impl Body<Data = Bytes, Error: Into<Box<dyn std::error::Error + Send + Sync>>> + use<>>
{
    let text = |text: String| Either::Left(Full::from(text));
    let refuse = |status, why: &str| (status, "text/plain", text(format!("{why}\n")));
    let (status, content_type, body) = match request.uri().path() {
        _ if !is_addressed_to(request.headers(), own, &viewers.host_name) => refuse(
            StatusCode::FORBIDDEN,
            "Open this page by the robot's IP address, its host name or `localhost`, \
             and not from another site.",
        ),
        _ if ![Method::GET, Method::HEAD].contains(request.method()) => {
            refuse(StatusCode::METHOD_NOT_ALLOWED, "This page is read-only.")
        }
        "/" => (StatusCode::OK, "text/html", text([page::OPENING, page::CLOSING].concat())),
        "/events" => (StatusCode::OK, "text/event-stream", Either::Right(event_stream(viewers))),
        _ => refuse(StatusCode::NOT_FOUND, "There is only the page at /."),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::ALLOW, "GET, HEAD"),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
    ];
    let headers = headers.map(|(name, value)| (name, HeaderValue::from_static(value)));
    response.headers_mut().extend(headers);
    response
}

/// Any site can point a name of its own at this address, and then read the page from a visitor's
/// browser. So only this machine's own names pass. Any port does, for the sake of tunnels.
fn is_addressed_to(headers: &HeaderMap, own_address: IpAddr, own_name: &str) -> bool {
    let host = headers.get(header::HOST);
    let Some(host) = host.and_then(|host| Authority::try_from(host.as_bytes()).ok()) else {
        return false;
    };
    let is_own = match host.host().trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => {
            address.is_loopback() || address.to_canonical() == own_address.to_canonical()
        }
        Err(_) => ["localhost", own_name, &format!("{own_name}.local")]
            .iter()
            .any(|name| host.host().eq_ignore_ascii_case(name)),
    };
    let own_origin = format!("http://{host}");
    is_own && headers.get_all(header::ORIGIN).iter().all(|origin| *origin == *own_origin)
}

fn host_name() -> String {
    let name = std::fs::read_to_string("/proc/sys/kernel/hostname");
    name.map_or_else(|_| "localhost".into(), |name| name.trim().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(host: &'static str, origin: Option<&'static str>) -> bool {
        let headers = [(header::HOST, Some(host)), (header::ORIGIN, origin)].into_iter();
        let headers =
            headers.filter_map(|(name, text)| Some((name, HeaderValue::from_static(text?))));
        is_addressed_to(&headers.collect(), "::ffff:192.0.2.7".parse().unwrap(), "rover")
    }

    #[test]
    fn only_this_machines_names_and_addresses_pass_as_the_host() {
        for host in ["localhost:9", "127.0.0.1", "[::1]:80", "192.0.2.7:80", "Rover", "rover.local"]
        {
            assert!(passes(host, None), "{host}");
        }
        for host in ["", "192.0.2.8", "rover.example", "localhost.example", "127.0.0.1.example"] {
            assert!(!passes(host, None), "{host}");
        }
    }

    #[test]
    fn only_the_page_itself_passes_as_the_origin() {
        assert!(passes("rover:8080", Some("http://rover:8080")));
        for origin in ["null", "http://rover:8081", "http://rover", "http://site.example:8080"] {
            assert!(!passes("rover:8080", Some(origin)), "{origin}");
        }
    }
}
