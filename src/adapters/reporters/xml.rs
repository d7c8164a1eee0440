//! Writes JUnit XML that is well-formed, and that has the totals which junit-report leaves out.

use std::collections::HashMap;
use std::path::{Component, Path};

use anyhow::Result;
use junit_report::{Report, TestSuite};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, Writer};

use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

/// XML 1.0 cannot hold control characters in any form.
pub fn printable(text: &str) -> String {
    text.split('\n')
        .map(|line| Bytes::from(line).to_string())
        .collect::<Vec<_>>()
        .join("\n")
}

/// Such text goes into a CDATA section as it is, so the section's terminator is split across two.
pub fn cdata(text: &str) -> String {
    printable(text).replace("]]>", "]]]]><![CDATA[>")
}

/// `seconds` is how long the whole run took, if that is not the sum of its cases.
pub fn document(mut suite: TestSuite, seconds: Option<f64>) -> Result<String, AdapterError> {
    // GitLab keeps only the first case of each name.
    let mut uses = HashMap::<String, usize>::new();
    for case in &mut suite.testcases {
        while let Some(count) = uses.get_mut(&case.name) {
            *count += 1;
            case.name += &format!(" ({count})");
        }
        uses.insert(case.name.clone(), 1);
        case.classname = case.classname.as_deref().map(class_name);
    }
    let skipped = suite.testcases.iter().filter(|case| case.is_skipped());
    let seconds = seconds.unwrap_or(suite.time().as_seconds_f64());
    let totals = [
        ("tests", suite.tests().to_string()),
        ("failures", suite.failures().to_string()),
        ("errors", suite.errors().to_string()),
        ("skipped", skipped.count().to_string()),
        ("time", seconds.to_string()),
    ];
    let mut report = Report::new();
    report.add_testsuite(suite);
    let mut xml = Vec::new();
    report.write_xml(&mut xml).map_err(AdapterError::new)?;
    Ok(with_totals(&xml, &totals)?)
}

/// Jenkins takes what follows the last dot for the class, so only folders are parted by dots.
fn class_name(file: &str) -> String {
    let path = Path::new(file).with_extension("");
    let names = path.components().filter_map(|part| match part {
        Component::Normal(name) => Some(name.to_string_lossy().replace('.', "_")),
        _ => None,
    });
    Vec::from_iter(names).join(".")
}

fn with_totals(xml: &[u8], totals: &[(&str, String)]) -> Result<String> {
    let mut reader = Reader::from_reader(xml);
    let mut writer = Writer::new(Vec::new());
    loop {
        let event = match reader.read_event()? {
            Event::Eof => break,
            Event::Start(tag) => Event::Start(amended(&tag, totals)?),
            Event::Empty(tag) => Event::Empty(amended(&tag, totals)?),
            other => other,
        };
        writer.write_event(event)?;
    }
    Ok(String::from_utf8(writer.into_inner())? + "\n")
}

/// There is one suite, so the root has the same totals. Jenkins takes at most three decimals.
fn amended(tag: &BytesStart, totals: &[(&str, String)]) -> Result<BytesStart<'static>> {
    let mut attributes = Vec::new();
    for attribute in tag.attributes() {
        let attribute = attribute?;
        let name = String::from_utf8(attribute.key.as_ref().into())?;
        attributes.push((name, String::from_utf8(attribute.value.into())?));
    }
    if tag.name().as_ref().starts_with(b"testsuite") {
        for (name, value) in totals {
            attributes.retain(|(other, _)| other != name);
            attributes.push((name.to_string(), value.clone()));
        }
    }
    let mut amended = tag.to_owned();
    amended.clear_attributes();
    for (name, mut value) in attributes {
        if name == "time" {
            value = format!("{:.3}", value.parse::<f64>()?);
        }
        // A pair of byte strings goes in as it is, and the value is escaped already.
        amended.push_attribute((name.as_bytes(), value.as_bytes()));
    }
    Ok(amended)
}
