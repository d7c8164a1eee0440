//! What the kernel refuses by itself, should the listener misjudge a call or never see it.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    path_beneath_rules,
};
use rustix::thread::{CapabilitySet, remove_capability_from_bounding_set, set_no_new_privs};

use crate::adapters::os::errno::checked;
use crate::domain::isolation::{BarrierRules, SHARED_FOLDERS};

/// With these, root could mount, reboot, set the clock or change the network, and touch no file.
const ADMINISTRATION: [CapabilitySet; 8] = [
    CapabilitySet::LINUX_IMMUTABLE,
    CapabilitySet::MKNOD,
    CapabilitySet::NET_ADMIN,
    CapabilitySet::SYS_ADMIN,
    CapabilitySet::SYS_BOOT,
    CapabilitySet::SYS_MODULE,
    CapabilitySet::SYS_RAWIO,
    CapabilitySet::SYS_TIME,
];

pub struct Backstop {
    /// Before Linux 5.19 there is none, since Landlock then forbade every move between folders.
    ruleset: Option<OwnedFd>,
}

impl Backstop {
    pub fn new(rules: &BarrierRules) -> Self {
        Self {
            ruleset: ruleset(rules),
        }
    }

    /// Puts this process behind it. It is safe between `fork` and `exec`.
    pub fn enter(&self) -> io::Result<()> {
        for capability in ADMINISTRATION {
            // Only a process that could use them is allowed to give them up.
            let _ = remove_capability_from_bounding_set(capability);
        }
        if let Some(ruleset) = &self.ruleset {
            set_no_new_privs(true)?;
            let call = libc::SYS_landlock_restrict_self;
            // SAFETY: the call takes no pointers.
            checked(unsafe { libc::syscall(call, ruleset.as_raw_fd(), 0_u32) })?;
        }
        Ok(())
    }
}

/// Making or removing a path takes rights over the folder that it is in.
fn folder_around(path: &Path) -> PathBuf {
    let existing = path.ancestors().skip(1).find(|folder| folder.is_dir());
    existing.unwrap_or(path).into()
}

fn ruleset(rules: &BarrierRules) -> Option<OwnedFd> {
    let own = [&rules.layout.base, &rules.layout.state];
    let mut folders = Vec::from(own.map(|folder| folder.path().into_owned()));
    folders.extend(SHARED_FOLDERS.map(PathBuf::from));
    folders.extend(
        rules
            .writable
            .iter()
            .map(|path| folder_around(&path.path())),
    );
    let ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(ABI::V2))
        .ok()?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::Truncate)
        .ok()?;
    let writes = AccessFs::WriteFile | AccessFs::Truncate;
    let ruleset = ruleset
        .create()
        .ok()?
        .add_rules(path_beneath_rules(folders, AccessFs::from_write(ABI::V3)))
        .ok()?
        .add_rules(path_beneath_rules(["/dev", "/proc"], writes))
        .ok()?;
    ruleset.into()
}
