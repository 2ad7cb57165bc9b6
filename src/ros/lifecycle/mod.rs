//! A managed node: the lifecycle's services, and the bond that Nav2's manager expects.

mod bond;
mod node;
mod services;
mod states;

pub(super) use node::ManagedNode;
pub(super) use states::LifecycleStep;
