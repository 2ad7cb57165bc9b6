//! Did-you-mean.

/// Longer names are not typed by hand, and comparing them takes quadratic time.
const LONGEST_NAME: usize = 200;

/// The candidate that `name` is most likely a slip for, if any is close.
pub(crate) fn nearest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let length = name.chars().count();
    if length > LONGEST_NAME {
        return None;
    }
    let allowed = length.max(3).div_ceil(3);
    let lower = name.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| *candidate != name)
        .filter(|candidate| candidate.chars().count().abs_diff(length) <= allowed)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed && *distance < length)
        .min()
        .map(|(_, candidate)| candidate)
}

/// The end of a one-line message: ``; did you mean `x`?``, or nothing.
pub(crate) fn did_you_mean(suggestion: Option<impl AsRef<str>>) -> String {
    suggestion.map(|name| format!("; did you mean `{}`?", name.as_ref())).unwrap_or_default()
}

/// Names for a sentence: `` `a`, `b` and `c` ``. A long list is cut short.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const MOST: usize = 20;
    let mut names = names.into_iter();
    let mut quoted: Vec<_> = names.by_ref().take(MOST).map(|name| format!("`{name}`")).collect();
    if let more @ 1.. = names.count() {
        quoted.push(format!("{more} more"));
    }
    match quoted.pop() {
        Some(last) if !quoted.is_empty() => format!("{} and {last}", quoted.join(", ")),
        only => only.unwrap_or_default(),
    }
}
