//! What the host does for each transition of a managed node.

use std::time::Duration;

use super::error::{Result, RosError};
use super::host::Host;
use super::lifecycle::LifecycleStep;
use crate::engine::listed;
use crate::mission::{Input, Operation, Sources};

impl Host {
    /// Begins a transition that is asked for, and ends one whose wait is over.
    pub(super) fn follow_lifecycle(&mut self) {
        let Some(mut managed) = self.managed.take() else { return };
        let now = self.clock.read().ros.unwrap_or_default();
        let mut outcome = None;
        if let Some(request) = managed.services.serve(now) {
            outcome = self.begin_transition(request.step()).err().map(Err);
            (managed.under_way, managed.servers_due) = (Some(request), None);
        }
        if let Some(request) = managed.under_way.take() {
            let (step, due) = (request.step(), &mut managed.servers_due);
            match outcome.or_else(|| self.end_transition(step, due)) {
                None => managed.under_way = Some(request),
                Some(outcome) => {
                    let formed = outcome.and_then(|()| managed.follow_with_bond(step));
                    let _ = formed
                        .as_ref()
                        .inspect_err(|cause| log::error!("cannot {}: {cause}", request.label()));
                    managed.services.finish(request, formed.is_ok(), now);
                }
            }
        }
        self.managed = Some(managed);
    }

    fn begin_transition(&mut self, step: LifecycleStep) -> Result<()> {
        match step {
            LifecycleStep::Configure => {
                let restored = self.kept_entries();
                self.load(Some(Sources { restored, ..self.parameters.own().sources()? }))
            }
            LifecycleStep::Activate => {
                self.tell(Operation::Prepare)?;
                self.await_discovery();
                Ok(())
            }
            LifecycleStep::Cleanup => self.unload(),
            LifecycleStep::Deactivate | LifecycleStep::Shutdown => self.tell(Operation::Deactivate),
        }
    }

    /// `None` while it has to wait. `servers_due` is when the wait for servers ends.
    fn end_transition(
        &mut self,
        step: LifecycleStep,
        servers_due: &mut Option<Duration>,
    ) -> Option<Result<()>> {
        match step {
            LifecycleStep::Activate if self.is_discovering() => None,
            LifecycleStep::Activate => {
                let (missing, now) = (self.mission.missing_servers(None), self.clock.steady());
                if missing.is_empty() {
                    return Some(self.tell(Operation::Activate));
                }
                let wait = self.parameters.own().server_wait();
                let is_over = now >= *servers_due.get_or_insert(now.saturating_add(wait));
                is_over.then(|| Err(RosError::NoServers { names: listed(missing), wait }))
            }
            LifecycleStep::Deactivate | LifecycleStep::Shutdown if self.mission.is_stopping() => {
                None
            }
            LifecycleStep::Shutdown => Some(self.unload()),
            _ => Some(Ok(())),
        }
    }

    fn unload(&mut self) -> Result<()> {
        self.load(Some(Sources { is_unconfigured: true, ..Sources::default() }))
    }

    fn tell(&mut self, operation: Operation) -> Result<()> {
        Ok(self.give(Input::Operation(operation))?)
    }
}
