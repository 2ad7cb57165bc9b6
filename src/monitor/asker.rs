//! How the sockets' thread puts a question or a request to the host.

use std::sync::{Arc, OnceLock};
use std::task::Waker;
use std::time::Duration;

use tokio::sync::{Mutex, mpsc, oneshot};

use super::control::{ControlRequest, PageControl};
use super::watch::Watch;
use crate::engine::Result;
use crate::mission::Mission;

/// The least time between two questions, however many viewers there are.
const QUESTION_GAP: Duration = Duration::from_millis(2);

pub(super) type Question = Box<dyn FnOnce(&Mission, &mut Watch) + Send>;

#[derive(Clone)]
pub(super) struct Asker {
    pub questions: Arc<Mutex<mpsc::Sender<Question>>>,
    /// Only under `allow_control`.
    pub controls: Option<mpsc::Sender<ControlRequest>>,
    pub host: Arc<OnceLock<Waker>>,
}

impl Asker {
    /// `None` once the host is gone.
    pub async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&Mission, &mut Watch) -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        let questions = self.questions.lock().await;
        tokio::time::sleep(QUESTION_GAP).await;
        let question: Question =
            Box::new(|mission, watch| drop(reply.send(question(mission, watch))));
        questions.send(question).await.ok()?;
        self.host.get().into_iter().for_each(Waker::wake_by_ref);
        answer.await.ok()
    }

    /// `None` if the host takes none, or is gone.
    pub async fn request(&self, control: PageControl) -> Option<Result<()>> {
        let (outcome, answer) = oneshot::channel();
        self.controls.as_ref()?.send(ControlRequest { control, outcome }).await.ok()?;
        self.host.get().into_iter().for_each(Waker::wake_by_ref);
        answer.await.ok()
    }
}
