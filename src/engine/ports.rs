//! Ports: how a node reads and writes the blackboard.
//!
//! Loading turns every port into a slot number, so a tick never looks up a name. Literals get
//! private slots, so `"1.5"` and `"{limit}"` cost the same to read. Start with [`ports!`].

use std::fmt;
use std::marker::PhantomData;

use super::{Direction, Port, PortValue, Setup, Slot};

/// An input port. Read it with [`Context::get`](super::Context::get).
pub struct In<T>(pub(crate) Slot, PhantomData<fn() -> T>);

/// An output port. Write it with [`Context::set`](super::Context::set).
pub struct Out<T>(pub(crate) Slot, PhantomData<fn() -> T>);

/// A port that is both read and written.
pub struct InOut<T>(In<T>, Out<T>);

impl<T> In<T> {
    pub(crate) fn at(slot: Slot) -> Self {
        In(slot, PhantomData)
    }
}

impl<T> Out<T> {
    pub(crate) fn at(slot: Slot) -> Self {
        Out(slot, PhantomData)
    }

    /// Whether the XML names an entry for it. If not, writing does nothing.
    pub fn is_connected(self) -> bool {
        self.0 != Slot::NOWHERE
    }
}

impl<T> InOut<T> {
    pub(crate) fn at(slot: Slot) -> Self {
        InOut(In::at(slot), Out::at(slot))
    }
}

impl<T> From<InOut<T>> for In<T> {
    fn from(port: InOut<T>) -> Self {
        port.0
    }
}

impl<T> From<InOut<T>> for Out<T> {
    fn from(port: InOut<T>) -> Self {
        port.1
    }
}

// Derives would ask the same of `T`.
macro_rules! handles {
    ($($handle:ident),*) => {$(
        impl<T> Clone for $handle<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $handle<T> {}

        impl<T> fmt::Debug for $handle<T> {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.debug_tuple(stringify!($handle)).field(&self.0).finish()
            }
        }
    )*};
}

handles!(In, Out, InOut);

/// The ports of a node. [`ports!`](crate::ports) implements it, and `()` is no ports.
pub trait Ports: Sized + Send + 'static {
    /// What the node is for.
    const DESCRIPTION: &str = "";

    /// The ports, for the node's model.
    fn ports() -> Vec<Port>;

    /// Connects the ports of one instance.
    fn bind(setup: &mut Setup) -> Self;
}

/// Ports with no output among them, as a condition's must be.
#[diagnostic::on_unimplemented(
    message = "a condition cannot have an output port",
    note = "a leaf that writes is a sync action"
)]
pub trait ReadOnly {}

impl Ports for () {
    fn ports() -> Vec<Port> {
        Vec::new()
    }

    fn bind(_: &mut Setup) -> Self {}
}

/// The ports of both, for nodes that share some. The description is the first's.
impl<A: Ports, B: Ports> Ports for (A, B) {
    const DESCRIPTION: &str = A::DESCRIPTION;

    fn ports() -> Vec<Port> {
        [A::ports(), B::ports()].concat()
    }

    fn bind(setup: &mut Setup) -> Self {
        (A::bind(setup), B::bind(setup))
    }
}

impl ReadOnly for () {}

impl<A: ReadOnly, B: ReadOnly> ReadOnly for (A, B) {}

impl<T> ReadOnly for In<T> {}

/// What [`ports!`](crate::ports) needs of a field.
#[doc(hidden)]
pub trait PortField {
    fn port(name: &str) -> Port;
    fn bind(setup: &mut Setup, name: &str) -> Self;
}

impl<T: PortValue> PortField for In<T> {
    fn port(name: &str) -> Port {
        Port::new::<T>(bare(name), Direction::Input)
    }

    fn bind(setup: &mut Setup, name: &str) -> Self {
        setup.input(bare(name))
    }
}

impl<T: PortValue> PortField for Out<T> {
    fn port(name: &str) -> Port {
        Port::new::<T>(bare(name), Direction::Output)
    }

    fn bind(setup: &mut Setup, name: &str) -> Self {
        setup.output(bare(name))
    }
}

impl<T: PortValue> PortField for InOut<T> {
    fn port(name: &str) -> Port {
        Port::new::<T>(bare(name), Direction::InOut)
    }

    fn bind(setup: &mut Setup, name: &str) -> Self {
        InOut(setup.input(bare(name)), setup.output(bare(name)))
    }
}

/// A field called `r#type` is the port `type`.
#[inline]
fn bare(field: &str) -> &str {
    field.strip_prefix("r#").unwrap_or(field)
}

/// Declares a struct of ports.
///
/// One declaration gives the handles ([`In`], [`Out`], [`InOut`]) and the model that `check` and
/// Groot2 read. Doc comments become descriptions, and a default is what you would write in XML. A
/// node with no other state *is* its ports struct.
///
/// ```
/// use tickwood::prelude::*;
///
/// ports! {
///     /// Succeeds while the speed is within limits.
///     pub struct SpeedInRange {
///         speed: In<f64> = "{speed}",
///         /// In metres a second.
///         max: In<f64> = 1.5,
///     }
/// }
///
/// impl Condition for SpeedInRange {
///     fn check(&mut self, cx: &Context) -> Result<bool> {
///         Ok(cx.get(self.speed)? <= cx.get(self.max)?)
///     }
/// }
///
/// let mut registry = Registry::new();
/// registry.condition::<SpeedInRange>("SpeedInRange")?;
/// let max = registry.model("SpeedInRange").and_then(|model| model.port("max")).unwrap();
/// assert_eq!(max.default.as_deref(), Some("1.5"));
/// assert_eq!(max.description, "In metres a second.");
/// # Ok::<(), tickwood::Error>(())
/// ```
#[macro_export]
macro_rules! ports {
    ($(
        $(#[doc = $doc:literal])*
        $(#[allow($lint:meta)])?
        $visibility:vis struct $name:ident {$(
            $(#[doc = $port_doc:literal])*
            $port_visibility:vis $port:ident: $handle:ty $(= $default:expr)?
        ),* $(,)?}
    )*) => {$(
        $(#[doc = $doc])*
        $(#[allow($lint)])?
        #[derive(Clone, Copy, Debug)]
        $visibility struct $name {$(
            $(#[doc = $port_doc])*
            $port_visibility $port: $handle,
        )*}

        impl $crate::Ports for $name {
            const DESCRIPTION: &str = concat!($($doc),*);

            fn ports() -> ::std::vec::Vec<$crate::Port> {
                ::std::vec![$(
                    <$handle as $crate::PortField>::port(stringify!($port))
                        .described(concat!($($port_doc),*))
                        $(.with_default($default))?
                ),*]
            }

            fn bind(_setup: &mut $crate::Setup) -> Self {
                Self { $($port: $crate::PortField::bind(_setup, stringify!($port))),* }
            }
        }

        // The unused lifetime puts the check off until the struct is registered as a condition.
        impl $crate::ReadOnly for $name where $(for<'a> $handle: $crate::ReadOnly),* {}
    )*};
}
