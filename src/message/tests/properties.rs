use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::message::primitive::{Class, Primitive};
use crate::message::schema::{Length, Type};

/// Three levels of messages, each with random fields of the levels below.
fn schemas() -> impl Strategy<Value = Arc<Schema>> {
    let level = |inner: &'static [&'static str]| {
        let mut types: Vec<_> = Primitive::ALL.iter().map(|primitive| primitive.name).collect();
        types.extend(["string", "string<=8"].iter().chain(inner.iter().cycle().take(10)));
        let brackets = prop::sample::select(vec!["", "", "[]", "[3]", "[<=2]"]);
        vec((prop::sample::select(types), brackets), 0..5).prop_map(|fields| {
            let line = |(n, (ty, brackets))| format!("{ty}{brackets} f{n}\n");
            fields.into_iter().enumerate().map(line).collect::<String>()
        })
    };
    (level(&[]), level(&["A"]), level(&["A", "B"])).prop_map(|(a, b, c)| {
        let interfaces = Interfaces::default();
        interfaces.add_definitions("t/C", &format!("{c}===\nMSG: t/B\n{b}===\nMSG: t/A\n{a}"));
        interfaces.message("t/C").unwrap()
    })
}

fn values(ty: &Type) -> BoxedStrategy<Value> {
    match ty.clone() {
        Type::Primitive(Primitive { class: Class::Bool, .. }) => {
            any::<bool>().prop_map(Value::from).boxed()
        }
        Type::Primitive(primitive) => any::<u64>()
            .prop_map(move |bits| primitive.value(bits >> (64 - 8 * primitive.size)))
            .boxed(),
        Type::Text(_) => "[a-zé]{0,4}".prop_map(Value::from).boxed(),
        Type::List(list) => {
            let most = list.length.most().min(4);
            let least = if matches!(list.length, Length::Exactly(_)) { most } else { 0 };
            vec(values(&list.item), least..=most).prop_map(Value::from).boxed()
        }
        Type::Message(schema) => {
            let fields: Vec<_> = schema.fields.iter().map(|field| values(&field.ty)).collect();
            let named = move |values: Vec<Value>| {
                Value::Struct(Arc::new(
                    schema.field_names().map(String::from).zip(values).collect(),
                ))
            };
            fields.prop_map(named).boxed()
        }
    }
}

fn messages() -> impl Strategy<Value = (Arc<Schema>, Value)> {
    schemas().prop_flat_map(|schema| (Just(schema.clone()), values(&Type::Message(schema))))
}

/// Takes the bytes as if they were foreign, and reads every field.
fn read_back(message: &Message) -> Result<String, TestCaseError> {
    let read = Message::from_cdr(message.schema(), message.cdr())?;
    Ok(serde_json::to_string(&Value::from(read))?)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_value_survives_encoding_and_moving_field_by_field((schema, value) in messages()) {
        let written = Message::from_value(&schema, &value)?;
        let read = Message::from_cdr(&schema, written.cdr())?;
        prop_assert_eq!(Value::from(read.clone()), value);

        let mut copy = Message::default(&schema);
        for name in schema.field_names().collect::<Vec<_>>().into_iter().rev() {
            copy = set(&copy, name, get(&read, name))?;
        }
        prop_assert_eq!(copy.cdr(), written.cdr());
    }

    #[test]
    fn a_cut_message_is_refused((schema, value) in messages(), cut: prop::sample::Index) {
        let message = Message::from_value(&schema, &value)?;
        let cdr = message.cdr();
        prop_assert!(Message::from_cdr(&schema, &cdr[..cut.index(cdr.len())]).is_err());
    }

    #[test]
    fn damaged_bytes_are_refused_or_wholly_readable(
        (schema, value) in messages(),
        damage in vec((any::<prop::sample::Index>(), prop_oneof![0..4_u8, any::<u8>()]), 1..4),
    ) {
        let mut cdr = Message::from_value(&schema, &value)?.cdr().to_vec();
        for (index, byte) in damage {
            *index.get_mut(&mut cdr) = byte;
        }
        if let Ok(message) = Message::from_cdr(&schema, cdr) {
            if let Err(error) = serde_json::to_string(&Value::from(message.clone())) {
                prop_assert!(error.to_string().contains("is not UTF-8"), "{}", error);
            }
            prop_assert_eq!(Message::from_cdr(&schema, message.cdr())?, message);
        }
    }

    #[test]
    fn any_definition_is_refused_or_has_a_valid_default(
        text in r#"((int8|string|string<=2|float32|Point|Test|\PC{0,3})(\[(<=)?[0-9]?\]?)?[ \t][aB]=? ?(["'\[\],\\ é1#-]|0x){0,6}\n|---\n|===\nMSG: t/Point\n){0,3}"#,
    ) {
        let interfaces = interfaces();
        interfaces.add_definitions("t/Test", &text);
        if let Ok(schema) = interfaces.message("t/Test") {
            read_back(&Message::default(&schema))?;
        }
    }

    #[test]
    fn any_literal_is_refused_or_fits(
        schema in schemas(),
        text in r#"(json:)?([-0-9.;, \[\]{}":éx]|f0|e9|inf|now|true){0,8}"#,
    ) {
        for name in schema.field_names() {
            if let Ok(literal) = schema.field(&FieldPath::from(name))?.literal(&text) {
                read_back(&set(&Message::default(&schema), name, literal.at(Default::default()))?)?;
            }
        }
    }
}
