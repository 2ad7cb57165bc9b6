//! The functions of lists. Each gives a new value, and leaves its arguments as they are.

use super::arguments::{CallArguments, cached};
use super::code::Operand;
use super::values::{are_equal, items};
use crate::engine::{FieldPath, Result, Step, Value};

pub(super) fn list(call: &mut CallArguments) -> Result<Operand> {
    let items = (0..call.operands.len()).map(|position| Ok(call.value(position)?.into_owned()));
    Value::limited_list(items).map(|list| call.give_checked(list))
}

pub(super) fn len(call: &mut CallArguments) -> Result<Operand> {
    let length = match &*call.value(0)? {
        Value::Text(text) => Some(text.chars().count()),
        Value::Struct(fields) => Some(fields.len()),
        other => other.item_count().or_else(|| Some(other.field_names()?.len())),
    };
    Ok(Operand::Int(length.ok_or_else(|| call.unfit(0, "text, a list or a struct"))? as i64))
}

pub(super) fn slice(call: &mut CallArguments) -> Result<Operand> {
    let (list, count) = call.list(0)?;
    let from = call.index(1, 0..=count)?;
    let to = if call.operands.len() == 3 { call.index(2, from..=count)? } else { count };
    Value::limited_list(items(&list, from..to)).map(|part| call.give_checked(part))
}

pub(super) fn remove(call: &mut CallArguments) -> Result<Operand> {
    let (list, count) = call.list(0)?;
    let last = count.checked_sub(1).ok_or_else(|| call.unfit(0, "a list with an item in it"))?;
    let index = call.index(1, 0..=last)?;
    let rest = Value::limited_list(items(&list, 0..index).chain(items(&list, index + 1..count)))?;
    Ok(call.give_checked(rest))
}

pub(super) fn index_of(call: &mut CallArguments) -> Result<Operand> {
    Ok(Operand::Int(position(call)?.map_or(-1, |index| index as i64)))
}

pub(super) fn contains(call: &mut CallArguments) -> Result<Operand> {
    Ok(Operand::Bool(match &*call.value(0)? {
        Value::Text(text) => text.contains(&*call.text(1)?),
        other if other.item_count().is_none() => return Err(call.unfit(0, "text or a list")),
        _ => position(call)?.is_some(),
    }))
}

/// Of the last argument among the items of the first, or among their fields that the second names.
fn position(call: &mut CallArguments) -> Result<Option<usize>> {
    let mut paths = std::mem::take(call.paths);
    let field = (call.operands.len() == 3).then(|| call.text(1)).transpose()?;
    let field = field.and_then(|name| cached(&mut paths, &name, || Some(FieldPath::from(&*name))));
    let ((list, count), wanted) = (call.list(0)?, call.value(call.operands.len() - 1)?);
    let mut found = None;
    for index in 0..count {
        let item = list.get(&[Step::Index(index)])?;
        let part = item.get(field.map_or(&[], |path| path));
        let part =
            part.map_err(|cause| format!("`{}` cannot read item {index}: {cause}", call.function))?;
        if are_equal(&part, &wanted, call.blackboard) {
            found = Some(index);
            break;
        }
    }
    *call.paths = paths;
    Ok(found)
}
