//! Gathers the criteria of a step that a call does not meet, and finds the arguments that would fit.

use bstr::ByteSlice;

use super::call_match::{Arguments, Differences, RevisedWord};
use crate::domain::pattern::{MatchError, Part, Scope, compare, is_rest, parse};
use crate::domain::replay::{
    CallJudge, Depth, Need, Unmet, Watching, arguments_fit, split_into_words,
};
use crate::domain::scenario::Expectation;
use crate::domain::text::{Bytes, Paired, pair_up};

/// What has not been read counts as unmet, and the need to read it is given too. The scope is left
/// with all that the fitting criteria bind.
pub fn differences(
    judge: &CallJudge,
    scope: &mut Scope,
    step: &Expectation,
) -> Result<(Differences, Vec<Need>), MatchError> {
    let argv = &judge.call.argv;
    let mut differences = Differences {
        likeness: 100,
        ..Differences::default()
    };
    scope.bound.clear();
    if !arguments_fit(scope, step, argv)? {
        scope.bound.clear();
        let arguments = patch_arguments(scope, step, argv)?;
        differences.likeness = likeness(step, &arguments);
        differences.arguments = Some(arguments);
    }
    let mut needs = Vec::new();
    for mut unmet in judge.unmet_beyond_arguments(scope, step, Watching::On, Depth::All)? {
        if let Unmet::Unread(need, criterion) = unmet {
            needs.push(need);
            unmet = *criterion;
        }
        match unmet {
            Unmet::Cwd => differences.cwd = true,
            Unmet::Env(name) | Unmet::Watched(name) => differences.env.push(name),
            Unmet::File(index) => differences.files.push(index),
            Unmet::Stdin => differences.stdin = true,
            Unmet::Argv | Unmet::Unread(..) => {}
        }
    }
    Ok((differences, needs))
}

/// The share of the words that the two have in common. The first often says what the tool is to do,
/// and so counts double.
fn likeness(step: &Expectation, arguments: &Arguments) -> usize {
    let is_kept = |word: &&RevisedWord| matches!(word, RevisedWord::Kept(_));
    let has_same_first = usize::from(arguments.argv.get(1) == Some(&RevisedWord::Kept(1)));
    let kept = arguments.argv.iter().skip(1).filter(is_kept).count() + arguments.flags.len();
    let all = step.argv.len() + step.flags.len() + arguments.argv.len() + arguments.flags.len();
    (200 * (kept + has_same_first) / all).min(99)
}

fn patch_arguments(
    scope: &mut Scope,
    step: &Expectation,
    argv: &[Bytes],
) -> Result<Arguments, MatchError> {
    let (flags, remaining) = match patch_flags(scope, step, argv)? {
        Some(found) => found,
        None => (Vec::new(), Vec::from_iter(0..argv.len())),
    };
    let mut patterns = Vec::new();
    for pattern in &step.argv {
        patterns.push(binding_unset_captures(scope, pattern)?);
    }
    let fits =
        |scope: &mut Scope, pattern: usize, index: usize| match step.json_arguments.get(&pattern) {
            Some(expected) => serde_json::from_slice(&argv[index])
                .is_ok_and(|given| matches!(compare(scope, expected, &given, true), Ok(None))),
            None => scope
                .matches(&patterns[pattern], &argv[index])
                .unwrap_or(false),
        };
    let bound = scope.bound.clone();
    let pairs = pair_up(
        patterns.len(),
        remaining.len(),
        |pattern| is_rest(&patterns[pattern]),
        |pattern, text| {
            scope.bound = bound.clone();
            fits(scope, pattern, remaining[text])
        },
    );
    scope.bound = bound;
    let given = |text: usize| RevisedWord::Given {
        index: remaining[text],
        skip: 0,
    };
    let word = |paired| match paired {
        Paired::Both(pattern, text) => {
            let is_kept =
                fits(scope, pattern, remaining[text]) && patterns[pattern] == step.argv[pattern];
            if is_kept {
                RevisedWord::Kept(pattern)
            } else {
                given(text)
            }
        }
        Paired::Wildcard(pattern) => RevisedWord::Kept(pattern),
        Paired::OnlyText(text) => given(text),
    };
    let argv = pairs.into_iter().map(word).collect();
    Ok(Arguments { argv, flags })
}

/// The step that bound a capture may be gone, and the answer of this one may still need it.
fn binding_unset_captures(scope: &Scope, pattern: &Bytes) -> Result<Bytes, MatchError> {
    let mut binding = pattern.clone();
    for part in parse(pattern, scope.variables.meta) {
        if let Part::Capture(id) = part
            && scope.capture(id)?.is_none()
        {
            let (reference, binder) = (
                format!("{{{{ .capture.{id} }}}}"),
                format!("{{{{ .bind \"{id}\" }}}}"),
            );
            binding = Bytes(binding.replacen(reference, binder, 1));
        }
    }
    Ok(binding)
}

type PatchedFlags = Vec<(usize, Vec<RevisedWord>)>;

/// Also gives the indexes of the arguments that no flag takes, or `None` if a bundle would have to be split.
fn patch_flags(
    scope: &mut Scope,
    step: &Expectation,
    argv: &[Bytes],
) -> Result<Option<(PatchedFlags, Vec<usize>)>, MatchError> {
    let mut words = split_into_words(&step.flags, argv);
    let mut flags = Vec::new();
    // A use that fits must not go to an earlier flag that it does not fit.
    for must_fit in [true, false] {
        for (number, flag) in step.flags.iter().enumerate() {
            if flags.iter().any(|(taken, _)| *taken == number) {
                continue;
            }
            for position in (0..words.len()).filter(|&at| words[at].is_use_of(flag)) {
                let mut values = Vec::new();
                for (place, (pattern, value)) in
                    flag.values.iter().zip(&words[position].values).enumerate()
                {
                    if scope.matches(pattern, value)? {
                        values.push(RevisedWord::Kept(place));
                    } else if !must_fit {
                        values.extend(find_value(argv, value));
                    }
                }
                if values.len() == flag.values.len() {
                    flags.push((number, values));
                    words.remove(position);
                    break;
                }
            }
        }
    }
    flags.sort_by_key(|(number, _)| *number);
    let mut indexes = 0..argv.len();
    let spellings = words.iter().flat_map(|word| &word.spelling);
    let remaining = spellings.map(|spelling| indexes.find(|&index| argv[index] == *spelling));
    Ok(Option::from_iter(remaining).map(|remaining| (flags, remaining)))
}

fn find_value(argv: &[Bytes], value: &Bytes) -> Option<RevisedWord> {
    let is_attached = |argument: &Bytes| argument.starts_with(b"-") && argument.ends_with(value);
    let whole = argv.iter().rposition(|argument| argument == value);
    let index = whole.or_else(|| argv.iter().position(is_attached))?;
    let skip = argv[index].len() - value.len();
    Some(RevisedWord::Given { index, skip })
}
