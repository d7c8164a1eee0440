//! SHA-256 digests, in lower-case hexadecimal.

use std::io::{self, BufRead, BufReader, Read};

use sha2::{Digest, Sha256};

pub fn hexadecimal(hasher: Sha256) -> String {
    hasher
        .finalize()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

pub fn digest_of(bytes: &[u8]) -> String {
    hexadecimal(Sha256::new_with_prefix(bytes))
}

pub fn digest_of_stream(stream: impl Read) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(64 << 10, stream);
    let mut hasher = Sha256::new();
    loop {
        let chunk = reader.fill_buf()?;
        let length = chunk.len();
        if length == 0 {
            return Ok(hexadecimal(hasher));
        }
        hasher.update(chunk);
        reader.consume(length);
    }
}
