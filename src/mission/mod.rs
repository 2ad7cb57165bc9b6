//! Runs a tree for a host: its schedule, the operator's requests, served goals, kept topics and the
//! journal.
//!
//! A [`Mission`] reads no clock and does no I/O but for reading its files. The host gives it the
//! time and an [`Input`], and takes [commands](crate::protocol::Command) and changes of state.

mod active_tree;
mod built_in_server;
mod checkpoint;
mod clock;
mod config_lints;
mod coverage;
mod debugger;
mod diagnostic_item;
mod entries;
mod failures;
mod forced_result;
mod goal_adapter;
mod inputs;
mod inspection;
mod journal;
mod kept_topics;
mod message_script;
mod node_name;
mod notices;
mod outputs;
mod project;
mod project_files;
mod reason;
mod refusal;
mod rerun;
mod root_state;
mod run;
mod schedule;
mod served_actions;
mod served_goals;
mod server_entries;
mod serving;
mod settings;
mod stops;
mod tracker;
mod transition_log;

pub(crate) use active_tree::NodeError;
pub(crate) use built_in_server::{BuiltInServer, ServerPreset};
pub(crate) use coverage::{Coverage, ElementPlace, NodeCounts};
pub(crate) use diagnostic_item::DiagnosticItem;
pub(crate) use failures::NodeFailure;
pub(crate) use forced_result::ForcedResult;
pub(crate) use goal_adapter::{Adaptation, GoalAdapter, GoalRun, OnOtherGoal, StartFault};
pub(crate) use journal::{Input, JournalEntry, JournalWish, Operation};
pub(crate) use project::Project;
pub(crate) use project_files::ProjectFiles;
pub(crate) use reason::Reason;
pub(crate) use refusal::Refusal;
pub(crate) use rerun::FirstState;
pub(crate) use root_state::RootState;
pub(crate) use run::Mission;
pub(crate) use served_actions::ServedAction;
pub(crate) use served_goals::reason_field;
pub(crate) use settings::{NavigatorParameters, OnFinish, Settings, Sources, tick_period};
pub(crate) use tracker::{Change, FAILURE_LOG_TARGET, NamedChange, NodeNames, NodeState};
