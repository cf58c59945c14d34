//! Reads inputs on several threads, and hands their documents over in windows sorted by time.
//!
//! Neighbours in history share most of their trees, and archives are usually sorted by id.

use std::io::{BufRead, Read};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};

use memchr::memmem::Finder;

use super::DumpsOptions;
use super::split::{self, Fragment};
use super::turn::Turn;
use crate::claim::TimeClaim;
use crate::finding::{Code, Finding};
use crate::input::{Event, InputFile};
use crate::sync::lock;
use crate::workers::{Workers, on_threads};

/// The most text that waits to be checked, beyond one last batch.
const WINDOW_BYTES: usize = 160 << 20;
const BATCH_BYTES: usize = 512 << 10;
/// A batch of this size is checked at once, and nothing large is read meanwhile.
const HUGE_BATCH_BYTES: usize = 64 << 20;
/// A file up to this size is passed on whole, since it is nearly always one document.
const SMALL_FILE_BYTES: usize = 256 << 10;

/// A file or a member that is no container.
#[derive(Debug)]
pub(super) struct Leaf {
    pub id: LeafId,
    pub input: Arc<str>,
    pub member: Option<Arc<str>>,
}

/// Sorts in the order of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct LeafId {
    pub file: usize,
    /// Counts the leaves and the failures of its file.
    pub event: usize,
}

pub(super) struct Piece {
    pub leaf: Arc<Leaf>,
    pub body: Body,
    /// Only a hint for the order of work.
    times: [i64; 2],
}

pub(super) enum Body {
    /// All of a small file, not yet decoded or split.
    Whole(Vec<u8>),
    Part(Box<Fragment>),
    /// The file or the container around it could not be read.
    Failure(Box<Finding>),
}

impl Body {
    pub fn text(&self) -> &[u8] {
        match self {
            Self::Whole(text) => text.as_slice(),
            Self::Part(fragment) => fragment.text.as_deref().unwrap_or_default(),
            Self::Failure(_) => &[],
        }
    }
}

#[derive(Default)]
pub(super) struct Window {
    batches: Vec<Vec<Piece>>,
    bytes: usize,
}

impl Window {
    /// Oldest first, so that each commit's trees follow from its parent's.
    pub fn in_order_of_history(&self) -> Vec<&Piece> {
        let mut pieces: Vec<_> =
            self.batches.iter().flatten().map(|piece| (piece.times, piece)).collect();
        pieces.sort_by_key(|(times, _)| *times);
        pieces.into_iter().map(|(_, piece)| piece).collect()
    }

    /// Memory that is freed piece by piece during the checks would be handed out again cold.
    pub fn free(self, workers: &Workers<'_>) {
        workers.map(self.batches, |_, batch| drop(batch));
    }
}

/// Calls `check` on each window until it breaks, and returns how many members were skipped.
pub(super) fn windows(
    files: &[InputFile],
    options: &DumpsOptions,
    threads: usize,
    check: impl FnMut(Window) -> ControlFlow<()> + Send,
) -> usize {
    let (next_file, skipped, turn) = (AtomicUsize::new(0), AtomicUsize::new(0), Mutex::new(()));
    // Whichever thread fills the window checks it, and the others wait here with their next batch.
    // There is no window once a check has ended the run.
    let shared = Mutex::new((Some(Window::default()), check));
    let hand_over = |batch: Batch| {
        let (waiting, check) = &mut *lock(&shared);
        let Some(mut window) = waiting.take() else { return ControlFlow::Break(()) };
        window.batches.push(batch.pieces);
        window.bytes += batch.bytes;
        if window.bytes >= WINDOW_BYTES || batch.bytes >= HUGE_BATCH_BYTES {
            check(std::mem::take(&mut window))?;
        }
        *waiting = Some(window);
        ControlFlow::Continue(())
    };
    let feed = || {
        let (batch, skipped, turn) = (Batch::default(), &skipped, &turn);
        let mut feeder = Feeder { options, hand_over: &hand_over, batch, skipped, turn };
        let claim_file =
            || Some(next_file.fetch_add(1, Relaxed)).filter(|&file| file < files.len());
        std::iter::from_fn(claim_file).try_for_each(|file| feeder.read_file(file, &files[file]))?;
        feeder.flush()
    };
    on_threads(threads.min(files.len()), |_| {
        let _ = feed();
    });
    let (last, check) = &mut *lock(&shared);
    let _ = last.take().map(check);
    skipped.into_inner()
}

#[derive(Default)]
struct Batch {
    pieces: Vec<Piece>,
    bytes: usize,
}

struct Feeder<'a> {
    options: &'a DumpsOptions,
    hand_over: &'a dyn Fn(Batch) -> ControlFlow<()>,
    batch: Batch,
    skipped: &'a AtomicUsize,
    turn: &'a Mutex<()>,
}

impl Feeder<'_> {
    fn read_file(&mut self, index: usize, file: &InputFile) -> ControlFlow<()> {
        let input: Arc<str> = file.name().into();
        let leaf = |event, members: &[String]| {
            Arc::new(Leaf {
                id: LeafId { file: index, event },
                input: input.clone(),
                member: (!members.is_empty()).then(|| members.join("!/").into()),
            })
        };
        let mut flow = ControlFlow::Continue(());
        let mut is_empty = true;
        file.read(&self.options.filter, self.options.limits, &mut |event| {
            is_empty = false;
            match event {
                Event::File { number, members, size, content } => {
                    flow = self.read_leaf(leaf(number, members), size, content)
                }
                Event::Failed { number, members, error } => {
                    flow =
                        self.push(leaf(number, members), Body::Failure(Box::new((&error).into())))
                }
                Event::Skipped => drop(self.skipped.fetch_add(1, Relaxed)),
            }
            flow
        });
        if is_empty {
            self.push(leaf(1, &[]), Body::Failure(Box::new(holds_nothing())))
        } else {
            flow
        }
    }

    fn read_leaf(
        &mut self,
        leaf: Arc<Leaf>,
        size: Option<u64>,
        content: &mut dyn BufRead,
    ) -> ControlFlow<()> {
        let small = SMALL_FILE_BYTES.min(self.options.max_document_size);
        let mut head =
            Vec::with_capacity(size.map_or(0, |size| size.min(small as u64) as usize + 1));
        if content.take(small as u64 + 1).read_to_end(&mut head).is_ok() && head.len() <= small {
            head.shrink_to_fit();
            return self.push(leaf, Body::Whole(head));
        }
        // After an error this delivers the documents before it, and the input reports the error.
        let mut flow = ControlFlow::Continue(());
        let turn = Turn::new(self.turn);
        split::split(
            split::decoded(turn.pace(head.chain(content))),
            self.options.max_document_size,
            |fragment| {
                flow = self.push(leaf.clone(), Body::Part(Box::new(fragment)));
                turn.end();
                flow
            },
        );
        flow
    }

    fn push(&mut self, leaf: Arc<Leaf>, body: Body) -> ControlFlow<()> {
        const BOOKKEEPING_BYTES: usize = 512;
        let text = body.text();
        let times = guess_times(text);
        let key = if let Body::Part(fragment) = &body { fragment.key.as_deref() } else { None };
        let names: usize = leaf.member.as_deref().into_iter().chain(key).map(str::len).sum();
        self.batch.bytes += text.len() + names + BOOKKEEPING_BYTES;
        self.batch.pieces.push(Piece { leaf, times, body });
        if self.batch.bytes < BATCH_BYTES { ControlFlow::Continue(()) } else { self.flush() }
    }

    fn flush(&mut self) -> ControlFlow<()> {
        self.options.progress.add_found(self.batch.pieces.len());
        (self.hand_over)(std::mem::take(&mut self.batch))
    }
}

/// For an empty archive or array, which must not go uncounted.
pub(super) fn holds_nothing() -> Finding {
    Finding::new(Code::EmptyAnswer, "this holds no document, so it proves nothing")
}

/// The first two times in `text`, the later one first. That is the committer's, which the commits
/// of a rebase share. They are then in the order of the author's.
fn guess_times(text: &[u8]) -> [i64; 2] {
    static TIME: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("\"time\""));
    let mut times = split::strings_after(&text[..text.len().min(16 << 10)], &TIME)
        .filter_map(|time| TimeClaim::parse(str::from_utf8(time).ok()?))
        .map(|time| time.rough_instant());
    let [one, other] = [times.next(), times.next()].map(Option::unwrap_or_default);
    [one.max(other), one.min(other)]
}
