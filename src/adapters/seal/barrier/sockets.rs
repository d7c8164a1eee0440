//! Judges the calls that reach for a server. Whose it is, the kernel's tables of sockets tell.

use std::ffi::OsStr;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;

use super::files::FileChange;
use super::state::Barrier;
use crate::adapters::seal::caller::Thread;
use crate::adapters::seal::guarded::SocketCall;
use crate::adapters::seal::listener::{Notice, NoticeReply};
use crate::adapters::seal::paths::resolved;
use crate::domain::isolation::{Attempt, NAME_SERVER_PORT, Zone, is_side_socket};
use crate::domain::text::Bytes;

const LONGEST_ADDRESS: u64 = size_of::<libc::sockaddr_storage>() as u64;
const MOST_MESSAGES: u64 = 1024;
const TCP_LISTEN: &str = "0A";

enum SocketAddress {
    /// There is none, or it is the kernel's own.
    Harmless,
    Path(PathBuf),
    /// The name of a Unix socket that has no file.
    Abstract(Vec<u8>),
    Internet(SocketAddr),
    Other(i32),
}

impl SocketAddress {
    fn read(caller: Thread, at: u64, length: u64) -> io::Result<Self> {
        if at == 0 {
            return Ok(Self::Harmless);
        }
        let mut bytes = vec![0; u64::from(length as u32).min(LONGEST_ADDRESS) as usize];
        caller.read(at, &mut bytes)?;
        // The kernel refuses one that is too short.
        Ok(Self::parse(&bytes).unwrap_or(Self::Harmless))
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let (family, rest) = bytes.split_first_chunk()?;
        let port = || Some(u16::from_be_bytes(*rest.first_chunk()?));
        Some(match i32::from(u16::from_ne_bytes(*family)) {
            libc::AF_UNSPEC | libc::AF_NETLINK | libc::AF_ALG => Self::Harmless,
            libc::AF_UNIX => match rest.split_first()? {
                (0, name) => Self::Abstract(name.into()),
                _ => Self::Path(OsStr::from_bytes(rest.split_str("\0").next()?).into()),
            },
            libc::AF_INET => {
                let host = Ipv4Addr::from(*rest.get(2..)?.first_chunk::<4>()?);
                Self::Internet((host, port()?).into())
            }
            libc::AF_INET6 => {
                let host = Ipv6Addr::from(*rest.get(6..)?.first_chunk::<16>()?);
                Self::Internet((host.to_canonical(), port()?).into())
            }
            other => Self::Other(other),
        })
    }

    /// A message header starts with the place and the length of its address.
    fn of_message(caller: Thread, header_at: u64) -> io::Result<Self> {
        let mut words = [[0; 8]; 2];
        caller.read(header_at, words.as_flattened_mut())?;
        let [at, length] = words.map(u64::from_ne_bytes);
        Self::read(caller, at, length)
    }
}

impl Barrier {
    pub(super) fn on_socket_call(
        &mut self,
        notice: &Notice,
        call: SocketCall,
    ) -> io::Result<NoticeReply> {
        let (caller, arguments) = (notice.caller, notice.arguments);
        if self.rules.network && call != SocketCall::Bind {
            return Ok(NoticeReply::Proceed);
        }
        let socket = caller.proc(&format!("fd/{}", arguments[0] as i32));
        self.own_sockets
            .extend(fs::metadata(&socket).map(|it| it.ino()));
        let mut addresses = Vec::new();
        match call {
            SocketCall::Listen => {}
            SocketCall::Bind => {
                return self.on_bind(
                    caller,
                    SocketAddress::read(caller, arguments[1], arguments[2])?,
                );
            }
            SocketCall::Connect => {
                addresses.push(SocketAddress::read(caller, arguments[1], arguments[2])?)
            }
            SocketCall::Sendto => {
                addresses.push(SocketAddress::read(caller, arguments[4], arguments[5])?)
            }
            SocketCall::Sendmsg => addresses.push(SocketAddress::of_message(caller, arguments[1])?),
            SocketCall::Sendmmsg => {
                for index in 0..u64::from(arguments[2] as u32).min(MOST_MESSAGES) {
                    let offset = index * size_of::<libc::mmsghdr>() as u64;
                    addresses.push(SocketAddress::of_message(
                        caller,
                        arguments[1].wrapping_add(offset),
                    )?);
                }
            }
        }
        for address in addresses {
            match self.on_connect(caller, &socket, address)? {
                NoticeReply::Proceed => {}
                refusal => return Ok(refusal),
            }
        }
        Ok(NoticeReply::Proceed)
    }

    fn on_bind(&mut self, caller: Thread, address: SocketAddress) -> io::Result<NoticeReply> {
        let SocketAddress::Path(path) = address else {
            return Ok(NoticeReply::Proceed);
        };
        let path = resolved(caller, libc::AT_FDCWD, &path, false)?;
        if path.symlink_metadata().is_ok() {
            return Ok(NoticeReply::Fail(libc::EADDRINUSE));
        }
        let answer = self.on_change(caller, &path, FileChange::Create);
        if answer == NoticeReply::Proceed {
            self.bound_paths.insert(path);
        }
        Ok(answer)
    }

    fn on_connect(
        &mut self,
        caller: Thread,
        socket: &Path,
        address: SocketAddress,
    ) -> io::Result<NoticeReply> {
        let (servers, shown) = match address {
            SocketAddress::Harmless => return Ok(NoticeReply::Proceed),
            SocketAddress::Path(path) => return self.on_connect_to_path(caller, &path),
            SocketAddress::Abstract(name) => {
                let shown = [b"@", &*name.replace("\0", "@")].concat();
                (Some(unix_sockets(caller, &shown)?), Bytes(shown))
            }
            SocketAddress::Internet(address) => {
                let is_local = is_local(address.ip());
                let servers = is_local.then(|| local_servers(caller, socket, address));
                let is_own = servers.as_deref().is_some_and(|it| self.owns_any(it));
                // The C library also connects to port 0, to learn which address is nearest.
                if !is_own && [0, NAME_SERVER_PORT].contains(&address.port()) {
                    self.log.has_asked_name_server |= address.port() == NAME_SERVER_PORT;
                    return Ok(NoticeReply::Fail(libc::ENETUNREACH));
                }
                (servers, address.to_string().into())
            }
            SocketAddress::Other(family) => (None, format!("an address of family {family}").into()),
        };
        Ok(match servers {
            // A script may ask again and again until its own server is up.
            Some(servers) if servers.is_empty() => NoticeReply::Fail(libc::ECONNREFUSED),
            Some(servers) if self.owns_any(&servers) => NoticeReply::Proceed,
            _ => self.refuse(caller, Attempt::Connect(shown)),
        })
    }

    fn owns_any(&self, sockets: &[u64]) -> bool {
        sockets.iter().any(|inode| self.own_sockets.contains(inode))
    }

    fn on_connect_to_path(&mut self, caller: Thread, given: &Path) -> io::Result<NoticeReply> {
        let path = resolved(caller, libc::AT_FDCWD, given, true)?;
        let is_own = match self.rules.zone(&path) {
            Zone::Private => true,
            Zone::Shared(entry) if self.own_entries.contains(&entry) => true,
            _ => self.bound_paths.contains(&path),
        };
        let is_missing = path.try_exists().is_ok_and(|exists| !exists);
        Ok(if is_own {
            NoticeReply::Proceed
        } else if is_missing || is_side_socket(given) || is_side_socket(&path) {
            NoticeReply::Fail(libc::ENOENT)
        } else {
            self.refuse(caller, Attempt::Connect(self.shown(&path)))
        })
    }
}

/// Only an address of this machine can be bound.
fn is_local(host: IpAddr) -> bool {
    let is_for_many = host.is_multicast() || host == Ipv4Addr::BROADCAST;
    host.is_loopback()
        || host.is_unspecified()
        || (!is_for_many && UdpSocket::bind((host, 0)).is_ok())
}

/// The inodes of the sockets that would get what is sent to an address of this machine.
fn local_servers(caller: Thread, socket: &Path, address: SocketAddr) -> Vec<u64> {
    let mut protocol = [0; 32];
    let length = rustix::fs::getxattr(socket, "system.sockprotoname", &mut protocol).unwrap_or(0);
    let is_udp = protocol[..length].starts_with(b"UDP");
    let tables = if is_udp {
        ["udp", "udp6"]
    } else {
        ["tcp", "tcp6"]
    };
    let mut servers = Vec::new();
    for table in tables {
        let table = fs::read_to_string(caller.proc(&format!("net/{table}"))).unwrap_or_default();
        for row in table.lines().skip(1) {
            let fields = Vec::from_iter(row.split_whitespace());
            if let [_, local, _, state, _, _, _, _, _, inode, ..] = fields[..]
                && (is_udp || state == TCP_LISTEN)
                && listed_address(local).is_some_and(|bound| receives(bound, address))
            {
                servers.extend(inode.parse::<u64>());
            }
        }
    }
    servers
}

fn receives(bound: SocketAddr, sent_to: SocketAddr) -> bool {
    let hosts = [bound.ip(), sent_to.ip()];
    bound.port() == sent_to.port()
        && (hosts[0] == hosts[1] || hosts.iter().any(IpAddr::is_unspecified))
}

/// The table has the host as words of 32 bits in hexadecimal, and then the port.
fn listed_address(text: &str) -> Option<SocketAddr> {
    let (words, port) = text.split_once(':')?;
    let mut bytes = Vec::new();
    for word in words.as_bytes().chunks(8) {
        bytes.extend(
            u32::from_str_radix(word.to_str().ok()?, 16)
                .ok()?
                .to_ne_bytes(),
        );
    }
    let host = match bytes.first_chunk::<16>() {
        Some(&long) => Ipv6Addr::from(long).to_canonical(),
        None => IpAddr::from(*bytes.first_chunk::<4>()?),
    };
    Some((host, u16::from_str_radix(port, 16).ok()?).into())
}

/// The inodes of the Unix sockets that have this name.
fn unix_sockets(caller: Thread, name: &[u8]) -> io::Result<Vec<u64>> {
    let table = fs::read(caller.proc("net/unix"))?;
    let inode_in = |row: &[u8]| {
        let before_name = row.strip_suffix(name)?.strip_suffix(b" ")?;
        before_name.fields().last()?.to_str().ok()?.parse().ok()
    };
    Ok(table.lines().filter_map(inode_in).collect())
}
