//! Hashes members as Git blobs on other threads, while the archive is decompressed on this one.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::sync::{Arc, Mutex};

use super::digest::{Digest, ScanPlan};

/// SmallFile members travel to a thread in batches of this size, and large ones in chunks of it.
const CHUNK: usize = 256 << 10;
/// So many batches or chunks may wait for a thread.
const BACKLOG: usize = 16;
/// The content of a larger member is never kept.
const MAX_KEPT_FILE: u64 = 8 << 20;
const MAX_KEPT_TOTAL: u64 = 256 << 20;
/// More threads than this would only wait for the decompressor.
const MAX_WORKERS: usize = 4;

/// A digest by the number of its member: `None` for part of a SHA-1 collision attack.
type Hashed = (usize, Option<Digest>);
type Job = Box<dyn FnOnce() + Send>;

struct SmallFile {
    number: usize,
    content: Vec<u8>,
    /// Whether to keep the content even if the commit has it.
    is_wanted: bool,
}

pub struct Hasher {
    plan: Arc<ScanPlan>,
    /// Absent when this thread is the only one. The workers end when it is dropped.
    queue: Option<Sender<Job>>,
    batch: Vec<SmallFile>,
    batch_bytes: usize,
    /// Collected in order, so that what is kept does not depend on which thread is first.
    pending: VecDeque<Receiver<Vec<Hashed>>>,
    done: Vec<Hashed>,
    kept_bytes: u64,
}

impl Hasher {
    pub fn start(jobs: usize, plan: ScanPlan) -> Self {
        let (queue, waiting) = channel::<Job>();
        let waiting = Arc::new(Mutex::new(waiting));
        let spawn = |_| {
            let waiting = waiting.clone();
            let next = move || waiting.lock().ok()?.recv().ok();
            std::thread::Builder::new()
                .spawn(|| std::iter::from_fn(next).for_each(|job| job()))
                .ok()
        };
        let workers = (1..jobs).take(MAX_WORKERS).map_while(spawn).count();
        Self {
            plan: Arc::new(plan),
            queue: (workers > 0).then_some(queue),
            batch: Vec::new(),
            batch_bytes: 0,
            pending: VecDeque::new(),
            done: Vec::new(),
            kept_bytes: 0,
        }
    }

    /// Reads all of `content`, whose digest [`Self::finish`] returns under `number`.
    pub fn add(
        &mut self,
        number: usize,
        content: &mut dyn BufRead,
        size: Option<u64>,
        is_wanted: bool,
    ) -> io::Result<()> {
        match size {
            Some(size) if size > MAX_KEPT_FILE => self.add_large(number, content, size)?,
            _ => {
                let mut bytes = read_up_to(content, size.unwrap_or(MAX_KEPT_FILE))?;
                bytes.shrink_to_fit();
                self.batch_bytes += bytes.len() + size_of::<SmallFile>();
                self.batch.push(SmallFile { number, content: bytes, is_wanted });
            }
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

    fn add_large(&mut self, number: usize, content: &mut dyn BufRead, size: u64) -> io::Result<()> {
        let mut rest = content.take(size);
        let mut outcome = Ok(());
        let next =
            || read_up_to(&mut rest, CHUNK as u64).map_err(|error| outcome = Err(error)).ok();
        let chunks = std::iter::from_fn(next).take_while(|chunk| !chunk.is_empty());
        if self.queue.is_some() {
            let (sender, receiver) = sync_channel(BACKLOG);
            self.run(move |plan| {
                vec![(number, Digest::of_chunks(plan, size, receiver, plan.may_use_lfs))]
            });
            chunks.for_each(|chunk| drop(sender.send(chunk)));
        } else {
            let digest = Digest::of_chunks(&self.plan, size, chunks, self.plan.may_use_lfs);
            self.done.push((number, digest));
        }
        outcome
    }

    fn send_batch(&mut self) {
        let batch = std::mem::take(&mut self.batch);
        self.batch_bytes = 0;
        self.run(move |plan| {
            let hash = |small: SmallFile| {
                (small.number, Digest::of_bytes(plan, small.content, small.is_wanted))
            };
            batch.into_iter().map(hash).collect()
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
    Ok(bytes)
}
