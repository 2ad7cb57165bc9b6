//! The command line: parameter overrides and remapping rules.
//!
//! r2r parses it too, but panics on a mistake and ignores most wildcards, so it is read here first.

use std::collections::HashSet;
use std::ffi::{CStr, CString, c_char, c_int};
use std::os::unix::fs::FileTypeExt;
use std::{ptr, slice};

use r2r_rcl::*;

use super::error::{Error, Result, rcl_cause};
use crate::engine::Value;
use crate::load::LoadError;
use crate::robot::applies_to;
use crate::robot::yaml::{self, Booleans};

/// The arguments of this process, as rcl understands them.
pub(super) struct Arguments {
    words: Vec<CString>,
    parsed: rcl_arguments_t,
}

// SAFETY: rcl's parsed arguments are plain heap data, tied to no thread.
unsafe impl Send for Arguments {}

impl Arguments {
    pub fn of_this_process() -> Result<Self> {
        let words = std::env::args_os().map(|word| {
            let text = word.to_str().and_then(|text| CString::new(text).ok());
            text.ok_or_else(|| Error::Arguments { cause: format!("{word:?} is not UTF-8") })
        });
        let words: Vec<_> = words.collect::<Result<_>>()?;
        let files = parameter_arguments(&words).filter_map(parameter_file);
        let mut syntax_error = None;
        for file in files {
            syntax_error = syntax_error.or(vet(file)?);
        }
        // Only rcl decides what is bad syntax, but it gives no cause.
        Self::parse(words).map_err(|error| match (&error, syntax_error) {
            (Error::Arguments { cause }, Some(ours)) if cause.contains("Error parsing") => {
                ours.into()
            }
            _ => error,
        })
    }

    fn parse(words: Vec<CString>) -> Result<Self> {
        let argv: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
        // SAFETY: `argv` holds as many C strings as rcl is told, and rcl copies what it keeps.
        let arguments = unsafe {
            let mut parsed = rcl_get_zero_initialized_arguments();
            let allocator = rcutils_get_default_allocator();
            if rcl_parse_arguments(argv.len() as c_int, argv.as_ptr(), allocator, &mut parsed) != 0
            {
                return Err(Error::Arguments { cause: rcl_cause() });
            }
            Arguments { words, parsed }
        };
        match arguments.first_unknown() {
            Some(index) => {
                let word = arguments.words[index].to_string_lossy();
                Err(Error::Arguments { cause: format!("`{word}` is not a ROS argument") })
            }
            None => Ok(arguments),
        }
    }

    /// The position of the first word after `--ros-args` that rcl passed over.
    fn first_unknown(&self) -> Option<usize> {
        let mut indices = ptr::null_mut();
        // SAFETY: rcl leaves `indices` null, or points it at one or more, which are ours to free.
        unsafe {
            let allocator = rcutils_get_default_allocator();
            rcl_arguments_get_unparsed_ros(&self.parsed, allocator, &mut indices);
            let first = indices.as_ref().map(|&index| index as usize);
            allocator.deallocate?(indices.cast(), allocator.state);
            first
        }
    }

    /// Only a warning, since a program of the user's may have arguments of its own.
    pub fn warn_of_misplaced(&self) {
        let words = self.words.iter().skip(1).map(|word| word.to_string_lossy());
        for word in words.take_while(|word| word != "--ros-args") {
            if word.contains(":=") && !word.starts_with("__") || word == "--params-file" {
                log::warn!("`{word}` sets no parameter: it must follow `--ros-args`");
            }
        }
    }

    pub fn as_rcl(&self) -> &rcl_arguments_t {
        &self.parsed
    }

    /// The parameters given to the node with this full name. Of two with one name, the later holds.
    pub fn overrides(&self, node: &str) -> Result<Vec<(String, Value)>> {
        // rcl merges all sections of one name, which lets a file win over a later `-p`. So each
        // argument is parsed alone.
        let mut overrides = Vec::new();
        for pair in parameter_arguments(&self.words) {
            let own = Self::parse([&[c"--ros-args".into()], pair].concat())?.sections_for(node)?;
            if let Some(file) = parameter_file(pair).filter(|_| own.is_empty()) {
                log::warn!("{file} has no parameters for `{node}`");
            }
            overrides.extend(own);
        }
        let mut seen = HashSet::new();
        overrides.reverse();
        overrides.retain(|(name, _)| seen.insert(name.clone()));
        overrides.reverse();
        Ok(overrides)
    }

    fn sections_for(&self, node: &str) -> Result<Vec<(String, Value)>> {
        let mut overrides = Vec::new();
        let mut table = ptr::null_mut();
        // SAFETY: rcl leaves `table` null, or points it at a copy that is ours to free, in which
        // each array has the length stored beside it.
        unsafe {
            if rcl_arguments_get_param_overrides(&self.parsed, &mut table) != 0 {
                return Err(Error::Arguments { cause: rcl_cause() });
            }
            let Some(sections) = table.as_ref() else { return Ok(overrides) };
            let patterns = items(sections.node_names, sections.num_nodes);
            for (&pattern, section) in patterns.iter().zip(items(sections.params, patterns.len())) {
                if applies_to(&text(pattern), node) {
                    let names = items(section.parameter_names, section.num_params);
                    let values = items(section.parameter_values, section.num_params);
                    let pairs = names.iter().zip(values);
                    overrides.extend(pairs.map(|(&name, value)| (text(name), value_of(value))));
                }
            }
            rcl_yaml_node_struct_fini(table);
        }
        Ok(overrides)
    }
}

impl Drop for Arguments {
    fn drop(&mut self) {
        // SAFETY: `rcl_parse_arguments` filled this in, and nothing uses it afterwards.
        unsafe { rcl_arguments_fini(&mut self.parsed) };
    }
}

/// Each `-p` and `--params-file` that is meant for ROS, with the word after it.
fn parameter_arguments(words: &[CString]) -> impl Iterator<Item = &[CString]> {
    let mut is_for_ros = false;
    words.windows(2).filter(move |pair| {
        let flag = pair[0].as_bytes();
        is_for_ros = flag == b"--ros-args" || is_for_ros && flag != b"--";
        is_for_ros && matches!(flag, b"-p" | b"--param" | b"--params-file")
    })
}

fn parameter_file(pair: &[CString]) -> Option<&str> {
    pair[1].to_str().ok().filter(|_| pair[0].as_bytes() == b"--params-file")
}

/// Refuses a parameter file that rcl would misread or take minutes over. Any other error in it is
/// returned as `Ok`, since rcl's parser may be more lenient than ours.
fn vet(file: &str) -> Result<Option<LoadError>> {
    if std::fs::metadata(file).is_ok_and(|about| about.file_type().is_fifo()) {
        let cause = format!("{file} is a pipe, and a parameter file is read more than once");
        return Err(Error::Arguments { cause });
    }
    let Err(error) = yaml::read::<serde_json::Value>(file, Booleans::Ros) else { return Ok(None) };
    let is_fatal = |code| [yaml::REPEATED_KEY, yaml::PAST_LIMIT, "unreadable-file"].contains(&code);
    if error.diagnostics().iter().any(|diagnostic| is_fatal(diagnostic.code)) {
        return Err(error.into());
    }
    Ok(Some(error))
}

/// # Safety
/// `variant` comes from rcl's parser, which sets one pointer at most: none for an empty list.
unsafe fn value_of(variant: &rcl_variant_t) -> Value {
    // SAFETY: a pointer that is set is valid, and each array has the length stored beside it.
    unsafe {
        if let Some(&flag) = variant.bool_value.as_ref() {
            flag.into()
        } else if let Some(&int) = variant.integer_value.as_ref() {
            int.into()
        } else if let Some(&real) = variant.double_value.as_ref() {
            real.into()
        } else if !variant.string_value.is_null() {
            text(variant.string_value).into()
        } else if let Some(flags) = variant.bool_array_value.as_ref() {
            items(flags.values, flags.size).to_vec().into()
        } else if let Some(ints) = variant.integer_array_value.as_ref() {
            items(ints.values, ints.size).to_vec().into()
        } else if let Some(reals) = variant.double_array_value.as_ref() {
            items(reals.values, reals.size).to_vec().into()
        } else if let Some(texts) = variant.string_array_value.as_ref() {
            Vec::from_iter(items(texts.data, texts.size).iter().map(|&item| text(item))).into()
        } else {
            Vec::<Value>::new().into()
        }
    }
}

/// # Safety
/// `first` is null or points at `count` items that outlive the slice.
unsafe fn items<'a, T>(first: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if first.is_null() { &[] } else { unsafe { slice::from_raw_parts(first, count) } }
}

/// # Safety
/// `text` is a C string.
unsafe fn text(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
