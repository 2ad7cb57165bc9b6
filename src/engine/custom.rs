//! Values of the user's own port types.

use std::any::Any;
use std::fmt;

use smallbox::space::S1;
use smallbox::{SmallBox, smallbox};

use super::PortValue;

/// A Rust value inside a [`Value`](super::Value). Ports read and write it by its own type.
pub struct Custom {
    value: Held,
}

/// A value of a pointer's size, such as an `Arc`, needs no allocation.
type Held = SmallBox<dyn AnyPortValue, S1>;

trait AnyPortValue: Any + Send + Sync {
    fn type_name(&self) -> &'static str;
    fn to_custom(&self) -> Custom;
}

impl<T: PortValue> AnyPortValue for T {
    fn type_name(&self) -> &'static str {
        T::TYPE_NAME
    }

    fn to_custom(&self) -> Custom {
        Custom::new(self.clone())
    }
}

impl Clone for Custom {
    fn clone(&self) -> Self {
        self.value.to_custom()
    }
}

impl Custom {
    pub(crate) fn new(value: impl PortValue) -> Self {
        Custom { value: smallbox!(value) }
    }

    /// The name that the port type gives itself.
    pub fn type_name(&self) -> &'static str {
        self.value.type_name()
    }

    /// The value, if it is a `T`.
    #[inline]
    pub fn downcast_ref<T: Any>(&self) -> Option<&T> {
        (&*self.value as &dyn Any).downcast_ref()
    }

    #[inline]
    pub(crate) fn downcast_mut<T: Any>(&mut self) -> Option<&mut T> {
        (&mut *self.value as &mut dyn Any).downcast_mut()
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "<{}>", self.type_name())
    }
}
