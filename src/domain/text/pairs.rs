//! Pairs up patterns with texts, in order, so that as few as possible are left over.

/// Beyond this many comparisons, only what the two lists begin and end with is paired.
const MOST_COMPARISONS: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Paired {
    Both(usize, usize),
    /// This pattern stands for any number of texts.
    Wildcard(usize),
    OnlyText(usize),
}

/// The patterns that are in no pair are left out.
pub fn pair_up(
    patterns: usize,
    texts: usize,
    is_wildcard: impl Fn(usize) -> bool,
    mut fits: impl FnMut(usize, usize) -> bool,
) -> Vec<Paired> {
    let mut pairs = |pattern, text| !is_wildcard(pattern) && fits(pattern, text);
    let (mut head, mut tail) = (0, 0);
    if patterns * texts > MOST_COMPARISONS {
        let shorter = patterns.min(texts);
        head = (0..shorter).take_while(|&at| pairs(at, at)).count();
        let from_end = 1..=shorter - head;
        tail = from_end
            .take_while(|back| pairs(patterns - back, texts - back))
            .count();
    }
    let mut paired = Vec::from_iter((0..head).map(|at| Paired::Both(at, at)));
    let (rows, columns) = (patterns - head - tail, texts - head - tail);
    if rows * columns > MOST_COMPARISONS {
        paired.extend((head..texts - tail).map(Paired::OnlyText));
    } else {
        // Each cell has the least cost from there on, and the move that begins it.
        let mut best = vec![vec![(0, (0, 0)); columns + 1]; rows + 1];
        for row in (0..=rows).rev() {
            for column in (0..=columns).rev() {
                let is_free = row < rows && is_wildcard(head + row);
                let cost = usize::from(!is_free);
                let mut moves = Vec::new();
                if row < rows && column < columns && pairs(head + row, head + column) {
                    moves.push((best[row + 1][column + 1].0, (1, 1)));
                }
                moves.extend((row < rows).then(|| (best[row + 1][column].0 + cost, (1, 0))));
                moves.extend((column < columns).then(|| (best[row][column + 1].0 + cost, (0, 1))));
                best[row][column] = moves
                    .into_iter()
                    .min_by_key(|(cost, _)| *cost)
                    .unwrap_or_default();
            }
        }
        let (mut row, mut column) = (0, 0);
        while (row, column) != (rows, columns) {
            let is_free = row < rows && is_wildcard(head + row);
            let (down, across) = best[row][column].1;
            match (down, across, is_free) {
                (1, 1, _) => paired.push(Paired::Both(head + row, head + column)),
                (1, _, true) => paired.push(Paired::Wildcard(head + row)),
                (0, _, false) => paired.push(Paired::OnlyText(head + column)),
                _ => {}
            }
            (row, column) = (row + down, column + across);
        }
    }
    paired.extend(
        (1..=tail)
            .rev()
            .map(|back| Paired::Both(patterns - back, texts - back)),
    );
    paired
}

#[cfg(test)]
mod tests {
    use super::Paired::{Both, OnlyText, Wildcard};
    use super::*;

    fn paired(patterns: &[u8], texts: &[u8]) -> Vec<Paired> {
        let is_wildcard = |at: usize| patterns[at] == b'*';
        pair_up(patterns.len(), texts.len(), is_wildcard, |pattern, text| {
            patterns[pattern] == texts[text]
        })
    }

    #[test]
    fn a_wildcard_takes_what_lies_between_its_neighbours() {
        assert_eq!(
            paired(b"ab*z", b"acdez"),
            [Both(0, 0), Wildcard(2), Both(3, 4)]
        );
        assert_eq!(
            paired(b"abc", b"xac"),
            [OnlyText(0), Both(0, 1), Both(2, 2)]
        );
    }

    #[test]
    fn long_lists_keep_their_ends() {
        let side = [b'a'; 2000];
        let found = paired(
            &[&side[..], b"b", &side].concat(),
            &[&side[..], b"c", &side].concat(),
        );
        assert_eq!(found.len(), 4001);
        assert_eq!(
            found[1999..2002],
            [Both(1999, 1999), OnlyText(2000), Both(2001, 2001)]
        );
    }
}
