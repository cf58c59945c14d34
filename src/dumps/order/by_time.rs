//! Reads files on several threads, and sorts their documents by the times that they claim.
//!
//! Each thread gathers a small *batch*. Batches join one *window*, which is checked when it is full.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};

use memchr::memmem::Finder;

use crate::dumps::dialect::TIME_KEYS;
use crate::dumps::feed::Feed;
use crate::dumps::raw::{Content, DumpFile};
use crate::dumps::split;
use crate::parallel::{lock, on_threads, thread_count};
use crate::time::PrintedTime;

/// The most text that waits to be checked, beyond one last batch.
const WINDOW_BYTES: usize = 160 << 20;
const BATCH_BYTES: usize = 512 << 10;
/// A batch of this size is checked at once, and nothing large is read meanwhile.
const HUGE_BATCH_BYTES: usize = 64 << 20;

/// One unit of work.
pub(in crate::dumps) struct Item {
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

impl Batch {
    fn push(&mut self, file: Arc<DumpFile>, content: Content) {
        const BOOKKEEPING_BYTES: usize = 512;
        let key = if let Content::Fragment(part) = &content { part.key.as_deref() } else { None };
        let names: usize = file.member.as_deref().into_iter().chain(key).map(str::len).sum();
        self.bytes += content.text().len() + names + BOOKKEEPING_BYTES;
        self.items.push(Item { file, times: guess_times(content.text()), content });
    }
}

/// Reads the files of `feed` at these indices, and calls `check` on each window until it breaks.
pub(in crate::dumps) fn windows(
    feed: &Feed<'_>,
    files: &[usize],
    mut check: impl FnMut(&[Item]) -> ControlFlow<()> + Send,
) {
    let progress = &feed.options.progress;
    let check = |mut window: Batch| {
        // Oldest first, so that each commit's trees follow from its parent's.
        window.items.sort_by_cached_key(|item| item.times);
        check(&window.items)
    };
    // Whichever thread fills the window checks it, and the others wait here with their next batch.
    // There is no window once a check has ended the run.
    let shared = Mutex::new((Some(Batch::default()), check));
    let hand_over = |batch: Batch| {
        progress.add_found(batch.items.len());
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
    let next_file = AtomicUsize::new(0);
    on_threads(thread_count(feed.options.jobs).min(files.len()), |_| {
        let mut batch = Batch::default();
        let mut gather = |file, content| {
            batch.push(file, content);
            if progress.is_cancelled() {
                ControlFlow::Break(())
            } else if batch.bytes >= BATCH_BYTES {
                hand_over(std::mem::take(&mut batch))
            } else {
                ControlFlow::Continue(())
            }
        };
        while let Some(&index) = files.get(next_file.fetch_add(1, Relaxed)) {
            if feed.read(index, &mut gather).is_break() {
                return;
            }
        }
        let _ = hand_over(batch);
    });
    let (last, check) = &mut *lock(&shared);
    let _ = last.take().map(check);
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
