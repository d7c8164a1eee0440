//! Runs that are too large to record.

use std::rc::Rc;

use super::fakes::Blob;
use super::run::{Run, invoke};
use crate::domain::limits::{CAPTURED_BYTES, INPUT_BYTES, STEPS};
use crate::domain::recording::error::ComposeError;
use crate::domain::recording::observed::call::Channel;
use crate::domain::scenario::FileCheck;

#[test]
fn too_many_calls_are_refused() {
    let run = Run::of((0..=STEPS).map(|_| invoke("ship")));
    assert!(matches!(run.try_record(), Err(ComposeError::TooManySteps)));
}

#[test]
fn input_above_the_limit_is_checked_by_its_digest() {
    let mebibyte: Rc<[u8]> = vec![0; 1 << 20].into();
    let mut call = invoke("ship load").stdin("a");
    for _ in 0..INPUT_BYTES / mebibyte.len() {
        call = call.frame(Channel::Stdin, Rc::clone(&mebibyte));
    }
    let mut run = Run::of([call]);
    run.rules.redactor.detectors = false;
    let check = run.record().only_step().expectation.stdin_check.clone();
    assert!(matches!(check, Some(FileCheck::Sha256(_))));
}

#[test]
fn too_much_in_captured_files_is_refused() {
    let call = invoke("ship")
        .writes("small", "a")
        .writes_blob("large", Blob::Zeros(CAPTURED_BYTES));
    assert!(matches!(
        Run::of([call]).try_record(),
        Err(ComposeError::CaptureTooLarge)
    ));
}
