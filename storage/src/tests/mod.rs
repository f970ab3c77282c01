//! Storage against a plain in-memory graph, and the life of a folder. Test builds make blocks, segments, sort runs and
//! the journal tiny, so small graphs reach every split, merge, spill and checkpoint.

mod damage;
mod folder;
mod model;
mod overlay;
pub(crate) mod power;
mod random;
mod sharing;
mod upkeep;
mod vectors;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};

use crate::{Bm25, Node, Store};

/// Every run tries the same cases, unless `PROPTEST_RNG_SEED` names others.
pub(crate) fn config(cases: u32) -> Config {
    let mut config = Config { cases, max_shrink_iters: 200, ..Config::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

fn put_with_sync(store: &Store, ids: Range<u32>, sync: bool) {
    let mut tx = store.begin().unwrap();
    tx.set_sync(sync);
    for id in ids {
        tx.put_node(&Node::new(id.to_string()).with_text("fox")).unwrap();
    }
    tx.commit().unwrap();
}

fn put(store: &Store, ids: Range<u32>) {
    put_with_sync(store, ids, true);
}

fn foxes(store: &Store) -> usize {
    let view = store.view().unwrap();
    view.scorer(&["fox".to_owned().into()], Bm25::default()).unwrap().top(usize::MAX, None).unwrap().len()
}

/// Every file below `folder`.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// Files that `to` has already are overwritten in place.
fn copy_folder(from: &Path, to: &Path) {
    for file in files_in(from) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
}
