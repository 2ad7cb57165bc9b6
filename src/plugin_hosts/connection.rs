//! The core's calls, carried to a host and back.

use std::io;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use foldhash::HashMap;
use rmpv::Value as Packed;

use super::child::{Endings, HostProcess};
use super::running::RunningLeaves;
use super::socket::{Attendant, FrameSocket, Wait};
use super::wire::{self, HostAnswer, list};
use super::{cpp, paths, python};
use crate::engine::{Result, Status};
use crate::message::Interfaces;
use crate::plugin::{
    CallKind, CallLimits, Connection, Language, ModuleError, NodeCall, NodeSpec, PluginReply,
    PluginSpec,
};
use crate::protocol::CallOutcome;
use crate::robot::Robot;

/// An import may take far longer than a call, so `timeout_ms` counts as this at least.
const LEAST_LOAD_LIMIT: Duration = Duration::from_secs(30);

const NO_LIMIT: CallLimits = CallLimits { timeout: None, is_interruptible: true };

pub(super) struct HostConnection {
    language: Language,
    /// `None` once it is closed.
    open: Option<(FrameSocket, HostProcess)>,
    /// `None` offline.
    attendant: Option<Arc<dyn Attendant>>,
    endings: Arc<Endings>,
    paths: HashMap<u32, String>,
    running: RunningLeaves,
}

impl HostConnection {
    pub fn open(
        plugin: &PluginSpec,
        command: Command,
        settings: Packed,
        attendant: Option<Arc<dyn Attendant>>,
        endings: Arc<Endings>,
        robot: Option<&Robot>,
    ) -> Result<Self> {
        let (program, woken) = (command.get_program().display().to_string(), attendant.clone());
        let label = if plugin.language == Language::Python { "Python" } else { "C++" };
        let wake = move || woken.iter().for_each(|attendant| attendant.wake());
        let (process, stream) = HostProcess::start(command, label, wake)
            .map_err(|cause| format!("cannot start `{program}`: {cause}"))?;
        let mut connection = HostConnection {
            language: plugin.language,
            open: Some((FrameSocket::new(stream)?, process)),
            attendant,
            endings,
            paths: HashMap::default(),
            running: RunningLeaves::default(),
        };
        let start = list(["start".into(), wire::VERSION.into(), settings]);
        let started =
            connection.on_socket(robot, load_limits(plugin), &plugin.name, |socket, wait| {
                if plugin.language == Language::Python {
                    socket.exchange_raw(&python::package(), wait)?;
                }
                socket.exchange(&start, wait)
            });
        accepted(started?)?;
        Ok(connection)
    }

    /// Any error closes the connection, since the next answer could be to this frame.
    fn on_socket<T>(
        &mut self,
        robot: Option<&Robot>,
        limits: CallLimits,
        subject: &str,
        work: impl FnOnce(&mut FrameSocket, &mut Wait) -> Result<T>,
    ) -> Result<T> {
        let (socket, process) = self.open.as_mut().ok_or("the plugin's process has ended")?;
        let wait = &mut Wait::new(self.attendant.as_deref(), robot, limits, subject);
        let done = work(socket, wait).map_err(|cause| match cause.is::<io::Error>() {
            true => match process.exit_status(Duration::from_millis(100)) {
                Some(status) => format!("the plugin's process has ended ({status})").into(),
                None => "the plugin's process has closed its socket".into(),
            },
            false => cause,
        });
        done.inspect_err(|_| self.close())
    }

    fn close(&mut self) {
        if let Some((socket, process)) = self.open.take() {
            drop(socket);
            process.end(&self.endings);
        }
    }

    fn wake_ups(&self) -> u64 {
        self.open.as_ref().map_or(u64::MAX, |(_, it)| it.wake_ups.count.load(Ordering::Acquire))
    }

    fn exchange(&mut self, call: &NodeCall, robot: &Robot) -> Result<PluginReply> {
        let paths = std::mem::take(&mut self.paths);
        let subject = paths.get(&call.uid).map_or("", |path| path);
        let reply = self.on_socket(Some(robot), call.limits, subject, |socket, wait| {
            socket
                .exchange(&wire::call_frame(call), wait)?
                .into_reply(&robot.endpoints().interfaces)
        });
        self.paths = paths;
        reply
    }

    /// Offline: waits for a Python action that has just started, and says whether it has ended.
    fn join(&mut self, call: &NodeCall, robot: &Robot) -> Result<bool> {
        let patience = call.limits.timeout;
        let milliseconds = patience.map_or(Packed::Nil, |limit| (limit.as_millis() as u64).into());
        let frame = list(["join".into(), call.uid.into(), milliseconds]);
        let limits =
            CallLimits { timeout: patience.map(|limit| limit.saturating_mul(2)), ..call.limits };
        let subject = self.paths.get(&call.uid).cloned().unwrap_or_default();
        let answer = self
            .on_socket(Some(robot), limits, &subject, |socket, wait| socket.exchange(&frame, wait));
        Ok(accepted(answer?)?.detail.as_bool() == Some(true))
    }
}

impl Connection for HostConnection {
    fn load(&mut self, plugin: &PluginSpec, robot: Option<&Robot>) -> Result<String> {
        let name = match plugin.language {
            Language::Python => python::module_of(plugin)?,
            Language::Cpp => cpp::library_of(plugin)?.display().to_string(),
        };
        let frame = list(["load", &name, &paths::folder_of(plugin)?.display().to_string()]);
        let exchange = |socket: &mut FrameSocket, wait: &mut Wait| socket.exchange(&frame, wait);
        let answer =
            accepted(self.on_socket(robot, load_limits(plugin), &plugin.name, exchange)?)?;
        if let ("mistake", Some([file, line, text])) =
            (&*answer.kind, answer.detail.as_array().map(Vec::as_slice))
        {
            let [file, message] = [file, text].map(|part| part.as_str().unwrap_or_default());
            let line = line.as_u64().unwrap_or(1) as usize;
            return Err(ModuleError { file: file.into(), line, message: message.into() }.into());
        }
        Ok(serde_json::to_string(&wire::unpacked(answer.detail, &Interfaces::default(), 0)?)?)
    }

    fn refusal_of(&mut self, id: &str, port: &str, text: &str) -> Result<Option<String>> {
        let frame = list(["parse", id, port, text]);
        let limits = CallLimits { timeout: Some(LEAST_LOAD_LIMIT), ..NO_LIMIT };
        let answer =
            self.on_socket(None, limits, id, |socket, wait| socket.exchange(&frame, wait))?;
        Ok((answer.kind == "error").then(|| answer.text()))
    }

    fn begin_tree(&mut self, nodes: &[&NodeSpec], robot: &Robot) -> Result<()> {
        self.paths = nodes.iter().map(|node| (node.uid, node.path.clone())).collect();
        self.running = RunningLeaves::default();
        // What the nodes of a replaced process do as they halt must come before these start.
        if self.attendant.is_some() {
            let wait = &mut Wait::new(
                self.attendant.as_deref(),
                Some(robot),
                NO_LIMIT,
                "the last process",
            );
            wait.until(|| self.endings.are_over())?;
        }
        let (frame, subject) =
            (wire::tree_frame(nodes), nodes.first().map_or("", |node| &node.path));
        accepted(self.on_socket(Some(robot), NO_LIMIT, subject, |socket, wait| {
            socket.exchange(&frame, wait)
        })?)
        .map(drop)
    }

    fn call(&mut self, call: NodeCall, robot: &Robot) -> Result<PluginReply> {
        let (is_offline, is_python) = (self.attendant.is_none(), self.language == Language::Python);
        let (goes_on, now) = (call.kind == CallKind::Tick(Status::Running), robot.now.tree);
        if goes_on && is_offline {
            self.running.catch_up(call.uid, now);
        }
        let wake_ups = self.wake_ups();
        // A Python action asks for a tick when it has news. Asking it would wait for its interpreter.
        let is_quiet = goes_on
            && is_python
            && call.changes.entries.is_empty()
            && self.running.is_quiet(call.uid, wake_ups);
        let mut reply = match is_quiet {
            true => CallOutcome::Done(Status::Running).into(),
            false => self.exchange(&call, robot)?,
        };
        let runs = call.children.is_empty() && reply.outcome == CallOutcome::Done(Status::Running);
        if runs && !goes_on && is_offline && is_python {
            reply.yields = self.join(&call, robot)?;
        }
        if runs && !reply.yields {
            self.running.note(call.uid, wake_ups, now);
        } else {
            self.running.forget(call.uid);
        }
        Ok(reply)
    }

    fn is_open(&self) -> bool {
        self.open.as_ref().is_some_and(|(_, it)| !it.wake_ups.has_ended.load(Ordering::Acquire))
    }
}

impl Drop for HostConnection {
    fn drop(&mut self) {
        self.close();
    }
}

fn load_limits(plugin: &PluginSpec) -> CallLimits {
    CallLimits { timeout: plugin.timeout.map(|limit| limit.max(LEAST_LOAD_LIMIT)), ..NO_LIMIT }
}

fn accepted(answer: HostAnswer) -> Result<HostAnswer> {
    if answer.kind == "error" { Err(answer.text().into()) } else { Ok(answer) }
}
