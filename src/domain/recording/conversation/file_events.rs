//! Makes `files` events of the changes that a tool made in the course of a conversation.

use crate::domain::recording::observed::effects::TimedEffect;
use crate::domain::recording::values::generalise::Generaliser;
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{Event, FileSource};
use crate::domain::text::Bytes;
use crate::domain::text::is_binary;

pub struct FileEvents<'a> {
    /// These have no event yet.
    pending: &'a [TimedEffect],
    redactor: &'a Redactor,
    output_so_far: u64,
    pub is_template: bool,
}

impl<'a> FileEvents<'a> {
    pub fn new(pending: &'a [TimedEffect], redactor: &'a Redactor) -> Self {
        Self {
            pending,
            redactor,
            output_so_far: 0,
            is_template: false,
        }
    }

    /// The event that must come before the next `length` bytes of output.
    pub fn before_output(&mut self, length: usize, generaliser: &mut Generaliser) -> Option<Event> {
        let count = self
            .pending
            .partition_point(|timed| timed.place <= self.output_so_far);
        self.output_so_far += length as u64;
        self.take(count, generaliser)
    }

    pub fn at_end(&mut self, generaliser: &mut Generaliser) -> Option<Event> {
        self.take(self.pending.len(), generaliser)
    }

    fn take(&mut self, count: usize, generaliser: &mut Generaliser) -> Option<Event> {
        let (due, later) = self.pending.split_at(count);
        self.pending = later;
        let mut files = Vec::from_iter(due.iter().map(|timed| timed.effect.clone()));
        for file in &mut files {
            file.path = self.template(&file.path, generaliser).0;
            match &mut file.source {
                FileSource::Link(target) => *target = self.template(target, generaliser).0,
                FileSource::Content(content) => {
                    let (template, is_template) = self.template(content, generaliser);
                    self.is_template |= is_template;
                    *content = template;
                }
                _ => {}
            }
        }
        (!files.is_empty()).then_some(Event::Files(files))
    }

    /// Also tells whether the result must be rendered to give the text.
    fn template(&self, text: &[u8], generaliser: &mut Generaliser) -> (Bytes, bool) {
        let output = generaliser.output(text, &self.redactor.find(text), is_binary(text));
        let is_template = output.template != output.plain;
        (output.template, is_template)
    }
}
