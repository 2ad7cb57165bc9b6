//! The engine through its public API: real XML in, statuses and calls out.

mod allocations;
mod api;
mod branches;
mod decorators;
mod diagnostics;
mod entries;
mod examples;
mod files;
mod functions;
mod guards;
mod harness;
mod limits;
mod loops;
mod parallel;
mod ports;
mod properties;
mod reasons;
mod scripts;
mod sequences;
mod slips;
mod spelling;
mod subtrees;
mod tick_errors;
mod timers;
mod version3;
