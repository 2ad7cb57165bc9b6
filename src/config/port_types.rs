//! What a declared port's `type` can name.

use crate::engine::PortType;
use crate::robot::Library;

pub(super) struct PortTypes(Vec<(&'static str, &'static PortType)>);

impl PortTypes {
    /// The scalars, lists, and the types of these libraries.
    pub fn with<'a>(libraries: impl Iterator<Item = &'a Library>) -> Self {
        let scalars = [
            PortType::of::<bool>(),
            PortType::of::<i32>(),
            PortType::of::<u16>(),
            PortType::of::<u32>(),
            PortType::of::<f32>(),
            PortType::of::<f64>(),
            PortType::of::<String>(),
        ];
        let lists =
            [("double[]", PortType::of::<Vec<f64>>()), ("string[]", PortType::of::<Vec<String>>())];
        let own = scalars.into_iter().map(|scalar| (scalar.name, scalar)).chain(lists);
        let added = libraries.flat_map(|library| library.port_types.iter().copied());
        PortTypes(own.chain(added).collect())
    }

    pub fn get(&self, name: &str) -> Option<&'static PortType> {
        self.0.iter().find(|(known, _)| *known == name).map(|(_, port_type)| *port_type)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| *name)
    }
}
