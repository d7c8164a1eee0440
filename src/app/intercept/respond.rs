//! Plays the reply of a step that has taken a call.

use super::choose::Matched;
use super::clock::note_sleep;
use super::compute::compute;
use super::context::{CallContext, CallPorts};
use super::converse::converse;
use super::error::ReplyError;
use super::render::Rendering;
use super::write_files::write_files;
use crate::domain::replay::{Call, EntryId};
use crate::domain::scenario::Stream;
use crate::domain::system::Exit;
use crate::domain::text::Bytes;
use crate::domain::validation::{Body, ReplyOutput};
use crate::ports::Delivery;

pub fn respond(
    context: &CallContext,
    call: &Call,
    id: EntryId,
    matched: &Matched,
) -> Result<Exit, ReplyError> {
    let reply = &matched.reply;
    let file = matched.location.file(&context.ports.session.info().file);
    let rendering = Rendering::new(context, reply.language, file, matched.captures.clone());
    if let Some(delay) = reply.delay {
        context.ports.caller.pause(delay.0)?;
    }
    if !reply.files.is_empty() {
        write_files(&rendering, call, &reply.files)?;
    }
    let exit = match &reply.body {
        Body::Script(script) => converse(&rendering, call, id, script, reply.exit)?,
        Body::Command(code) => compute(context, call, id, code)?,
        Body::Streams { stdout, stderr } => {
            for (stream, printed) in [(Stream::Stdout, stdout), (Stream::Stderr, stderr)] {
                if let Some(printed) = printed {
                    print(&rendering, stream, printed)?;
                }
            }
            let waited = reply.delay.map(|delay| delay.0).unwrap_or_default();
            note_sleep(context.ports, call, waited)?;
            Exit::Code(reply.exit)
        }
    };
    Ok(reply.signal.map_or(exit, Exit::Signal))
}

fn print(rendering: &Rendering, stream: Stream, printed: &ReplyOutput) -> Result<(), ReplyError> {
    let ports = rendering.context.ports;
    let text = match printed {
        ReplyOutput::Inline(text) => rendering.text(text)?,
        ReplyOutput::TemplateFile(path) => rendering.text(&ports.fixtures.read(path)?)?,
        ReplyOutput::File(path) => return stream_file(ports, stream, path),
    };
    ports.caller.write(stream, &text)?;
    Ok(())
}

fn stream_file(ports: CallPorts, stream: Stream, path: &Bytes) -> Result<(), ReplyError> {
    let mut reader = ports.fixtures.open(path)?;
    loop {
        let chunk = reader
            .fill_buf()
            .map_err(|error| ReplyError::Fixture(path.clone(), error))?;
        let length = chunk.len();
        if length == 0 || ports.caller.write(stream, chunk)? != Delivery::Done {
            return Ok(());
        }
        reader.consume(length);
    }
}
