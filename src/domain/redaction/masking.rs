//! Hides secrets in the texts that diagnostics and reports show.

use bstr::ByteSlice;

use super::arguments;
use super::redactor::{Redactor, SHORTEST_LEARNT};
use super::secret::{Secret, merged};
use crate::domain::text::Bytes;

impl Redactor {
    pub fn mask(&self, text: &[u8]) -> Bytes {
        Self::masked(text, self.find(text))
    }

    fn masked(text: &[u8], secrets: Vec<Secret>) -> Bytes {
        let mut masked = Vec::with_capacity(text.len());
        let mut copied = 0;
        for secret in secrets {
            masked.extend(&text[copied..secret.span.start]);
            masked.extend(secret.mask(false).bytes());
            copied = secret.span.end;
        }
        masked.extend(&text[copied..]);
        Bytes(masked)
    }

    pub fn mask_all(&self, texts: &[Bytes]) -> Vec<Bytes> {
        texts.iter().map(|text| self.mask(text)).collect()
    }

    /// Like [`Self::mask_all`], but a flag also gives away the argument after it.
    pub fn mask_arguments(&self, argv: &[Bytes]) -> Vec<Bytes> {
        let mut masked = Vec::with_capacity(argv.len());
        for (index, argument) in argv.iter().enumerate() {
            let mut secrets = self.find(argument);
            secrets.extend(
                arguments::find(argv, index).filter(|secret| secret.span.len() >= SHORTEST_LEARNT),
            );
            masked.push(Self::masked(argument, merged(secrets)));
        }
        masked
    }

    pub fn mask_text(&self, text: &str) -> String {
        self.mask(text.as_bytes()).to_str_lossy().into_owned()
    }

    /// The masked start of a text. Masking comes first, since a secret that is cut in two is not
    /// found.
    pub fn excerpt(&self, text: &[u8], most: usize) -> Bytes {
        let head = &text[..text.len().min(most + Self::WINDOW)];
        Bytes::shortened(&self.mask(head), most)
    }
}
