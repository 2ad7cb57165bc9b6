//! The options of every command that loads a tree.

use clap::Args;
use serde_saphyr::{Location, Spanned};

use crate::sim::Scenario;

#[derive(Args, Clone)]
pub(super) struct LoadOptions {
    /// The config file: nodes, topics, first values and served trees
    #[arg(long, value_name = "FILE")]
    config: Option<String>,
    /// A ROS parameter file, for `blackboard.*`, `tick_hz`, `main_tree` and `dialect`
    #[arg(long, value_name = "FILE")]
    params: Option<String>,
    /// The tree to run, whichever the file names
    #[arg(long, value_name = "ID")]
    main_tree: Option<String>,
    /// The version of BehaviorTree.CPP that a file with no BTCPP_format is for
    #[arg(long, value_name = "3|4", value_parser = clap::value_parser!(u8).range(3..=4))]
    dialect: Option<u8>,
    /// A folder of packages with msg/, srv/ or action/ files. It wins over a bag and a sourced ROS
    #[arg(long, value_name = "DIR")]
    interfaces: Vec<String>,
}

impl LoadOptions {
    /// The command line wins over the file.
    pub fn applied_to(&self, mut scenario: Scenario) -> Scenario {
        let LoadOptions { config, params, main_tree, dialect, interfaces } = self.clone();
        scenario.config = config.or(scenario.config);
        scenario.params = params.or(scenario.params);
        scenario.main_tree = main_tree.or(scenario.main_tree);
        scenario.dialect = dialect
            .map(|version| Spanned::new(version, Location::UNKNOWN, Location::UNKNOWN))
            .or(scenario.dialect);
        scenario.interfaces.splice(..0, interfaces);
        scenario
    }
}
