//! The seal.

use std::ffi::OsString;

use crate::domain::seal::SealRules;
use crate::domain::system::AdapterError;
use crate::ports::{Ended, RunError, Seal, SessionEnvironment};

pub struct SystemSeal;

impl Seal for SystemSeal {
    fn probe(&self) -> Result<(), AdapterError> {
        Err(AdapterError::new("this system has no seal"))
    }

    fn supervise(
        &self,
        _: &[OsString],
        _: &SessionEnvironment,
        _: &SealRules,
    ) -> Result<Ended, RunError> {
        Err(AdapterError::new("this system has no seal").into())
    }
}
