//! How the parts of a recording's entries are written, where serde's own way would lose something.

/// 128 bits as 32 hexadecimal digits. Most readers of JSON would round such a number.
pub(crate) mod hex {
    use serde::{Deserializer, Serializer};

    pub fn serialize<S: Serializer>(number: &u128, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{number:032x}"))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u128, D::Error> {
        // With a digit lost, a goal's ID would be another's.
        ::hex::serde::deserialize(deserializer).map(u128::from_be_bytes)
    }
}

/// A goal's ID, as the log spells it.
pub(super) mod hex_bytes {
    use serde::{Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8; 16], serializer: S) -> Result<S::Ok, S::Error> {
        super::hex::serialize(&u128::from_be_bytes(*bytes), serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<[u8; 16], D::Error> {
        super::hex::deserialize(deserializer).map(u128::to_be_bytes)
    }
}

/// Parameters, with the infinities and NaN that JSON lacks.
pub(crate) mod exact_values {
    use serde::{Deserialize, Deserializer, Serializer, de, ser};

    use crate::engine::Value;
    use crate::message::Interfaces;
    use crate::protocol::stored_value::StoredValue;

    pub fn serialize<S: Serializer>(
        entries: &[(String, Value)],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let stored =
            entries.iter().map(|(key, value)| StoredValue::of(value).map(|value| (key, value)));
        serializer.collect_seq(stored.collect::<Result<Vec<_>, _>>().map_err(ser::Error::custom)?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<(String, Value)>, D::Error> {
        let (entries, no_types) =
            (Vec::<(String, StoredValue)>::deserialize(deserializer)?, Interfaces::default());
        let restore =
            |(key, stored): (_, StoredValue)| stored.restore(&no_types).map(|value| (key, value));
        entries.into_iter().map(restore).collect::<Result<_, _>>().map_err(de::Error::custom)
    }
}

/// A message is stored as CDR beside its entry, which names only its type. Reading an entry gives
/// a stand-in, for the reader of the recording to replace.
pub(super) mod detached {
    use std::sync::LazyLock;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::message::{Interfaces, Message};

    static STAND_IN: LazyLock<Message> = LazyLock::new(|| {
        Message::default(
            &Interfaces::default()
                .message("builtin_interfaces/msg/Time")
                .expect("this type is always known"),
        )
    });

    /// A message, or perhaps one.
    pub trait Detachable: Sized {
        fn message(&self) -> Option<&Message>;
        fn stand_in(is_there: bool) -> Self;
    }

    impl Detachable for Message {
        fn message(&self) -> Option<&Message> {
            Some(self)
        }

        fn stand_in(_: bool) -> Self {
            STAND_IN.clone()
        }
    }

    impl Detachable for Option<Message> {
        fn message(&self) -> Option<&Message> {
            self.as_ref()
        }

        fn stand_in(is_there: bool) -> Self {
            is_there.then(|| STAND_IN.clone())
        }
    }

    pub fn serialize<S: Serializer>(
        field: &impl Detachable,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        field.message().map(|message| message.schema().name()).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: Detachable>(
        deserializer: D,
    ) -> Result<T, D::Error> {
        Ok(T::stand_in(Option::<String>::deserialize(deserializer)?.is_some()))
    }
}
