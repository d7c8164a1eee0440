//! Gathers what was typed into answers, and tells which of them are secrets.
//!
//! A tool that takes single keys with echo off may echo them by itself, as a line editor does. What
//! it does not echo is a secret, unless it is one key or has no text, as in a menu.

use std::ops::Range;

use bstr::ByteSlice;

use super::terminal::{TerminalEvent, TerminalFrame, legible, marks, words};
use crate::domain::scenario::{END_KEY, TerminalMode, edited};
use crate::domain::text::Bytes;

pub struct TypedAnswer {
    /// The place among the pieces where it begins.
    pub at: usize,
    pub mode: TerminalMode,
    pub terminal_event: TerminalEvent,
}

/// Also empties the output that only echoes an answer or masks it.
pub fn answers(pieces: &mut [TerminalFrame]) -> Vec<TypedAnswer> {
    let mut answers = Vec::new();
    let mut at = 0;
    while at < pieces.len() {
        let Some(mode) = pieces[at].typed_in else {
            at += 1;
            continue;
        };
        let run = at..end_of_run(pieces, at, mode);
        at = run.end;
        if mode.gives_keys() && mode.hides() {
            answers.extend(unechoed_keys(pieces, run, mode));
        } else {
            let terminal_event = whole_event(&typed(&pieces[run.clone()]), mode);
            let at = run.start;
            answers.push(TypedAnswer {
                at,
                mode,
                terminal_event,
            });
        }
    }
    answers
}

fn whole_event(keys: &[u8], mode: TerminalMode) -> TerminalEvent {
    match keys {
        [line @ .., b'\n'] if mode.gives_keys() && !line.is_empty() => {
            TerminalEvent::Line(Bytes(edited(line)))
        }
        _ if mode.gives_keys() => TerminalEvent::Keys(keys.into()),
        [line @ .., b'\n'] if mode.hides() && !line.is_empty() => {
            TerminalEvent::SecretLine(line.into())
        }
        [line @ .., b'\n'] => TerminalEvent::Line(line.into()),
        _ if mode.hides() && keys != [END_KEY] => TerminalEvent::SecretKeys(keys.into()),
        _ => TerminalEvent::Keys(keys.into()),
    }
}

/// Single keys belong together up to Enter, another mode or another question.
fn end_of_run(pieces: &[TerminalFrame], start: usize, mode: TerminalMode) -> usize {
    let mut end = start + 1;
    if !mode.gives_keys() {
        return end;
    }
    let prompt = legible(&shown_before(pieces, start));
    while !pieces[end - 1].bytes.ends_with(b"\n") {
        let Some(gap) = pieces[end..]
            .iter()
            .position(|piece| piece.typed_in.is_some())
        else {
            break;
        };
        let between = legible(&shown(&pieces[end..end + gap]));
        let so_far = legible(&typed(&pieces[start..end]));
        // A prompt that is drawn again has no words but its own and the answer's.
        let is_new = |word: &[u8]| !prompt.contains_str(word) && !so_far.contains_str(word);
        let asks_again = between.contains(&b'\n') && words(&between).any(is_new);
        let next = &pieces[end + gap];
        let is_control = next.bytes == [END_KEY];
        if next.typed_in != Some(mode) || asks_again || is_control || (gap > 0 && !mode.hides()) {
            break;
        }
        end += gap + 1;
    }
    end
}

fn unechoed_keys(
    pieces: &mut [TerminalFrame],
    run: Range<usize>,
    mode: TerminalMode,
) -> Vec<TypedAnswer> {
    let keys = typed(&pieces[run.clone()]);
    let has_enter = keys.ends_with(b"\n");
    let text = edited(keys.strip_suffix(b"\n").unwrap_or(&keys));
    let between = legible(&shown(&pieces[run.clone()]));
    let prompt = legible(&shown_before(pieces, run.start));
    let is_echoed = between == text || (between.contains_str(&text) && !prompt.contains_str(&text));
    let has_text = marks(&keys) > usize::from(!has_enter);
    let at = run.start;

    if !has_text || (is_echoed && !has_enter) {
        let one_by_one = run
            .filter(|at| pieces[*at].typed_in.is_some())
            .map(|at| TypedAnswer {
                at,
                mode,
                terminal_event: TerminalEvent::Keys(Bytes(pieces[at].bytes.clone())),
            });
        return one_by_one.collect();
    }
    if is_echoed {
        // A terminal's own echo does the same, and lets a person see what they type in a replay.
        let is_plain = between == text && remove_echoed_enter(&mut pieces[run.end..]);
        if is_plain {
            clear_output(&mut pieces[run]);
        }
        let mode = if is_plain { TerminalMode::Normal } else { mode };
        let terminal_event = TerminalEvent::Line(Bytes(text));
        return vec![TypedAnswer {
            at,
            mode,
            terminal_event,
        }];
    }
    // Stars would give away the length, and a prompt that is drawn again may show the last key.
    clear_output(&mut pieces[run]);
    let terminal_event = match has_enter {
        true if text.is_empty() => TerminalEvent::Line(Bytes(text)),
        true => TerminalEvent::SecretLine(Bytes(text)),
        false => TerminalEvent::SecretKeys(Bytes(keys)),
    };
    vec![TypedAnswer {
        at,
        mode,
        terminal_event,
    }]
}

/// Tells whether the output began with a line end.
fn remove_echoed_enter(later: &mut [TerminalFrame]) -> bool {
    let Some(next) = later.first_mut().filter(|next| next.typed_in.is_none()) else {
        return false;
    };
    let blank = next.bytes.iter().take_while(|byte| **byte == b'\r').count();
    let has_enter = next.bytes.get(blank) == Some(&b'\n');
    if has_enter {
        next.bytes.drain(..=blank);
    }
    has_enter
}

fn clear_output(pieces: &mut [TerminalFrame]) {
    for piece in pieces.iter_mut().filter(|piece| piece.typed_in.is_none()) {
        piece.bytes.clear();
    }
}

fn typed(pieces: &[TerminalFrame]) -> Vec<u8> {
    let keys = pieces.iter().filter(|piece| piece.typed_in.is_some());
    bstr::concat(keys.map(|piece| &piece.bytes))
}

fn shown(pieces: &[TerminalFrame]) -> Vec<u8> {
    let output = pieces.iter().filter(|piece| piece.typed_in.is_none());
    bstr::concat(output.map(|piece| &piece.bytes))
}

/// The output since the last key.
fn shown_before(pieces: &[TerminalFrame], at: usize) -> Vec<u8> {
    let last_key = pieces[..at]
        .iter()
        .rposition(|piece| piece.typed_in.is_some());
    shown(&pieces[last_key.map_or(0, |last| last + 1)..at])
}
