//! What the guardian does once the node has died.

use std::ffi::CString;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::protocol::GoalRecord;
use crate::ros::deadline::close_or_exit;
use crate::ros::error::Result;
use crate::ros::graph::LiveOrphans;
use crate::ros::logging;
use crate::ros::rcl::RclNode;

/// How long a server has to be discovered, and to answer. At 30% loss that can take over 10 s.
const SERVER_WAIT: Duration = Duration::from_secs(25);

/// Past its limit, a goal that the server never got takes one more answer to be over.
const GRACE: Duration = Duration::from_secs(1);

const POLL: Duration = Duration::from_millis(10);

const CLOSING_LIMIT: Duration = Duration::from_secs(2);

/// Gives the exit code. `arguments` are the node's, for its remappings and its enclave.
pub(super) fn cancel_all(goals: io::Result<Vec<GoalRecord>>, arguments: &[CString]) -> u8 {
    let join = || -> Result<_> {
        let node = RclNode::new("guardian", &with_own_name(arguments), &Arc::default())?;
        Ok((logging::install(&node)?, node))
    };
    let Ok((log, node)) = join().inspect_err(logging::fatal) else { return 2 };
    let outcome = goals.map_err(Into::into).and_then(|goals| see_to_the_end(&node, &goals));
    let code = outcome.inspect_err(logging::fatal).map_or(2, |are_over| u8::from(!are_over));
    close_or_exit("the guardian", CLOSING_LIMIT, code, || drop((log, node)));
    code
}

/// Of two rules for a node's name, the first holds. A node that is respawned may be there already.
fn with_own_name(arguments: &[CString]) -> Vec<CString> {
    let own = [c"tickwood_guardian", c"--ros-args", c"-r", c"__node:=tickwood_guardian", c"--"];
    own.into_iter().map(CString::from).chain(arguments.iter().skip(1).cloned()).collect()
}

/// Says whether all have ended.
fn see_to_the_end(node: &RclNode, goals: &[GoalRecord]) -> Result<bool> {
    let (mut orphans, start) = (LiveOrphans::open(node, goals, true)?, Instant::now());
    while orphans.actions().next().is_some()
        && start.elapsed() < orphans.awaited_until(SERVER_WAIT).saturating_add(GRACE)
    {
        orphans.attend(start.elapsed());
        node.wakeup().wait(POLL);
    }
    orphans.give_up();
    Ok(orphans.actions().next().is_none())
}
