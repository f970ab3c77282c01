//! The overlay against an ordinary map.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;

use super::config;
use crate::disk::overlay::Overlay;

/// Few bytes, so that keys repeat, and zeros and long ones, so that their first eight bytes do not tell them apart.
fn key() -> impl Strategy<Value = Vec<u8>> {
    (0..9usize, vec(0..3u8, 0..4)).prop_map(|(zeros, rest)| [vec![0; zeros], rest].concat())
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn every_clone_keeps_the_entries_that_it_had(
        commits in vec(vec((key(), any::<Option<[u8; 1]>>()), 0..20), 1..12), probe in key(), after in 0..12u64,
    ) {
        let (mut overlay, mut model, mut versions) = (Overlay::new(), BTreeMap::new(), Vec::new());
        for (commit, changes) in (1..).zip(commits) {
            for (key, value) in changes {
                let value = value.map(Vec::from);
                overlay.set(&key, value.as_deref(), commit);
                model.insert(key, (value, commit));
            }
            versions.push((overlay.clone(), model.clone()));
        }
        for (overlay, model) in versions {
            for (key, (value, _)) in &model {
                prop_assert_eq!(overlay.get(key).unwrap().value(), value.as_deref());
            }
            prop_assert_eq!(overlay.get(&probe).is_some(), model.contains_key(&probe));

            let (mut walked, mut entries) = (Vec::new(), overlay.entries_from(&probe));
            while let Some(last) = entries.last() {
                walked.extend(entries.iter().map(|entry| entry.key()));
                entries = overlay.entries_past(last.key());
            }
            prop_assert_eq!(walked, Vec::from_iter(model.keys().filter(|key| **key >= probe)));

            let changed = Vec::from_iter(overlay.changed_after(after).iter().map(|entry| entry.key()));
            let expected = model.iter().filter(|(_, (_, commit))| *commit > after).map(|(key, _)| key);
            prop_assert_eq!(changed, Vec::from_iter(expected));
        }
    }
}
