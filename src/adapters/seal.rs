//! The seal, on the systems that have one. Its mechanism is in `os::seal`.

use std::ffi::OsString;

use crate::domain::seal::SealRules;
use crate::domain::system::AdapterError;
use crate::ports::{Ended, Launch, RunError, Seal, SessionEnvironment};

pub struct SystemSeal;

cfg_select! {
    all(target_os = "linux", target_pointer_width = "64", any(target_arch = "x86_64", target_arch = "aarch64")) => {
        use anyhow::Context;

        use super::os::seal::{Sealing, probe};
        use super::process::{run_error, run_script, script_command};

        impl Seal for SystemSeal {
            fn probe(&self) -> Result<(), AdapterError> {
                probe().map_err(AdapterError::new)
            }

            fn supervise(
                &self,
                argv: &[OsString],
                inside: &SessionEnvironment,
                launch: &Launch,
                rules: &SealRules,
            ) -> Result<Ended, RunError> {
                let mut command = script_command(argv, inside, launch).map_err(run_error)?;
                let sealing = Sealing::begin(&mut command, inside, rules)
                    .context("cannot set up the seal")
                    .map_err(run_error)?;
                let ended = run_script(command, &argv[0], inside, launch);
                let findings = sealing.end();
                Ok(Ended {
                    refused: findings.refused,
                    without_rights: Vec::from_iter(findings.without_rights),
                    ..ended.map_err(run_error)?
                })
            }
        }
    }
    _ => {
        const UNSUPPORTED: &str = "only Linux on x86-64 or aarch64 has a seal";

        impl Seal for SystemSeal {
            fn probe(&self) -> Result<(), AdapterError> {
                Err(AdapterError::new(UNSUPPORTED))
            }

            fn supervise(
                &self,
                _: &[OsString],
                _: &SessionEnvironment,
                _: &Launch,
                _: &SealRules,
            ) -> Result<Ended, RunError> {
                Err(AdapterError::new(UNSUPPORTED).into())
            }
        }
    }
}
