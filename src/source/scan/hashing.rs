//! Hashes members as Git blobs on other threads, while the archive is decompressed on this one.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::sync::{Arc, Mutex};

use super::digest::{Digest, ScanPlan};
use crate::parallel::{Progress, lock, with_helpers};

/// Small members travel to a thread in batches of this size, and large ones in chunks of it.
const CHUNK: usize = 256 << 10;
/// So many batches or chunks may wait for a thread.
const BACKLOG: usize = 16;
/// The content of a larger member is never kept.
pub const MAX_KEPT_FILE: u64 = 8 << 20;
const MAX_KEPT_TOTAL: u64 = 256 << 20;
/// More threads than this would only wait for the decompressor.
const MAX_HELPERS: usize = 4;

/// A digest by the number of its member: `None` for part of a SHA-1 collision attack.
type Hashed = (usize, Option<Digest>);
type HashJob = Box<dyn FnOnce() + Send>;
/// A member's number and content, and whether to keep that even if the commit has it.
type SmallFile = (usize, Vec<u8>, bool);

#[derive(Default)]
pub struct Hasher {
    pub plan: Arc<ScanPlan>,
    /// Absent when this thread is the only one. The others end when it is dropped.
    queue: Option<Sender<HashJob>>,
    batch: Vec<SmallFile>,
    batch_bytes: usize,
    /// Collected in order, so that what is kept does not depend on which thread is first.
    pending: VecDeque<Receiver<Vec<Hashed>>>,
    done: Vec<Hashed>,
    kept_bytes: u64,
}

impl Hasher {
    /// Gives `scan` a hasher that works on the rest of `jobs` threads.
    pub fn with<T>(jobs: usize, scan: impl FnOnce(Self) -> T) -> T {
        let (queue, waiting) = channel::<HashJob>();
        let waiting = Mutex::new(waiting);
        let help = |_| std::iter::from_fn(|| lock(&waiting).recv().ok()).for_each(|job| job());
        with_helpers(MAX_HELPERS.min(jobs - 1), help, |helpers| {
            scan(Self { queue: (helpers > 0).then_some(queue), ..Self::default() })
        })
    }

    /// Reads a file of up to `size` bytes, whose digest [`Self::finish`] returns under `number`.
    pub fn add(
        &mut self,
        number: usize,
        content: &mut dyn BufRead,
        size: Option<u64>,
        is_wanted: bool,
        progress: &Progress,
    ) -> io::Result<()> {
        let size = size.unwrap_or(MAX_KEPT_FILE);
        if size > MAX_KEPT_FILE {
            let (mut rest, mut outcome) = (content.take(size), Ok(()));
            let mut read = || progress.unless_cancelled().and(read_up_to(&mut rest, CHUNK as u64));
            let chunks = std::iter::from_fn(|| read().map_err(|error| outcome = Err(error)).ok());
            self.add_large(number, size, chunks.take_while(|chunk| !chunk.is_empty()));
            outcome?;
        } else {
            let bytes = read_up_to(content, size)?;
            self.batch_bytes += bytes.len() + size_of::<SmallFile>();
            self.batch.push((number, bytes, is_wanted));
        }
        if self.batch_bytes >= CHUNK {
            self.send_batch();
        }
        match content.fill_buf()? {
            [] => Ok(()),
            _ => Err(io::Error::other("it is longer than its stated size")),
        }
    }

    pub fn finish(mut self) -> Vec<Hashed> {
        self.send_batch();
        self.collect_down_to(0);
        self.done
    }

    fn add_large(&mut self, number: usize, size: u64, chunks: impl Iterator<Item = Vec<u8>>) {
        // A large file is not kept, so its hash for Git LFS cannot be had later.
        let with_sha256 = self.plan.may_use_lfs || self.plan.known.is_empty();
        if self.queue.is_none() {
            let digest = Digest::of_chunks(&self.plan, size, chunks, with_sha256);
            return self.done.push((number, digest));
        }
        let (sender, receiver) = sync_channel(BACKLOG);
        self.run(move |plan| vec![(number, Digest::of_chunks(plan, size, receiver, with_sha256))]);
        chunks.for_each(|chunk| drop(sender.send(chunk)));
    }

    fn send_batch(&mut self) {
        let batch = std::mem::take(&mut self.batch).into_iter();
        self.batch_bytes = 0;
        self.run(|plan| {
            let hash = |(number, bytes, keep)| (number, Digest::of_bytes(plan, bytes, keep));
            batch.map(hash).collect()
        });
    }

    fn run(&mut self, work: impl FnOnce(&ScanPlan) -> Vec<Hashed> + Send + 'static) {
        self.collect_down_to(if self.queue.is_some() { BACKLOG } else { 0 });
        let (answer, pending) = sync_channel(1);
        self.pending.push_back(pending);
        let plan = self.plan.clone();
        let job = move || drop(answer.send(work(&plan)));
        match &self.queue {
            Some(queue) => drop(queue.send(Box::new(job))),
            None => job(),
        }
    }

    fn collect_down_to(&mut self, backlog: usize) {
        let surplus = self.pending.len().saturating_sub(backlog);
        for (number, mut digest) in self.pending.drain(..surplus).flatten().flatten() {
            if let Some(digest) = digest.as_mut().filter(|digest| digest.content.is_some()) {
                self.kept_bytes += digest.size;
                digest.content.take_if(|_| self.kept_bytes > MAX_KEPT_TOTAL);
            }
            self.done.push((number, digest));
        }
    }
}

fn read_up_to(content: &mut dyn BufRead, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(limit as usize);
    let mut content = content.take(limit);
    // Unlike `read_to_end`, this does not zero the vector first.
    while let chunk @ [_, ..] = content.fill_buf()? {
        bytes.extend_from_slice(chunk);
        let len = chunk.len();
        content.consume(len);
    }
    bytes.shrink_to_fit();
    Ok(bytes)
}
