//! The heartbeat by which Nav2's lifecycle manager knows that a node is alive.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use r2r::QosProfile;

use crate::engine::FieldPath;
use crate::message::{Interfaces, Message, Schema, stamp};
use crate::ros::clock::system_time;
use crate::ros::error::{Result, sent};
use crate::ros::rcl::{MessageSupport, RclNode, RclPublisher};

const TOPIC: &str = "bond";

/// In seconds. It is only for information: the manager has its own.
const TIMEOUT: f64 = 4.0;

/// The manager's own heartbeats are not listened to, since Nav2's nodes outlive their manager too.
pub(crate) struct Bond {
    publisher: Arc<RclPublisher>,
    schema: Arc<Schema>,
    node_name: String,
    period: Duration,
    /// A thread of its own, so that a slow tick does not make the manager stop all of Nav2.
    beating: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Bond {
    /// The publisher is there from the start, so that the manager has discovered it in time.
    pub fn open(node: &RclNode, interfaces: &Interfaces, period: Duration) -> Result<Self> {
        let schema = interfaces.message("bond/msg/Status")?;
        let (support, qos) =
            (MessageSupport::load(schema.name())?, QosProfile::default().keep_last(5));
        Ok(Bond {
            publisher: Arc::new(RclPublisher::open(node, TOPIC, &support, qos)?),
            schema,
            node_name: node.full_name().rsplit('/').next().unwrap_or_default().into(),
            period,
            beating: None,
        })
    }

    pub fn form(&mut self) -> Result<()> {
        let fields = [
            ("id", self.node_name.clone().into()),
            ("instance_id", uuid::Uuid::new_v4().to_string().into()),
            ("heartbeat_timeout", TIMEOUT.into()),
            ("heartbeat_period", self.period.as_secs_f64().into()),
        ];
        let status = Message::default(&self.schema)
            .with(&fields.map(|(name, value)| (FieldPath::from(name), value)))?;
        let ((stop, stopped), publisher, period) =
            (mpsc::channel(), self.publisher.clone(), self.period);
        let beat = move |is_active: bool| {
            let news = [
                ("header.stamp".into(), stamp(system_time())),
                ("active".into(), is_active.into()),
            ];
            sent(TOPIC, status.with::<FieldPath>(&news))
                .and_then(|it| sent(TOPIC, publisher.publish_cdr(it.cdr())));
        };
        let thread = thread::Builder::new().name("bond".into()).spawn(move || {
            beat(true);
            while stopped.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
                beat(true);
            }
            beat(false);
        })?;
        self.beating = Some((stop, thread));
        Ok(())
    }

    pub fn end(&mut self) {
        if let Some((stop, thread)) = self.beating.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

impl Drop for Bond {
    fn drop(&mut self) {
        self.end();
    }
}
