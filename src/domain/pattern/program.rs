//! A pattern in the form that the search runs, with its known values filled in.

use std::collections::HashSet;
use std::rc::Rc;

use super::expression::Expression;
use crate::domain::text::Bytes;

pub enum Op {
    Text(Vec<u8>),
    OneOf(Vec<Bytes>),
    /// A capture that an earlier op binds.
    Repeat(String),
    /// Any text within one argument, and the capture that takes it.
    Any(Option<String>),
    /// A regex that finds a match somewhere in a whole argument.
    Search(Rc<Expression>),
    /// A regex that fills a slot, and the capture that takes the slot.
    Slot(Rc<Expression>, Option<String>),
    /// A fresh name in one of the folders.
    Temp {
        id: String,
        name: Option<String>,
        folders: Vec<Bytes>,
    },
    /// A file name that is not taken yet, and the capture that takes it.
    Fresh(String),
    /// Any number of whole arguments.
    Rest,
}

#[derive(Default)]
pub struct PatternProgram {
    pub ops: Vec<Op>,
    /// The captures that the ops so far can set.
    pub binds: HashSet<String>,
}

impl PatternProgram {
    /// Neighbouring texts become one op, so that a wildcard before them can look for the whole.
    pub fn push_text(&mut self, text: &[u8]) {
        if let Some(Op::Text(earlier)) = self.ops.last_mut() {
            earlier.extend(text);
        } else if !text.is_empty() {
            self.ops.push(Op::Text(text.into()));
        }
    }
}
