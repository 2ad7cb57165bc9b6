//! The functions that give a number, and are more than a formula.

use std::borrow::Cow;
use std::sync::LazyLock;

use super::arguments::{CallArguments, cached};
use super::code::Operand;
use crate::engine::{FieldPath, Result, Step, Value};

pub(super) fn is_nan(call: &mut CallArguments) -> Result<Operand> {
    Ok(Operand::Bool(call.number(0)?.is_nan()))
}

pub(super) fn clamp(call: &mut CallArguments) -> Result<Operand> {
    let (number, low, high) = (call.number(0)?, call.number(1)?, call.number(2)?);
    if low <= high {
        return Ok(Operand::Real(number.clamp(low, high)));
    }
    Err(format!("`clamp` needs a low bound that is at most the high one, not {low} and {high}")
        .into())
}

pub(super) fn random(call: &mut CallArguments) -> Result<Operand> {
    Ok(Operand::Real(call.blackboard.random()))
}

pub(super) fn now(call: &mut CallArguments) -> Result<Operand> {
    Ok(Operand::Real(call.blackboard.ros_time().as_secs_f64()))
}

pub(super) fn distance(call: &mut CallArguments) -> Result<Operand> {
    let mut point = |position: usize| {
        let value = call.operands[position].value(call.blackboard)?;
        let point = point_in(&value, call.paths);
        point.ok_or_else(|| call.unfit(position, "a point or a pose"))
    };
    let ([ax, ay, az], [bx, by, bz]) = (point(0)?, point(1)?);
    Ok(Operand::Real((ax - bx).hypot(ay - by).hypot(az - bz)))
}

/// The fields that lead from a stamped or other pose, or a transform, to its point.
const WRAPPERS: [&str; 6] = ["position", "pose", "point", "translation", "transform", "vector"];

/// Odometry has the most: `pose.pose.position.x`.
const MAX_STEPS: usize = 4;

fn point_in(value: &Value, paths: &mut Vec<(String, FieldPath)>) -> Option<[f64; 3]> {
    static AXES: LazyLock<[Step; 3]> = LazyLock::new(|| ["x", "y", "z"].map(Step::from));
    match value {
        Value::Struct(fields) if fields.contains_key("x") => {
            let z = fields.get("z").map_or(Some(0.0), Value::as_f64)?;
            Some([fields["x"].as_f64()?, fields.get("y")?.as_f64()?, z])
        }
        Value::Struct(fields) => {
            point_in(WRAPPERS.iter().find_map(|name| fields.get(*name))?, paths)
        }
        Value::Message(message) => {
            // The path to its last axis, which is `y` if it has no `z`.
            let path = cached(paths, &message.0.type_name(), || last_axis(Cow::Borrowed(value)))?;
            let (last, to_point) = path.split_last()?;
            let along = |axis: &Step| {
                let path: [_; MAX_STEPS] =
                    std::array::from_fn(|at| to_point.get(at).unwrap_or(axis).clone());
                value.get(&path[..=to_point.len()]).ok()?.as_f64()
            };
            let z = if *last == AXES[2] { along(last)? } else { 0.0 };
            Some([along(&AXES[0])?, along(&AXES[1])?, z])
        }
        _ => None,
    }
}

fn last_axis(mut value: Cow<Value>) -> Option<FieldPath> {
    let mut path = Vec::new();
    while path.len() < MAX_STEPS {
        let names = value.field_names()?;
        let name = ["z", "y"].iter().chain(&WRAPPERS).find(|name| names.contains(name))?;
        path.push(Step::from(*name));
        if !WRAPPERS.contains(name) {
            return Some(path.into_iter().collect());
        }
        value = Cow::Owned(value.get(&path[path.len() - 1..]).ok()?.into_owned());
    }
    None
}
