//! `PauseResumeController`.

use super::types::with;
use crate::prelude::*;
use crate::robot::ServiceServer;
use crate::{Behavior, Model, NodeKind, RegisterError};

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    let model = Model::of::<PausePorts>("PauseResumeController", NodeKind::Control);
    registry.builder(model.with_children(1..=4).requiring(&SERVICES), |setup| {
        let [pause, resume] = SERVICES.map(|port| {
            let name = setup.literal::<String>(port).ok_or("a service has no name")?;
            ServiceServer::new(setup, name.trim(), "std_srvs/srv/Trigger")
        });
        Ok(Behavior::control(PauseResumeController {
            pause: pause?,
            resume: resume?,
            phase: PausePhase::Resumed,
        }))
    })
}

const SERVICES: [&str; 2] = ["pause_service_name", "resume_service_name"];

ports! {
    /// Runs its first child until a service pauses it. The second runs while it is paused, the third
    /// once on a pause, and the fourth once on a resume.
    #[allow(dead_code)] // They are read at load.
    struct PausePorts { pause_service_name: In<String>, resume_service_name: In<String> }
}

/// Each is the index of its child.
#[derive(Clone, Copy, PartialEq)]
enum PausePhase {
    Resumed,
    Paused,
    Pausing,
    Resuming,
}

struct PauseResumeController {
    pause: ServiceServer,
    resume: ServiceServer,
    phase: PausePhase,
}

impl Control for PauseResumeController {
    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
        if cx.status() == Status::Idle {
            self.phase = PausePhase::Resumed;
        }
        let mut has_changed = false;
        for (server, next) in
            [(&self.pause, PausePhase::Pausing), (&self.resume, PausePhase::Resuming)]
        {
            server.serve(cx, |response| {
                let is_paused = self.phase == PausePhase::Paused;
                let success = is_paused == (next == PausePhase::Resuming);
                if success {
                    (self.phase, has_changed) = (next, true);
                }
                let refusal = if is_paused { "it is paused already" } else { "it is not paused" };
                with(
                    &response,
                    [
                        ("success", success.into()),
                        ("message", if success { "" } else { refusal }.into()),
                    ],
                )
            })?;
        }
        if has_changed {
            children.halt_all(cx);
        }
        let index = self.phase as usize;
        let status =
            if index < children.count() { children.tick(index, cx)? } else { Status::Success };
        self.phase = match (status, self.phase) {
            (Status::Running | Status::Failure, _) => return Ok(status),
            (_, PausePhase::Resumed) => return Ok(Status::Success),
            (_, PausePhase::Resuming) => PausePhase::Resumed,
            (_, PausePhase::Pausing | PausePhase::Paused) => PausePhase::Paused,
        };
        Ok(Status::Running)
    }
}
