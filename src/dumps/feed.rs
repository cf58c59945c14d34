//! Reads inputs on several threads, and hands their documents over sorted by time.
//!
//! Neighbours in history share most of their trees, and archives are usually sorted by id. Each
//! thread gathers a small *batch*. Batches join one *window*, which is checked when it is full.

use std::io::{BufRead, Read};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};

use memchr::memmem::Finder;

use super::dialect::TIME_KEYS;
use super::raw::{Content, DumpFile, FileId, holds_nothing};
use super::throttle::Throttled;
use super::{DumpsOptions, split};
use crate::input::{Allowance, Event, InputFile};
use crate::parallel::{lock, on_threads, thread_count};
use crate::time::PrintedTime;

/// The most text that waits to be checked, beyond one last batch.
const WINDOW_BYTES: usize = 160 << 20;
const BATCH_BYTES: usize = 512 << 10;
/// A batch of this size is checked at once, and nothing large is read meanwhile.
const HUGE_BATCH_BYTES: usize = 64 << 20;
/// A file up to this size is passed on whole, since it is nearly always one document.
const SMALL_FILE_BYTES: usize = 256 << 10;

/// One unit of work.
pub(super) struct Item {
    pub file: Arc<DumpFile>,
    pub content: Content,
    /// Only a hint for the order of work.
    times: [i64; 2],
}

#[derive(Default)]
struct Batch {
    items: Vec<Item>,
    bytes: usize,
}

/// Calls `check` on each window until it breaks, and returns how many members were skipped.
pub(super) fn windows(
    files: &[InputFile],
    options: &DumpsOptions,
    mut check: impl FnMut(&[Item]) -> ControlFlow<()> + Send,
) -> usize {
    let check = |mut window: Batch| {
        // Oldest first, so that each commit's trees follow from its parent's.
        window.items.sort_by_cached_key(|item| item.times);
        check(&window.items)
    };
    // Whichever thread fills the window checks it, and the others wait here with their next batch.
    // There is no window once a check has ended the run.
    let shared = Mutex::new((Some(Batch::default()), check));
    let hand_over = |batch: Batch| {
        options.progress.add_found(batch.items.len());
        let (waiting, check) = &mut *lock(&shared);
        let Some(mut window) = waiting.take() else { return ControlFlow::Break(()) };
        window.items.extend(batch.items);
        window.bytes += batch.bytes;
        if window.bytes >= WINDOW_BYTES || batch.bytes >= HUGE_BATCH_BYTES {
            check(std::mem::take(&mut window))?;
        }
        *waiting = Some(window);
        ControlFlow::Continue(())
    };
    let (next_file, skipped, throttle) = (AtomicUsize::new(0), AtomicUsize::new(0), Mutex::new(()));
    let threads = thread_count(options.jobs);
    let allowance = Allowance { limits: options.limits, threads: threads / files.len().max(1) };
    on_threads(threads.min(files.len()), |_| {
        let (batch, skipped, throttle) = (Batch::default(), &skipped, &throttle);
        let mut feeder =
            Feeder { options, allowance, hand_over: &hand_over, batch, skipped, throttle };
        loop {
            let index = next_file.fetch_add(1, Relaxed);
            let Some(file) = files.get(index) else { break };
            if feeder.read_input(index, file).is_break() {
                return;
            }
        }
        let _ = hand_over(feeder.batch);
    });
    let (last, check) = &mut *lock(&shared);
    let _ = last.take().map(check);
    skipped.into_inner()
}

struct Feeder<'a> {
    options: &'a DumpsOptions,
    allowance: Allowance,
    hand_over: &'a dyn Fn(Batch) -> ControlFlow<()>,
    batch: Batch,
    skipped: &'a AtomicUsize,
    throttle: &'a Mutex<()>,
}

impl Feeder<'_> {
    fn read_input(&mut self, index: usize, input: &InputFile) -> ControlFlow<()> {
        let name: Arc<str> = input.name().into();
        let file = |number, members: &[String]| {
            let member = (!members.is_empty()).then(|| members.join("!/").into());
            Arc::new(DumpFile { id: FileId { input: index, number }, input: name.clone(), member })
        };
        let mut flow = None;
        input.read(&self.options.filter, self.allowance, &mut |event| {
            *flow.insert(match event {
                _ if self.options.progress.is_cancelled() => ControlFlow::Break(()),
                Event::File { number, members, size, content } => {
                    self.read_file(file(number, members), size, content)
                }
                Event::Failed { number, members, error } => {
                    self.push(file(number, members), Content::Failure(Box::new((&error).into())))
                }
                Event::Skipped => {
                    self.skipped.fetch_add(1, Relaxed);
                    ControlFlow::Continue(())
                }
            })
        });
        flow.unwrap_or_else(|| self.push(file(1, &[]), Content::Failure(holds_nothing())))
    }

    fn read_file(
        &mut self,
        file: Arc<DumpFile>,
        size: Option<u64>,
        content: &mut dyn BufRead,
    ) -> ControlFlow<()> {
        let small = SMALL_FILE_BYTES.min(self.options.max_document_size);
        let mut head =
            Vec::with_capacity(size.map_or(0, |size| size.min(small as u64) as usize + 1));
        if content.take(small as u64 + 1).read_to_end(&mut head).is_ok() && head.len() <= small {
            head.shrink_to_fit();
            return self.push(file, Content::SmallFile(head));
        }
        // After an error this delivers the documents before it, and the input reports the error.
        let mut flow = ControlFlow::Continue(());
        let content = Throttled::new(head.chain(content), self.throttle);
        split::split(split::decoded(&content), self.options, |fragment| {
            flow = self.push(file.clone(), Content::Fragment(Box::new(fragment)));
            content.end_document();
            flow
        });
        flow
    }

    fn push(&mut self, file: Arc<DumpFile>, content: Content) -> ControlFlow<()> {
        const BOOKKEEPING_BYTES: usize = 512;
        let key = if let Content::Fragment(it) = &content { it.key.as_deref() } else { None };
        let names: usize = file.member.as_deref().into_iter().chain(key).map(str::len).sum();
        self.batch.bytes += content.text().len() + names + BOOKKEEPING_BYTES;
        self.batch.items.push(Item { file, times: guess_times(content.text()), content });
        if self.options.progress.is_cancelled() {
            ControlFlow::Break(())
        } else if self.batch.bytes >= BATCH_BYTES {
            (self.hand_over)(std::mem::take(&mut self.batch))
        } else {
            ControlFlow::Continue(())
        }
    }
}

/// The first two times in `text`, the later one first. That is the committer's, which the commits
/// of a rebase share. They are then in the order of the author's.
fn guess_times(text: &[u8]) -> [i64; 2] {
    static KEYS: LazyLock<Vec<Finder<'_>>> = LazyLock::new(|| TIME_KEYS.map(Finder::new).into());
    let head = &text[..text.len().min(16 << 10)];
    let mut times = KEYS
        .iter()
        .flat_map(|key| split::strings_after(head, key))
        .filter_map(|time| PrintedTime::parse(str::from_utf8(time).ok()?))
        .map(|time| time.rough_instant());
    let [one, other] = [times.next(), times.next()].map(Option::unwrap_or_default);
    [one.max(other), one.min(other)]
}
