//! Reads the files of a tar, gzip or zip archive, and packs it again.

use std::collections::BTreeMap;
use std::io::{self, Cursor, ErrorKind, Read, Write};
use std::mem;

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use zip::{ZipArchive, ZipWriter};

use super::left::is_cache;
use crate::domain::limits::INPUT_BYTES;
use crate::domain::text::Bytes;

/// The name of the one file of a gzip stream.
const STREAM: &str = "-";
const GIT_FOLDER: &str = ".git";
const MOST_MEMBERS: usize = 100_000;
const TAR_MARK_AT: usize = 257;

/// A file or a link, whose content is then its target. Folders are left out.
pub struct Member {
    pub path: Bytes,
    pub content: Bytes,
    /// This tells it from the other members.
    pub position: usize,
}

fn is_gzip(content: &[u8]) -> bool {
    content.starts_with(b"\x1f\x8b")
}

fn is_zip(content: &[u8]) -> bool {
    content.starts_with(b"PK\x03\x04")
}

fn is_tar(content: &[u8]) -> bool {
    let from_mark = content.get(TAR_MARK_AT..).unwrap_or_default();
    from_mark.starts_with(b"ustar\0") || from_mark.starts_with(b"ustar  \0")
}

pub fn is_archive(content: &[u8]) -> bool {
    is_gzip(content) || is_zip(content) || is_tar(content)
}

/// They are in the order of their paths, since that of an archive follows the file system's.
pub fn members_of(archive: &[u8]) -> io::Result<Vec<Member>> {
    let mut members = Unpacker::default().entries(archive)?;
    if is_gzip(archive) && is_tar(&members[0].content) {
        return members_of(&members[0].content);
    }
    members.retain_mut(leave_caches_out);
    members.sort_by(|one, other| one.path.cmp(&other.path));
    members.dedup_by(|later, earlier| {
        later.path == earlier.path && later.path.path().ends_with(GIT_FOLDER)
    });
    Ok(members)
}

/// Tells whether the member counts. A repository does, but only by its name.
fn leave_caches_out(member: &mut Member) -> bool {
    let path = member.path.path().into_owned();
    let Some(cache) = path.ancestors().filter(|folder| is_cache(folder)).last() else {
        return true;
    };
    (member.path, member.content) = (Bytes::from_os(cache), Bytes::default());
    cache.ends_with(GIT_FOLDER)
}

pub fn too_large() -> io::Error {
    let reason = "it holds more than the limit of 256 MiB or 100,000 files";
    io::Error::new(ErrorKind::FileTooLarge, reason)
}

/// All that it unpacks counts towards one limit.
#[derive(Default)]
pub struct Unpacker {
    members: usize,
    bytes: usize,
}

impl Unpacker {
    /// Every file, in the archive's own order. A gzip stream has one.
    pub fn entries(&mut self, archive: &[u8]) -> io::Result<Vec<Member>> {
        let mut members = Vec::new();
        if is_gzip(archive) {
            let stream = self.read(STREAM.as_bytes(), 0, MultiGzDecoder::new(archive))?;
            if is_tar(&stream.content) {
                // Its files count instead.
                self.bytes -= stream.content.len();
            }
            members.push(stream);
        } else if is_zip(archive) {
            let mut zip = ZipArchive::new(Cursor::new(archive))?;
            for index in 0..zip.len() {
                let file = zip.by_index(index)?;
                if !file.is_dir() {
                    let name = file.name_raw().to_vec();
                    members.push(self.read(&name, index, file)?);
                }
            }
        } else if is_tar(archive) {
            for entry in tar::Archive::new(archive).entries()? {
                let entry = entry?;
                let (kind, name) = (entry.header().entry_type(), entry.path_bytes().to_vec());
                let position = entry.raw_header_position() as usize;
                if let Some(target) = entry.link_name_bytes() {
                    members.push(self.read(&name, position, &*target)?);
                } else if !kind.is_dir() && !kind.is_pax_global_extensions() {
                    members.push(self.read(&name, position, entry)?);
                }
            }
        } else {
            return Err(io::Error::other("it is no tar, gzip or zip archive"));
        }
        Ok(members)
    }

    fn read(&mut self, path: &[u8], position: usize, reader: impl Read) -> io::Result<Member> {
        let mut content = Vec::new();
        let room = INPUT_BYTES.saturating_sub(self.bytes);
        self.bytes += reader.take(room as u64 + 1).read_to_end(&mut content)?;
        self.members += 1;
        if self.bytes > INPUT_BYTES || self.members > MOST_MEMBERS {
            return Err(too_large());
        }
        Ok(Member {
            path: path.strip_prefix(b"./").unwrap_or(path).into(),
            content: Bytes(content),
            position,
        })
    }
}

/// The archive with new contents for the members at these positions.
pub fn repacked(archive: &[u8], contents: &BTreeMap<usize, Vec<u8>>) -> io::Result<Vec<u8>> {
    if is_zip(archive) {
        return repacked_zip(archive, contents);
    } else if !is_gzip(archive) {
        return repacked_tar(archive, contents);
    }
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    for content in contents.values() {
        encoder.write_all(content)?;
    }
    encoder.finish()
}

fn repacked_zip(archive: &[u8], contents: &BTreeMap<usize, Vec<u8>>) -> io::Result<Vec<u8>> {
    let mut old = ZipArchive::new(Cursor::new(archive))?;
    let mut new = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..old.len() {
        let file = old.by_index_raw(index)?;
        match contents.get(&index) {
            Some(content) => {
                new.start_file(String::from_utf8_lossy(file.name_raw()), file.options())?;
                new.write_all(content)?;
            }
            None => new.raw_copy_file(file)?,
        }
    }
    Ok(new.finish()?.into_inner())
}

fn repacked_tar(archive: &[u8], contents: &BTreeMap<usize, Vec<u8>>) -> io::Result<Vec<u8>> {
    let mut new = tar::Builder::new(Vec::new());
    // Long names are then entries of their own, and are copied like the others.
    for entry in tar::Archive::new(archive).entries()?.raw(true) {
        let entry = entry?;
        let mut header = entry.header().clone();
        let Some(content) = contents.get(&(entry.raw_header_position() as usize)) else {
            new.append(&header, entry)?;
            continue;
        };
        let mut content = &content[..];
        if header.link_name_bytes().is_some() {
            header.as_old_mut().linkname.fill(0);
            header.set_link_name_literal(mem::take(&mut content))?;
        }
        header.set_size(content.len() as u64);
        header.set_cksum();
        new.append(&header, content)?;
    }
    new.into_inner()
}
