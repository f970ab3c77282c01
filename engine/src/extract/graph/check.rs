//! Verifies provenance: the documents, the facts of their chunks, the details and the titles must account for each other.
//!
//! The nodes are not compared with them, since a user may change or delete an extracted node by hand.

use std::collections::BTreeMap;

use clewdb_storage::{Error, View};

use crate::Result;
use crate::base::schema;
use crate::base::stored;
use crate::base::stored::{CHUNKS, DETAILS, TITLES};
use crate::documents::all_stored;
use crate::job::Job;

pub(crate) fn check(view: &View, job: &Job) -> Result<()> {
    let (mut chunks, mut details, mut titles) = (0, 0, BTreeMap::<String, u64>::new());
    for stored in all_stored(view) {
        let stored = stored?;
        for id in (0..stored.chunks).map(|index| schema::chunk_id(&stored.document.id, index)) {
            job.check()?;
            let row = CHUNKS
                .get(view, &id)?
                .ok_or_else(|| Error::Corrupt(format!("the facts of {id:?} are missing")))?;
            for [key, _] in row.about {
                *titles.entry(key).or_default() += 1;
            }
            for [key, kind, description] in row.details {
                if DETAILS.get(view, &stored::key(&key, &id))? != Some((kind, description)) {
                    return Err(Error::Corrupt(format!("what {id:?} says of {key:?} is not filed")).into());
                }
                details += 1;
            }
            chunks += 1;
        }
    }
    if CHUNKS.scan(view, "").try_fold(0, |count, row| row.map(|_| count + 1))? != chunks {
        return Err(Error::Corrupt("facts remain of a chunk whose document is gone".into()).into());
    }
    if DETAILS.scan(view, "").try_fold(0, |count, row| row.map(|_| count + 1))? != details {
        return Err(Error::Corrupt("a description remains whose chunk is gone".into()).into());
    }
    if TITLES.scan(view, "").collect::<Result<BTreeMap<_, _>, _>>()? != titles {
        return Err(Error::Corrupt("the list of titles does not match the chunks".into()).into());
    }
    Ok(())
}
