//! The script conditions of `always` and `whenever`.

use super::pattern::{check_node, names_node};
use crate::engine::{Result, Slot, Value};
use crate::mission::Mission;
use crate::protocol::EndpointKind;
use crate::script::Script;
use crate::sim::{ScenarioError, Simulation, find_endpoints};

const RUNNING: &str = "running";
const ACTIVE: &str = "active";

enum Asked {
    /// Whether any node with one of these uids is.
    Running(Vec<u32>),
    /// How many goals that server has.
    Active(String),
}

pub(super) struct RunCondition<'a> {
    pub text: &'a str,
    script: Script,
    /// Each with its call as it is written, and the slot for its answer.
    probes: Vec<(String, Slot, Asked)>,
    /// That of the tree that it is compiled for.
    generation: u64,
}

impl<'a> RunCondition<'a> {
    pub fn new(text: &'a str, simulation: &mut Simulation) -> Result<Self, ScenarioError> {
        let condition =
            RunCondition::compile(text, &mut simulation.mission).map_err(ScenarioError::Script)?;
        // Of several statements only the last would count, and only one fits between brackets.
        let bracketed = format!("({})", text.trim_end().trim_end_matches(';'));
        let (_, probes) = (simulation.mission.compile_condition(&bracketed, &[RUNNING, ACTIVE]))
            .map_err(|_| "this is one condition; join several with `&&`")?;
        for probe in probes {
            if probe.function == RUNNING {
                check_node(&probe.argument, &simulation.mission.all_paths_and_ids())?;
            } else if simulation.active_goals(&probe.argument).is_none() {
                let is_action = |kind: &EndpointKind| matches!(kind, EndpointKind::ActionClient(_));
                find_endpoints(
                    simulation.mission.endpoints().all(),
                    &probe.argument,
                    "action",
                    is_action,
                )?;
                return Err("an absent server has no goals; add it to `servers`".into());
            }
        }
        Ok(condition)
    }

    fn compile(text: &'a str, mission: &mut Mission) -> Result<Self> {
        let (script, probes) = mission.compile_condition(text, &[RUNNING, ACTIVE])?;
        let probes = probes.into_iter().map(|probe| {
            let call = format!("{}('{}')", probe.function, probe.argument);
            if probe.function == ACTIVE {
                return (call, probe.slot, Asked::Active(probe.argument));
            }
            let nodes = mission.node_names().iter().zip(1..);
            let named = nodes.filter(|((path, id), _)| names_node(&probe.argument, path, id));
            (call, probe.slot, Asked::Running(named.map(|(_, uid)| uid).collect()))
        });
        Ok(RunCondition {
            text,
            script,
            probes: probes.collect(),
            generation: mission.tree_generation(),
        })
    }

    /// Whether it can change without a tick.
    pub fn has_probes(&self) -> bool {
        !self.probes.is_empty()
    }

    pub fn holds(&mut self, simulation: &mut Simulation) -> Result<bool> {
        if self.generation != simulation.mission.tree_generation() {
            *self = RunCondition::compile(self.text, &mut simulation.mission)?;
        }
        for (_, slot, asked) in &self.probes {
            let answer = asked.answer(simulation);
            simulation.mission.answer_probe(*slot, answer);
        }
        simulation.mission.holds(&self.script)
    }

    /// What each of its entries and calls is now.
    pub fn values(&self, simulation: &Simulation) -> Vec<String> {
        // Text in quotes is no entry.
        let code = self.text.split(['\'', '"']).step_by(2);
        let words = code
            .flat_map(|code| code.split(|it: char| !it.is_alphanumeric() && !"_.".contains(it)));
        let blackboard = simulation.mission.tree().blackboard();
        let entries = words.filter_map(|key| Some((key, blackboard.get::<Value>(key).ok()?)));
        let calls = self.probes.iter().map(|(call, _, asked)| (&**call, asked.answer(simulation)));
        entries
            .chain(calls)
            .map(|(name, value)| format!("{name} was {}", value.abridged()))
            .collect()
    }
}

impl Asked {
    fn answer(&self, simulation: &Simulation) -> Value {
        match self {
            Asked::Running(uids) => {
                uids.iter().any(|uid| simulation.mission.is_running(*uid)).into()
            }
            Asked::Active(name) => Value::Int(simulation.active_goals(name).unwrap_or(0) as i64),
        }
    }
}
