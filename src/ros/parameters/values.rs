//! Blackboard values as ROS parameters, which are only scalars and flat arrays.

use r2r::rcl_interfaces::msg::{ParameterType, ParameterValue};

use crate::engine::{Step, Value};
use crate::ros::logging::c_safe;

const BOOL: u8 = ParameterType::PARAMETER_BOOL as u8;
const INTEGER: u8 = ParameterType::PARAMETER_INTEGER as u8;
const DOUBLE: u8 = ParameterType::PARAMETER_DOUBLE as u8;
const STRING: u8 = ParameterType::PARAMETER_STRING as u8;
const BYTE_ARRAY: u8 = ParameterType::PARAMETER_BYTE_ARRAY as u8;
const BOOL_ARRAY: u8 = ParameterType::PARAMETER_BOOL_ARRAY as u8;
const INTEGER_ARRAY: u8 = ParameterType::PARAMETER_INTEGER_ARRAY as u8;
const DOUBLE_ARRAY: u8 = ParameterType::PARAMETER_DOUBLE_ARRAY as u8;
const STRING_ARRAY: u8 = ParameterType::PARAMETER_STRING_ARRAY as u8;

/// `None` for a parameter that is not set.
pub(super) fn from_parameter(parameter: &ParameterValue) -> Option<Value> {
    Some(match parameter.type_ {
        BOOL => parameter.bool_value.into(),
        INTEGER => parameter.integer_value.into(),
        DOUBLE => parameter.double_value.into(),
        STRING => parameter.string_value.clone().into(),
        BYTE_ARRAY => {
            Vec::from_iter(parameter.byte_array_value.iter().map(|&b| i64::from(b))).into()
        }
        BOOL_ARRAY => parameter.bool_array_value.clone().into(),
        INTEGER_ARRAY => parameter.integer_array_value.clone().into(),
        DOUBLE_ARRAY => parameter.double_array_value.clone().into(),
        STRING_ARRAY => parameter.string_array_value.clone().into(),
        _ => return None,
    })
}

/// `None` for a value that no one parameter can hold.
pub(super) fn to_parameter(value: &Value) -> Option<ParameterValue> {
    let unset = ParameterValue::default();
    Some(match *value {
        Value::Bool(bool_value) => ParameterValue { type_: BOOL, bool_value, ..unset },
        Value::Int(integer_value) => ParameterValue { type_: INTEGER, integer_value, ..unset },
        Value::Real(_) | Value::UInt(_) => {
            ParameterValue { type_: DOUBLE, double_value: value.as_f64()?, ..unset }
        }
        Value::Text(ref text) => {
            ParameterValue { type_: STRING, string_value: c_safe(text), ..unset }
        }
        _ => return to_array(value),
    })
}

fn to_array(list: &Value) -> Option<ParameterValue> {
    let unset = ParameterValue::default();
    let flag = |item: &Value| if let Value::Bool(flag) = *item { Some(flag) } else { None };
    let int = |item: &Value| if let Value::Int(int) = *item { Some(int) } else { None };
    let real = |item: &Value| item.as_f64().filter(|_| flag(item).is_none());
    if let Some(string_array_value) = items(list, |item| item.as_str().map(c_safe)) {
        Some(ParameterValue { type_: STRING_ARRAY, string_array_value, ..unset })
    } else if let Some(bool_array_value) = items(list, flag) {
        Some(ParameterValue { type_: BOOL_ARRAY, bool_array_value, ..unset })
    } else if let Some(integer_array_value) = items(list, int) {
        Some(ParameterValue { type_: INTEGER_ARRAY, integer_array_value, ..unset })
    } else {
        Some(ParameterValue {
            type_: DOUBLE_ARRAY,
            double_array_value: items(list, real)?,
            ..unset
        })
    }
}

/// The items of `list`, if it is one and `convert` takes them all.
fn items<T>(list: &Value, convert: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
    (0..list.item_count()?).map(|index| convert(&*list.get(&[Step::Index(index)]).ok()?)).collect()
}

/// Adds a parameter for each leaf of `value`, with dotted names. Messages are left out: they can
/// be huge, and a dump that is loaded again should not bring back an old reading.
pub(super) fn flatten(name: String, value: &Value, leaves: &mut Vec<(String, ParameterValue)>) {
    match value {
        Value::Message(_) => {}
        _ if let Some(parameter) = to_parameter(value) => leaves.push((c_safe(&name), parameter)),
        Value::Struct(fields) => {
            for (field, value) in fields.iter() {
                flatten(format!("{name}.{field}"), value, leaves);
            }
        }
        Value::List(items) => {
            for (index, item) in items.iter().enumerate() {
                flatten(format!("{name}.{index}"), item, leaves);
            }
        }
        _ => {}
    }
}
