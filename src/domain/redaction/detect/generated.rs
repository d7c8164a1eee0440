//! Values that look generated. Each is a secret, unless it is of a kind that is known to be public.

use std::ops::Range;

use bstr::ByteSlice;

use super::base64_text::{decoded, decoded_text};
use super::credentials::is_base64_digit;
use super::labels::is_public;
use super::opaque::is_known_file;
use super::randomness::{has_both_cases, is_all_words, is_noise};
use super::value_bounds::name_before;
use super::values::{is_wordy, span_of};

const SHORTEST: usize = 16;
/// Base64 that is wrapped has at least this much on each line but the last.
const SHORTEST_FULL_LINE: usize = 60;
const SHORTEST_WITH_SLASH: usize = 20;
const SHORTEST_FOLDER_NAME: usize = 6;
const LONGEST_PEM_LABEL: usize = 40;
const LONGEST_ARN: usize = 256;
/// This much base64 holds the signature of a file.
const HEAD_DIGITS: usize = 32;

const DIGEST_STARTS: &str = "sha1- sha256- sha384- sha512-";
const SSH_KEY_STARTS: &str = "AAAAB3Nza AAAAC3Nza AAAAE2Vj AAAAGnNr AAAAInNr";
/// Many APIs begin the id of an object with its type.
const ID_STARTS: &str = "acct_ asst_ call_ ch_ chatcmpl- cus_ dpl_ evt_ file- file_ in_ msg_ org- \
    org_ pi_ pk_ price_ prj_ prod_ proj_ req_ resp_ run- run_ srvtoolu_ sub_ team_ thread_ toolu_ \
    user_ ws-";

pub struct Generated {
    pub span: Range<usize>,
    pub is_public: bool,
}

fn is_in_value(byte: u8) -> bool {
    is_base64_digit(byte) || matches!(byte, b'_' | b'-' | b'.' | b'~' | b'%')
}

/// They are in order. Base64 of ordinary text or of a file is none, since that is searched instead.
pub fn find(text: &[u8]) -> Vec<Generated> {
    let mut found = Vec::new();
    let mut public_blocks = public_blocks(text).into_iter().peekable();
    let mut at = 0;
    while let Some(run) = next_run(text, at) {
        at = run.end;
        if !has_both_cases(&text[run.clone()]) {
            continue;
        }
        let run = with_later_lines(text, run);
        at = run.end;
        while public_blocks.next_if(|it| it.end <= run.start).is_some() {}
        let is_in_block = public_blocks.peek().is_some_and(|it| it.start <= run.start);
        let is_public = is_in_block || is_public_here(text, &run);
        for value in values_in(&text[run]) {
            if value.len() >= SHORTEST && is_noise(value) && !is_searched_instead(value) {
                found.push(Generated {
                    span: span_of(text, value),
                    is_public: is_public || has_public_start(value),
                });
            }
        }
    }
    found
}

/// The next run of characters that is long enough for a value, with its padding.
fn next_run(text: &[u8], mut start: usize) -> Option<Range<usize>> {
    // Looking backwards skips most of an ordinary text.
    while let Some(gap) = text
        .get(start..start + SHORTEST)?
        .iter()
        .rposition(|&byte| !is_in_value(byte))
    {
        start += gap + 1;
    }
    let length = text[start..].iter().take_while(|&&it| is_in_value(it));
    let mut end = start + length.count();
    let padding = text[end..].iter().take(2).take_while(|&&it| it == b'=');
    let padded_end = end + padding.count();
    if !text.get(padded_end).is_some_and(u8::is_ascii_alphanumeric) {
        end = padded_end;
    }
    let is_escape = text[..start].ends_with(b"\\") && b"nrt".contains(&text[start]);
    Some(start + usize::from(is_escape)..end)
}

/// Wrapped base64 is one value, whose last line may be short.
fn with_later_lines(text: &[u8], mut run: Range<usize>) -> Range<usize> {
    let is_base64 = |line: &[u8]| line.iter().all(|&it| is_base64_digit(it) || it == b'=');
    let (width, mut line) = (run.len(), &text[run.clone()]);
    while line.len() == width && width >= SHORTEST_FULL_LINE && is_base64(line) {
        let mut lines = text[run.end..text.len().min(run.end + 3 * width)].lines();
        let (Some(b""), Some(next)) = (lines.next(), lines.next().map(<[u8]>::trim_ascii)) else {
            break;
        };
        let is_word = !next.ends_with(b"=") && is_wordy(next);
        if line.ends_with(b"=") || next.len() > width || !is_base64(next) || is_word {
            break;
        }
        (line, run.end) = (next, span_of(text, next).end);
    }
    run
}

/// A run is one value, the parts of an address, or the path of a file, which holds none.
fn values_in(run: &[u8]) -> Vec<&[u8]> {
    let mut pieces = run.split(|&byte| byte == b'/');
    if !run.contains(&b'/') || is_base64_with_slashes(run) {
        vec![without_frame(run)]
    } else if matches!(pieces.next(), Some(b"" | b"." | b".." | b"~")) && !run.starts_with(b"//") {
        Vec::new()
    } else {
        run.split(|&byte| byte == b'/').map(without_frame).collect()
    }
}

fn is_base64_with_slashes(run: &[u8]) -> bool {
    let run = run.trim_end_with(|last| last == '.');
    let mut pieces = run.split(|&byte| byte == b'/');
    let is_name = |piece: &[u8]| {
        piece.len() >= SHORTEST_FOLDER_NAME && is_wordy(piece) && is_all_words(piece)
    };
    let top = run
        .strip_prefix(b"/")
        .and_then(|it| it.split_str("/").next());
    let is_rooted = top.is_some_and(|top| top.len() >= 3 && is_all_words(top));
    let is_wrapped = run.contains(&b'\n');
    is_wrapped
        || (run.len() >= SHORTEST_WITH_SLASH
            && !run.contains(&b'.')
            && !is_rooted
            && (run.ends_with(b"=") || run.contains(&b'+') || !pieces.any(is_name)))
}

/// The words before and after a value that dots set apart, such as a file's extension, stay.
fn without_frame(run: &[u8]) -> &[u8] {
    let is_frame = |piece: &&[u8]| piece.len() < SHORTEST && is_wordy(piece) && is_all_words(piece);
    let mut inner = run.split(|&byte| byte == b'.').skip_while(is_frame);
    let Some(first) = inner.next() else {
        return &run[..0];
    };
    let is_extension = |piece: &&[u8]| piece.len() <= 3 && !has_both_cases(piece);
    let last = inner.filter(|it| !is_frame(it) && !is_extension(it)).last();
    &run[span_of(run, first).start..span_of(run, last.unwrap_or(first)).end]
}

fn is_searched_instead(value: &[u8]) -> bool {
    let head = decoded(&value[..value.len().min(HEAD_DIGITS)]);
    if head.is_some_and(|head| is_known_file(&head)) {
        return true;
    }
    decoded_text(value).is_some_and(|content| {
        let content = content.trim_ascii();
        is_wordy(content) || content.find_byteset(" \n\"<").is_some()
    })
}

fn has_public_start(value: &[u8]) -> bool {
    let lists = [DIGEST_STARTS, SSH_KEY_STARTS, ID_STARTS];
    let mut starts = lists.iter().flat_map(|list| list.split_whitespace());
    starts.any(|start| value.starts_with(start.as_bytes())) && !value.contains_str("_secret_")
}

/// Whether what stands before a value says that it is public.
pub fn is_public_here(text: &[u8], span: &Range<usize>) -> bool {
    let before = &text[span.start.saturating_sub(LONGEST_ARN)..span.start];
    let word = &before[before.rfind_byteset(" \t\n\"'=").map_or(0, |at| at + 1)..];
    word.starts_with(b"arn:") || name_before(text, span.start).is_some_and(is_public)
}

/// Certificates, public keys and signatures in PEM's frame.
fn public_blocks(text: &[u8]) -> Vec<Range<usize>> {
    let mut blocks = Vec::new();
    let mut starts = text.find_iter("-----BEGIN ").peekable();
    while let Some(start) = starts.next() {
        let block = &text[start..starts.peek().copied().unwrap_or(text.len())];
        let label = &block[..block.len().min(LONGEST_PEM_LABEL)];
        let mut kinds = [
            "CERTIFICATE",
            "PUBLIC KEY",
            "SIGNATURE",
            "CRL",
            "PARAMETERS",
        ]
        .into_iter();
        if kinds.any(|kind| label.contains_str(kind)) {
            blocks.extend(block.find("-----END ").map(|end| start..start + end));
        }
    }
    blocks
}
