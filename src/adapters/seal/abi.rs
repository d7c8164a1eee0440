//! What differs between processors: the numbers of the calls, and the registers.

use libc::{c_long, user_regs_struct};

use super::guarded::{Guarded, guarded_calls};

/// The system calls that the filter sends to the listener.
#[derive(Clone, Copy, PartialEq)]
pub enum Syscall {
    Execve,
    Execveat,
    #[cfg_attr(
        target_arch = "aarch64",
        expect(dead_code, reason = "it has no such call")
    )]
    Stat,
    #[cfg_attr(
        target_arch = "aarch64",
        expect(dead_code, reason = "it has no such call")
    )]
    Access,
    Fstatat,
    Statx,
    Faccessat,
    Sigaction,
    Guarded(Guarded),
}

/// One way to make system calls. A 64-bit kernel offers those of its 32-bit forebear too.
pub struct Abi {
    /// Its `AUDIT_ARCH_` value.
    pub arch: u32,
    pub is_native: bool,
    calls: &'static [(c_long, Syscall)],
}

impl Abi {
    /// Behind the barrier no other interface than the native one can be used.
    pub fn calls(&self) -> impl Iterator<Item = (c_long, Syscall)> {
        let guarded = guarded_calls().filter(|_| self.is_native);
        let guarded = guarded.map(|(number, call)| (number, Syscall::Guarded(call)));
        self.calls.iter().copied().chain(guarded)
    }
}

#[cfg(target_arch = "x86_64")]
pub const ABIS: &[Abi] = &[
    Abi {
        arch: 0xc000_003e,
        is_native: true,
        calls: &[
            (libc::SYS_execve, Syscall::Execve),
            (libc::SYS_execveat, Syscall::Execveat),
            (libc::SYS_stat, Syscall::Stat),
            (libc::SYS_access, Syscall::Access),
            (libc::SYS_newfstatat, Syscall::Fstatat),
            (libc::SYS_statx, Syscall::Statx),
            (libc::SYS_faccessat, Syscall::Faccessat),
            (libc::SYS_faccessat2, Syscall::Faccessat),
            (libc::SYS_rt_sigaction, Syscall::Sigaction),
        ],
    },
    // This is x32, which differs from x86-64 by a bit in the number.
    Abi {
        arch: 0xc000_003e,
        is_native: false,
        calls: &[
            (0x4000_0000 + 520, Syscall::Execve),
            (0x4000_0000 + 545, Syscall::Execveat),
        ],
    },
    // This is i386.
    Abi {
        arch: 0x4000_0003,
        is_native: false,
        calls: &[(11, Syscall::Execve), (358, Syscall::Execveat)],
    },
];

#[cfg(target_arch = "aarch64")]
pub const ABIS: &[Abi] = &[
    Abi {
        arch: 0xc000_00b7,
        is_native: true,
        calls: &[
            (libc::SYS_execve, Syscall::Execve),
            (libc::SYS_execveat, Syscall::Execveat),
            (libc::SYS_newfstatat, Syscall::Fstatat),
            (libc::SYS_statx, Syscall::Statx),
            (libc::SYS_faccessat, Syscall::Faccessat),
            (libc::SYS_faccessat2, Syscall::Faccessat),
            (libc::SYS_rt_sigaction, Syscall::Sigaction),
        ],
    },
    // This is 32-bit Arm.
    Abi {
        arch: 0x4000_0028,
        is_native: false,
        calls: &[(11, Syscall::Execve), (387, Syscall::Execveat)],
    },
];

pub fn identify(arch: u32, number: i32) -> Option<(&'static Abi, Syscall)> {
    for abi in ABIS.iter().filter(|abi| abi.arch == arch) {
        if let Some((_, call)) = abi.calls().find(|call| call.0 == c_long::from(number)) {
            return Some((abi, call));
        }
    }
    None
}

/// The registers of a thread that has stopped on its way out of a call that will be restarted.
pub struct Registers(pub user_regs_struct);

#[cfg(target_arch = "x86_64")]
impl Registers {
    pub fn argument(&mut self, index: usize) -> &mut u64 {
        let all = &mut self.0;
        [
            &mut all.rdi,
            &mut all.rsi,
            &mut all.rdx,
            &mut all.r10,
            &mut all.r8,
        ][index]
    }

    /// A function may keep data in the 128 bytes below the stack pointer.
    pub fn end_of_free_stack(&self) -> u64 {
        self.0.rsp.wrapping_sub(128)
    }

    pub fn will_repeat_call_before(&self, address: u64) -> bool {
        let restart_codes = -513..=-512;
        self.0.rip == address && restart_codes.contains(&(self.0.rax as i64))
    }
}

/// Before a tracer sees the thread, the kernel has copied `orig_x0` back to `x0` and stepped back to the
/// `svc`. That instruction then runs anew, so what we write to `x0` becomes the first argument.
#[cfg(target_arch = "aarch64")]
impl Registers {
    pub fn argument(&mut self, index: usize) -> &mut u64 {
        &mut self.0.regs[index]
    }

    pub fn end_of_free_stack(&self) -> u64 {
        self.0.sp
    }

    pub fn will_repeat_call_before(&self, address: u64) -> bool {
        self.0.pc.wrapping_add(4) == address
    }
}
