//! What ends a command early.

use std::io;

use crate::load::LoadError;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

pub(super) const BAD_INPUT: u8 = 2;
