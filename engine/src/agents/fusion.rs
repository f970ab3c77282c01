//! The vote that makes one ranking of several agents' lists.

use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::HashMap;

/// Each item with its votes: the most chosen first, then by best position in any list, then by first appearance.
/// No list holds an item twice.
pub(super) fn fuse<'a, T: Copy + Eq + Hash + 'a>(
    lists: impl IntoIterator<Item = &'a [T]>,
) -> Vec<(T, usize)> {
    let mut tallies = Vec::<(T, usize, usize)>::new();
    let mut places = HashMap::default();
    for (position, &item) in lists.into_iter().flat_map(|list| list.iter().enumerate()) {
        let at = *places.entry(item).or_insert(tallies.len());
        if at == tallies.len() {
            tallies.push((item, 0, position));
        }
        let (_, votes, best) = &mut tallies[at];
        (*votes, *best) = (*votes + 1, position.min(*best));
    }
    tallies.sort_by_key(|&(_, votes, best)| (Reverse(votes), best));
    tallies.into_iter().map(|(item, votes, _)| (item, votes)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fused(lists: &[&str]) -> String {
        fuse(lists.iter().map(|list| list.as_bytes())).into_iter().map(|(item, _)| char::from(item)).collect()
    }

    #[test]
    fn votes_come_before_the_best_position_and_that_before_appearance() {
        assert_eq!(fused(&["ab", "c", ""]), "acb");
        assert_eq!(fused(&["abc", "dec", "fgc"]), "cadfbeg");
        // b and c have two votes each, and c was once first.
        assert_eq!(fused(&["abc", "cb"]), "cba");
        // Both were once first, so the one that appears first wins.
        assert_eq!(fused(&["xab", "ba", "a", "b"]), "abx");
        assert_eq!(fused(&[]), "");
    }
}
