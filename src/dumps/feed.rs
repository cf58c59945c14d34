//! Reads inputs on several threads, and hands their documents over in windows sorted by time.
//!
//! Neighbours in history share most of their trees, and archives are usually sorted by id.

use std::io::{BufRead, Read};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Sender, SyncSender, channel, sync_channel};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::DumpsOptions;
use super::turn::Turn;
use crate::document::{self, Fragment, TimeClaim};
use crate::finding::Finding;
use crate::input::{Event, InputFile};

/// The most text that waits to be checked, beyond one last batch.
const WINDOW_BYTES: usize = 160 << 20;
const BATCH_BYTES: usize = 512 << 10;
/// Nothing large is read while a batch of this size waits or is being checked.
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
pub(super) struct Window(Vec<Vec<Piece>>);

impl Window {
    /// Oldest first, so that each commit's trees follow from its parent's.
    pub fn in_order_of_history(&self) -> Vec<&Piece> {
        let mut pieces: Vec<_> =
            self.0.iter().flatten().map(|piece| (piece.times, piece)).collect();
        pieces.par_sort_by_key(|(times, _)| *times);
        pieces.into_iter().map(|(_, piece)| piece).collect()
    }

    /// Memory that is freed piece by piece during the checks would be handed out again cold.
    pub fn free(self) {
        self.0.into_par_iter().for_each(drop);
    }
}

/// Calls `check` on each window until it breaks, and returns how many members were skipped.
pub(super) fn windows(
    files: &[InputFile],
    options: &DumpsOptions,
    threads: usize,
    mut check: impl FnMut(Window) -> ControlFlow<()>,
) -> usize {
    let (next_file, skipped) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let (sender, batches) = sync_channel(1);
    let turn = &Mutex::new(());
    std::thread::scope(|scope| {
        for sender in std::iter::repeat_n(sender, threads.min(files.len())) {
            let mut feeder =
                Feeder { options, sender, batch: Batch::default(), skipped: &skipped, turn };
            let claim_file =
                || Some(next_file.fetch_add(1, Relaxed)).filter(|&file| file < files.len());
            scope.spawn(move || {
                std::iter::from_fn(claim_file)
                    .try_for_each(|file| feeder.read_file(file, &files[file]))?;
                feeder.flush()
            });
        }
        let mut batches = batches.into_iter().peekable();
        while batches.peek().is_some() {
            let (mut window, mut bytes, mut waiting) = (Window::default(), 0, None);
            while bytes < WINDOW_BYTES
                && waiting.is_none()
                && let Some(batch) = batches.next()
            {
                bytes += batch.bytes;
                window.0.push(batch.pieces);
                waiting = batch.waiting;
            }
            if check(window).is_break() {
                break;
            }
        }
    });
    skipped.into_inner()
}

#[derive(Default)]
struct Batch {
    pieces: Vec<Piece>,
    bytes: usize,
    /// Its feeder waits until this is dropped.
    waiting: Option<Sender<()>>,
}

struct Feeder<'a> {
    options: &'a DumpsOptions,
    sender: SyncSender<Batch>,
    batch: Batch,
    skipped: &'a AtomicUsize,
    turn: &'a Mutex<()>,
}

impl Feeder<'_> {
    fn read_file(&mut self, index: usize, file: &InputFile) -> ControlFlow<()> {
        let input: Arc<str> = file.name().into();
        let mut id = LeafId { file: index, event: 0 };
        let mut leaf = |members: &[String]| {
            id.event += 1;
            Arc::new(Leaf {
                id,
                input: input.clone(),
                member: (!members.is_empty()).then(|| members.join("!/").into()),
            })
        };
        let mut flow = ControlFlow::Continue(());
        file.read(&self.options.filter, self.options.limits, &mut |event| {
            match event {
                Event::Leaf { members, size, content } => {
                    flow = self.read_leaf(leaf(members), size, content)
                }
                Event::Failed { members, error } => {
                    flow = self.push(leaf(members), Body::Failure(Box::new((&error).into())))
                }
                Event::Skipped => drop(self.skipped.fetch_add(1, Relaxed)),
            }
            flow
        });
        flow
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
        document::split(
            document::decoded(turn.pace(head.chain(content))),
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
        // The commits of a rebase or a patch series share the first, and are in the order of the second.
        let times =
            ["\"committer\"", "\"author\""].map(|person| guess_time(text, person).unwrap_or(0));
        let key = if let Body::Part(fragment) = &body { fragment.key.as_deref() } else { None };
        let names: usize = leaf.member.as_deref().into_iter().chain(key).map(str::len).sum();
        self.batch.bytes += text.len() + names + BOOKKEEPING_BYTES;
        self.batch.pieces.push(Piece { leaf, times, body });
        if self.batch.bytes < BATCH_BYTES { ControlFlow::Continue(()) } else { self.flush() }
    }

    fn flush(&mut self) -> ControlFlow<()> {
        self.options.progress.add_found(self.batch.pieces.len());
        let (waiting, checked) = (self.batch.bytes >= HUGE_BATCH_BYTES).then(channel).unzip();
        let sent =
            self.sender.send(Batch { waiting, ..std::mem::take(&mut self.batch) }).map_err(drop);
        let _ = checked.map(|checked| checked.recv());
        if sent.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

fn guess_time(text: &[u8], person: &str) -> Option<i64> {
    let head = &text[..text.len().min(16 << 10)];
    let person = &head[memchr::memmem::find(head, person.as_bytes())?..];
    Some(
        TimeClaim::parse(str::from_utf8(document::first_string_after(person, "\"time\"")?).ok()?)?
            .rough_instant(),
    )
}
