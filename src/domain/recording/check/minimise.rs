//! Finds the few settings that a replay needs, among many that it might.

/// The positions of the needed settings. It is `None` if a replay fails even with those.
///
/// `likely` ones are put back first, and the rest by halves. A `trusted` one is not tried by itself.
pub fn needed<E>(
    likely: &[bool],
    trusted: &[usize],
    passes: &mut dyn FnMut(&[usize]) -> Result<bool, E>,
) -> Result<Option<Vec<usize>>, E> {
    if likely.is_empty() || passes(&[])? {
        return Ok(Some(Vec::new()));
    }
    let (mut kept, others): (Vec<usize>, Vec<_>) = (0..likely.len()).partition(|&it| likely[it]);
    if !others.is_empty() && (kept.is_empty() || !passes(&kept)?) {
        kept.extend(by_halves(&kept, &others, passes)?);
    }
    if !passes(&kept)? {
        return Ok(None);
    }
    // A replay that failed by chance must not be the only reason to store a setting.
    for setting in kept.clone().into_iter().filter(|it| !trusted.contains(it)) {
        let without = Vec::from_iter(kept.iter().copied().filter(|&other| other != setting));
        if passes(&without)? {
            kept = without;
        }
    }
    kept.sort_unstable();
    Ok(Some(kept))
}

/// A replay fails with `base` alone, and passes once it has all the candidates too.
fn by_halves<E>(
    base: &[usize],
    candidates: &[usize],
    passes: &mut dyn FnMut(&[usize]) -> Result<bool, E>,
) -> Result<Vec<usize>, E> {
    if candidates.len() == 1 {
        return Ok(candidates.into());
    }
    let (first, second) = candidates.split_at(candidates.len() / 2);
    let with_first = [base, first].concat();
    if passes(&with_first)? {
        return by_halves(base, first, passes);
    }
    let mut found = by_halves(&with_first, second, passes)?;
    let with_found = [base, &found].concat();
    if !passes(&with_found)? {
        found.extend(by_halves(&with_found, first, passes)?);
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_needed_by_a_replay_that_always_fails() {
        assert_eq!(
            needed(&[false, true, false], &[], &mut |_| Ok::<_, ()>(false)),
            Ok(None)
        );
    }

    #[test]
    fn exactly_the_needed_settings_are_found_in_few_tries() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let count = random.usize(1..64);
            let wanted = Vec::from_iter((0..count).filter(|_| random.usize(..16) == 0));
            let likely = Vec::from_iter((0..count).map(|_| random.usize(..16) == 0));
            let mut tries = 0;
            let mut passes = |given: &[usize]| {
                tries += 1;
                Ok::<_, ()>(wanted.iter().all(|setting| given.contains(setting)))
            };
            assert_eq!(needed(&likely, &[], &mut passes), Ok(Some(wanted.clone())));
            assert!(tries <= 12 * (wanted.len() + 1));
        }
    }
}
