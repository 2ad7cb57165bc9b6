//! A ROS parameter's value, typed as rcl types it.

use serde_saphyr::granit_parser::ScanError;

use super::yaml_events::{YamlEvent, yaml_events};
use crate::engine::Value;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ParameterValueError {
    #[error("a value is missing here")]
    Missing,
    #[error("ROS wants the items of a list to be all of one type")]
    MixedList,
    #[error(
        "a ROS parameter's list holds only scalars; put this value in the config file's `blackboard`"
    )]
    NestedList,
    #[error("a ROS parameter is a scalar or a list of them")]
    NoParameter,
    #[error("{}", .0.info())]
    Syntax(#[from] ScanError),
}

/// The value of `-p name:=text`.
pub(crate) fn parse_parameter_value(text: &str) -> Result<Value, ParameterValueError> {
    let (mut items, mut is_list) = (Vec::new(), false);
    for event in yaml_events(text) {
        match event?.0 {
            YamlEvent::Scalar { text, is_text } => items.push(scalar(&text, is_text)?),
            YamlEvent::ListStart if is_list => return Err(ParameterValueError::NestedList),
            YamlEvent::ListStart => is_list = true,
            YamlEvent::MappingStart | YamlEvent::Alias => {
                return Err(ParameterValueError::NoParameter);
            }
            YamlEvent::End => {}
        }
    }
    if is_list { list(items) } else { items.pop().ok_or(ParameterValueError::Missing) }
}

pub(super) fn list(items: Vec<Value>) -> Result<Value, ParameterValueError> {
    let kind = std::mem::discriminant;
    let are_alike = items.windows(2).all(|pair| kind(&pair[0]) == kind(&pair[1]));
    are_alike.then(|| items.into()).ok_or(ParameterValueError::MixedList)
}

/// ROS has YAML 1.1's booleans, C's numbers, and no null.
pub(super) fn scalar(text: &str, is_text: bool) -> Result<Value, ParameterValueError> {
    Ok(match text {
        _ if is_text => text.into(),
        "" => return Err(ParameterValueError::Missing),
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            true.into()
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            false.into()
        }
        ".nan" | ".NaN" | ".NAN" => f64::NAN.into(),
        _ => number(text).unwrap_or_else(|| text.into()),
    })
}

/// What `strtoll` reads in any base, or else `strtod`.
fn number(text: &str) -> Option<Value> {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    if digits.starts_with(['+', '-']) {
        return None;
    }
    let hex = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
    let (radix, whole) =
        hex.map_or((if digits.starts_with('0') { 8 } else { 10 }, digits), |hex| (16, hex));
    let sign = &text[..text.len() - digits.len()];
    if whole.starts_with(|first: char| first.is_digit(radix))
        && let Ok(integer) = i64::from_str_radix(&format!("{sign}{whole}"), radix)
    {
        return Some(integer.into());
    }
    let size = match (digits, hex) {
        (".inf" | ".Inf" | ".INF", _) => f64::INFINITY,
        (_, Some(hex)) => hex_real(hex)?,
        _ => digits.parse().ok().filter(|size| is_in_range(*size, digits))?,
    };
    Some(if sign == "-" { -size } else { size }.into())
}

/// A number that is too large or too small for a double stays text.
fn is_in_range(size: f64, digits: &str) -> bool {
    let mantissa = digits.split(['e', 'E']).next().unwrap_or_default();
    size.is_normal() || !mantissa.contains(|digit| ('1'..='9').contains(&digit))
}

fn hex_real(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits =
        whole.chars().chain(fraction.chars()).map(|digit| digit.to_digit(16).map(f64::from));
    let mantissa = digits.reduce(|sum, digit| Some(sum? * 16.0 + digit?))??;
    let exponent = f64::from(exponent.parse::<i32>().ok()?) - 4.0 * fraction.len() as f64;
    Some(mantissa * exponent.exp2()).filter(|size| size.is_normal() || mantissa == 0.0)
}
