//! The short ways to register a node. Each is a call of [`Registry::builder`].

use std::sync::Arc;

use super::{RegisterError, Registry};
use crate::engine::{
    Action, AsyncAction, Behavior, Condition, Context, Control, Decorator, Model, NodeKind, Ports,
    ReadOnly, Result, SyncAction,
};

macro_rules! ways_to_register {
    ($($by_type:ident, $with:ident: $node:ident as $kind:ident $(+ $restriction:ident)?;)*) => {$(
        #[doc = concat!("Registers a [`", stringify!($node), "`] that is nothing but its ports.")]
        pub fn $by_type<N: $node + Ports $(+ $restriction)?>(&mut self, id: &str) -> Result<(), RegisterError> {
            self.$with(id, |node: N| Ok(node))
        }

        #[doc = concat!("Registers a [`", stringify!($node), "`] that `build` makes from its ports, once for each instance.")]
        pub fn $with<P: Ports $(+ $restriction)?, N: $node>(
            &mut self,
            id: &str,
            build: impl Fn(P) -> Result<N> + Send + Sync + 'static,
        ) -> Result<(), RegisterError> {
            self.builder(Model::of::<P>(id, NodeKind::$kind), move |setup| build(setup.ports()).map(Behavior::$by_type))
        }
    )*};
}

impl Registry {
    ways_to_register! {
        condition, condition_with: Condition as Condition + ReadOnly;
        sync_action, sync_action_with: SyncAction as Action;
        action, action_with: Action as Action;
        async_action, async_action_with: AsyncAction as Action;
        decorator, decorator_with: Decorator as Decorator;
        control, control_with: Control as Control;
    }

    /// Registers a closure as a condition. Its first argument is its ports, or `()` for none.
    ///
    /// ```
    /// use std::sync::Arc;
    /// use std::sync::atomic::{AtomicBool, Ordering};
    /// use tickwood::prelude::*;
    ///
    /// let engaged = Arc::new(AtomicBool::new(true));
    /// let mut registry = Registry::new();
    /// registry.condition_fn("IsDocked", move |(), _| Ok(engaged.load(Ordering::Relaxed)))?;
    /// let mut tree = registry.load_str("<root><BehaviorTree><IsDocked/></BehaviorTree></root>")?;
    /// assert_eq!(tree.tick(Duration::ZERO)?, Status::Success);
    /// # Ok::<(), tickwood::Error>(())
    /// ```
    pub fn condition_fn<P: Ports + ReadOnly>(
        &mut self,
        id: &str,
        check: impl Fn(&P, &Context) -> Result<bool> + Send + Sync + 'static,
    ) -> Result<(), RegisterError> {
        let call = Arc::new(check);
        self.condition_with(id, move |ports: P| Ok(Closure { ports, call: call.clone() }))
    }

    /// Registers a closure as an action that is done within one tick: `true` is SUCCESS.
    ///
    /// ```
    /// use tickwood::prelude::*;
    ///
    /// ports! { struct SayPorts { text: In<String> } }
    ///
    /// let mut registry = Registry::new();
    /// registry.action_fn("Say", |ports: &SayPorts, cx| {
    ///     println!("{}", cx.get_ref(ports.text)?);
    ///     Ok(true)
    /// })?;
    /// let mut tree = registry.load_str(r#"<root><BehaviorTree><Say text="hello"/></BehaviorTree></root>"#)?;
    /// assert_eq!(tree.tick(Duration::ZERO)?, Status::Success);
    /// # Ok::<(), tickwood::Error>(())
    /// ```
    pub fn action_fn<P: Ports>(
        &mut self,
        id: &str,
        run: impl Fn(&P, &mut Context) -> Result<bool> + Send + Sync + 'static,
    ) -> Result<(), RegisterError> {
        let call = Arc::new(run);
        self.sync_action_with(id, move |ports: P| Ok(Closure { ports, call: call.clone() }))
    }
}

struct Closure<P, F> {
    ports: P,
    call: Arc<F>,
}

impl<P: Ports, F: Fn(&P, &Context) -> Result<bool> + Send + Sync + 'static> Condition
    for Closure<P, F>
{
    #[inline]
    fn check(&mut self, cx: &Context) -> Result<bool> {
        (self.call)(&self.ports, cx)
    }
}

impl<P: Ports, F: Fn(&P, &mut Context) -> Result<bool> + Send + Sync + 'static> SyncAction
    for Closure<P, F>
{
    #[inline]
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        (self.call)(&self.ports, cx)
    }
}
