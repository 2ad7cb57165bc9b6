//! The states and transitions of a managed node, with the numbers of `lifecycle_msgs`.

/// An ID and a label.
pub(crate) type Labelled = (u8, &'static str);

pub(super) const UNCONFIGURED: Labelled = (1, "unconfigured");
const INACTIVE: Labelled = (2, "inactive");
const ACTIVE: Labelled = (3, "active");
const FINALIZED: Labelled = (4, "finalized");
const SHUTTING_DOWN: Labelled = (12, "shuttingdown");

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LifecycleStep {
    Configure,
    Cleanup,
    Activate,
    Deactivate,
    Shutdown,
}

#[derive(Clone, Copy)]
pub(crate) struct LifecycleTransition {
    pub step: LifecycleStep,
    pub name: Labelled,
    pub from: Labelled,
    /// The state while it is under way,
    pub during: Labelled,
    /// and after it has succeeded.
    pub to: Labelled,
    /// The ID of the transition that leaves `during` on success. That for a failure is the next.
    pub success_id: u8,
}

const fn transition(
    step: LifecycleStep,
    name: Labelled,
    [from, during, to]: [Labelled; 3],
    success_id: u8,
) -> LifecycleTransition {
    LifecycleTransition { step, name, from, during, to, success_id }
}

pub(super) const TRANSITIONS: [LifecycleTransition; 7] = [
    transition(
        LifecycleStep::Configure,
        (1, "configure"),
        [UNCONFIGURED, (10, "configuring"), INACTIVE],
        10,
    ),
    transition(
        LifecycleStep::Cleanup,
        (2, "cleanup"),
        [INACTIVE, (11, "cleaningup"), UNCONFIGURED],
        20,
    ),
    transition(
        LifecycleStep::Activate,
        (3, "activate"),
        [INACTIVE, (13, "activating"), ACTIVE],
        30,
    ),
    transition(
        LifecycleStep::Deactivate,
        (4, "deactivate"),
        [ACTIVE, (14, "deactivating"), INACTIVE],
        40,
    ),
    transition(
        LifecycleStep::Shutdown,
        (5, "shutdown"),
        [UNCONFIGURED, SHUTTING_DOWN, FINALIZED],
        50,
    ),
    transition(LifecycleStep::Shutdown, (6, "shutdown"), [INACTIVE, SHUTTING_DOWN, FINALIZED], 50),
    transition(LifecycleStep::Shutdown, (7, "shutdown"), [ACTIVE, SHUTTING_DOWN, FINALIZED], 50),
];
