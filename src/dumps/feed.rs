//! Reads a file, and hands over its documents as text.

use std::io::{BufRead, Read};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::raw::{Content, DumpFile, FileId, holds_nothing};
use super::throttle::Throttled;
use super::{DumpsOptions, split};
use crate::input::{Allowance, Event, InputFile};
use crate::parallel::thread_count;

/// A file up to this size is passed on whole, since it is nearly always one document.
const SMALL_FILE_BYTES: usize = 256 << 10;

type HandOver<'a> = &'a mut dyn FnMut(Arc<DumpFile>, Content) -> ControlFlow<()>;

/// The files of a run, which any thread may read.
pub(super) struct Feed<'a> {
    pub files: &'a [InputFile],
    pub options: &'a DumpsOptions,
    allowance: Allowance,
    skipped: AtomicUsize,
    throttle: Mutex<()>,
}

impl<'a> Feed<'a> {
    pub fn new(files: &'a [InputFile], options: &'a DumpsOptions) -> Self {
        let threads = thread_count(options.jobs) / files.len().max(1);
        let allowance = Allowance { limits: options.limits, threads };
        Self { files, options, allowance, skipped: AtomicUsize::new(0), throttle: Mutex::new(()) }
    }

    /// How many members were skipped so far.
    pub fn skipped(&self) -> usize {
        self.skipped.load(Relaxed)
    }

    /// Hands over all that the file at `index` holds, unless the run ends first.
    pub fn read(&self, index: usize, hand_over: HandOver<'_>) -> ControlFlow<()> {
        let (input, progress) = (&self.files[index], &self.options.progress);
        let name: Arc<str> = input.name().into();
        let file = |number, members: &[String]| {
            let member = (!members.is_empty()).then(|| members.join("!/").into());
            Arc::new(DumpFile { id: FileId { input: index, number }, input: name.clone(), member })
        };
        let mut flow = None;
        input.read(&self.options.filter, self.allowance, &mut |event| {
            *flow.insert(match event {
                _ if progress.is_cancelled() => ControlFlow::Break(()),
                Event::File { number, members, size, content } => {
                    self.read_plain(file(number, members), size, content, hand_over)
                }
                Event::Failed { number, members, error } => {
                    hand_over(file(number, members), Content::Failure(Box::new((&error).into())))
                }
                Event::Skipped => {
                    self.skipped.fetch_add(1, Relaxed);
                    ControlFlow::Continue(())
                }
            })
        });
        flow.unwrap_or_else(|| hand_over(file(1, &[]), Content::Failure(holds_nothing())))
    }

    fn read_plain(
        &self,
        file: Arc<DumpFile>,
        size: Option<u64>,
        content: &mut dyn BufRead,
        hand_over: HandOver<'_>,
    ) -> ControlFlow<()> {
        let small = SMALL_FILE_BYTES.min(self.options.max_document_size);
        let mut head =
            Vec::with_capacity(size.map_or(0, |size| size.min(small as u64) as usize + 1));
        if content.take(small as u64 + 1).read_to_end(&mut head).is_ok() && head.len() <= small {
            head.shrink_to_fit();
            return hand_over(file, Content::SmallFile(head));
        }
        // After an error this delivers the documents before it, and the input reports the error.
        let mut flow = ControlFlow::Continue(());
        let content = Throttled::new(head.chain(content), &self.throttle);
        split::split(split::decoded(&content), self.options, |fragment| {
            flow = hand_over(file.clone(), Content::Fragment(Box::new(fragment)));
            content.end_document();
            flow
        });
        flow
    }
}
