//! Sorts more than fits in memory: sorted runs spill to unnamed files, and are merged as they are read back.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::PathBuf;

use crate::Result;

/// The bytes that one sorter holds before it spills.
pub(super) const MEMORY: usize = if cfg!(test) { 200 } else { 192 << 20 };
const BUFFER: usize = 256 << 10;

/// Something that can wait in a file.
pub(super) trait Spill: Ord + Sized {
    /// About how much memory it takes.
    fn bytes(&self) -> usize;
    fn write(&self, file: &mut impl Write) -> io::Result<()>;
    fn read(file: &mut impl Read) -> io::Result<Self>;
}

impl Spill for u128 {
    fn bytes(&self) -> usize {
        size_of::<Self>()
    }

    fn write(&self, file: &mut impl Write) -> io::Result<()> {
        file.write_all(&self.to_le_bytes())
    }

    fn read(file: &mut impl Read) -> io::Result<Self> {
        let mut bytes = [0; size_of::<Self>()];
        file.read_exact(&mut bytes)?;
        Ok(Self::from_le_bytes(bytes))
    }
}

/// A value under a numeric key. Those with one key sort by `sequence`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Keyed {
    pub key: u128,
    pub sequence: u64,
    pub value: Vec<u8>,
}

impl Spill for Keyed {
    fn bytes(&self) -> usize {
        size_of::<Self>() + 16 + self.value.len()
    }

    fn write(&self, file: &mut impl Write) -> io::Result<()> {
        self.key.write(file)?;
        (u128::from(self.sequence) << 64 | self.value.len() as u128).write(file)?;
        file.write_all(&self.value)
    }

    fn read(file: &mut impl Read) -> io::Result<Self> {
        let (key, both) = (u128::read(file)?, u128::read(file)?);
        let mut value = vec![0; both as u64 as usize];
        file.read_exact(&mut value)?;
        Ok(Self { key, sequence: (both >> 64) as u64, value })
    }
}

pub(super) struct Sorter<T> {
    folder: PathBuf,
    held: Vec<T>,
    bytes: usize,
    /// Each spilled run, and how many items are left in it.
    runs: Vec<(BufReader<File>, usize)>,
}

impl<T: Spill> Sorter<T> {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, held: Vec::new(), bytes: 0, runs: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, item: T) -> Result<()> {
        self.bytes += item.bytes();
        self.held.push(item);
        if self.bytes >= MEMORY { self.spill() } else { Ok(()) }
    }

    fn spill(&mut self) -> Result<()> {
        self.held.sort_unstable();
        let mut file = BufWriter::with_capacity(BUFFER, tempfile::tempfile_in(&self.folder)?);
        self.held.iter().try_for_each(|item| item.write(&mut file))?;
        let mut file = file.into_inner().map_err(io::IntoInnerError::into_error)?;
        file.rewind()?;
        self.runs.push((BufReader::with_capacity(BUFFER, file), self.held.len()));
        self.held.clear();
        self.bytes = 0;
        Ok(())
    }

    pub fn finish(mut self) -> Result<Sorted<T>> {
        if !self.runs.is_empty() {
            self.spill()?;
            self.held = Vec::new();
        }
        self.held.sort_unstable();
        let mut heads = BinaryHeap::new();
        for (number, run) in self.runs.iter_mut().enumerate() {
            heads.extend(take(run)?.map(|item| Reverse((item, number))));
        }
        Ok(Sorted { held: self.held.into_iter(), runs: self.runs, heads })
    }
}

fn take<T: Spill>((file, left): &mut (BufReader<File>, usize)) -> Result<Option<T>> {
    let Some(fewer) = left.checked_sub(1) else { return Ok(None) };
    *left = fewer;
    Ok(Some(T::read(file)?))
}

/// The items in order: all from memory, or all from runs.
pub(super) struct Sorted<T> {
    held: std::vec::IntoIter<T>,
    runs: Vec<(BufReader<File>, usize)>,
    heads: BinaryHeap<Reverse<(T, usize)>>,
}

impl<T: Spill> Sorted<T> {
    #[inline]
    pub fn peek(&self) -> Option<&T> {
        self.held.as_slice().first().or_else(|| self.heads.peek().map(|Reverse((item, _))| item))
    }

    #[inline]
    pub fn next(&mut self) -> Result<Option<T>> {
        let Some(mut least) = self.heads.peek_mut() else { return Ok(self.held.next()) };
        Ok(Some(match take(&mut self.runs[least.0.1])? {
            Some(following) => std::mem::replace(&mut least.0.0, following),
            None => PeekMut::pop(least).0.0,
        }))
    }
}
