//! The live page's server.

use std::convert::Infallible;
use std::net::{IpAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Either, Full, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::http::uri::Authority;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::asker::Asker;
use super::connections::Connections;
use super::frames::{FrameFeed, FrameSender};
use crate::view::page::{self, Snapshot, WHOLE_BYTES};

/// How long an exit waits for viewers to take the last frame.
const LAST_FRAME_WAIT: Duration = Duration::from_millis(250);
/// The most that is read of a request's head or body, and queued for a viewer beyond one frame.
const BUFFER_BYTES: usize = 16 << 10;

const PLAIN: &str = "text/plain; charset=utf-8";

struct WebServer {
    feed: Arc<FrameFeed>,
    asker: Asker,
    host_name: String,
}

/// A status, and what to say.
type Reply = (StatusCode, String);

pub(super) async fn serve(
    listener: TcpListener,
    asker: Asker,
    last_word: oneshot::Receiver<(Snapshot, Duration)>,
) {
    let mut frames = FrameSender::new(asker.clone());
    let server = Arc::new(WebServer { feed: frames.feed.clone(), asker, host_name: host_name() });
    let mut connections = Connections::default();
    let last = tokio::select! {
        () = connections.accept(listener, |stream| converse(stream, server.clone())) => None,
        () = frames.follow() => None,
        last = last_word => last.ok(),
    };
    last.into_iter().for_each(|snapshot| frames.publish(snapshot));
    drop(frames);
    let _ = timeout(LAST_FRAME_WAIT, connections.ended()).await;
}

async fn converse(stream: TcpStream, server: Arc<WebServer>) {
    let Ok(own) = stream.local_addr() else { return };
    let service = service_fn(|request| server.clone().respond(request, own.ip()));
    let mut http = http1::Builder::new();
    http.keep_alive(false).max_buf_size(BUFFER_BYTES);
    // hyper has answered a bad request by the time that it reports it.
    let _ = http.serve_connection(TokioIo::new(stream), service).await;
}

impl WebServer {
    async fn respond(
        self: Arc<Self>,
        request: Request<Incoming>,
        own: IpAddr,
    ) -> Result<Response<impl Body<Data = Bytes, Error = crate::Error> + use<>>, Infallible> {
        let text = |text: String| Either::Left(Full::from(text));
        let plain = |(status, words): Reply| (status, PLAIN, text(words));
        let (path, method) = (request.uri().path().to_owned(), request.method().clone());
        let allowed = if path == "/control" { "POST" } else { "GET, HEAD" };
        let (status, content_type, body) = match &*path {
            _ if !is_addressed_to(request.headers(), own, &self.host_name) => plain((
                StatusCode::FORBIDDEN,
                "Open this page by the robot's IP address, its host name or `localhost`, \
                 and not from another site."
                    .into(),
            )),
            "/control" if method == Method::POST => plain(self.control(request).await),
            _ if path == "/control" || ![Method::GET, Method::HEAD].contains(&method) => {
                plain((StatusCode::METHOD_NOT_ALLOWED, format!("This takes only {allowed}.")))
            }
            "/" => (StatusCode::OK, "text/html", text([page::OPENING, page::CLOSING].concat())),
            "/worker.js" => (StatusCode::OK, "text/javascript", text(page::WORKER.into())),
            "/events" => (StatusCode::OK, "text/event-stream", Either::Right(self.feed.stream())),
            _ if let Some(more) = path.strip_prefix("/value/") => plain(self.value(more).await),
            _ => plain((StatusCode::NOT_FOUND, "There is only the page at /.".into())),
        };
        let mut response = Response::new(body);
        *response.status_mut() = status;
        let headers = [
            (header::CONTENT_TYPE, content_type),
            (header::ALLOW, allowed),
            (header::CACHE_CONTROL, "no-store"),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::X_FRAME_OPTIONS, "DENY"),
        ];
        let headers = headers.map(|(name, value)| (name, HeaderValue::from_static(value)));
        response.headers_mut().extend(headers);
        Ok(response)
    }

    /// The whole text of a long value. A map or an image takes a while, so frames do not wait for it.
    async fn value(&self, more: &str) -> Reply {
        let value = self.feed.values().find(more);
        match tokio::task::spawn_blocking(|| Some(value?.abridged_to(WHOLE_BYTES).0)).await {
            Ok(Some(text)) => (StatusCode::OK, text),
            _ => (StatusCode::NOT_FOUND, "That value is gone.".into()),
        }
    }

    async fn control(&self, request: Request<Incoming>) -> Reply {
        if self.asker.controls.is_none() {
            return (
                StatusCode::FORBIDDEN,
                "Nothing can be changed without `allow_control`.".into(),
            );
        }
        // No form can send this type, and another site's script only after a question that gets 403.
        if request
            .headers()
            .get(header::CONTENT_TYPE)
            .is_none_or(|given| given != "application/json")
        {
            return (StatusCode::UNSUPPORTED_MEDIA_TYPE, "It takes `application/json`.".into());
        }
        let body = Limited::new(request.into_body(), BUFFER_BYTES).collect().await;
        let control = match body.and_then(|body| Ok(serde_json::from_slice(&body.to_bytes())?)) {
            Ok(control) => control,
            Err(cause) => return (StatusCode::BAD_REQUEST, cause.to_string()),
        };
        match self.asker.request(control).await {
            Some(Ok(())) => (StatusCode::OK, String::new()),
            Some(Err(refusal)) => (StatusCode::CONFLICT, refusal.to_string()),
            None => (StatusCode::SERVICE_UNAVAILABLE, "the node is exiting".into()),
        }
    }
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
