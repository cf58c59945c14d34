//! gzip, zstd, xz, bzip2 and raw deflate behind one streaming interface.

use std::cell::RefCell;
use std::io::BufRead;

use sirocco::inflate;
use zstd::stream::raw::{self as zstd_raw, DParameter, Operation};

use super::budget::Budget;
use super::error::Fault;
use super::stream::{Fill, Filled, Stream, expect_end};

/// A zstd window or an xz dictionary may take 2^30 bytes, which is `zstd --long=30`.
const MAX_WINDOW_LOG: u32 = 30;
/// No checksum lies further than this from the end of a stream of one block.
const MAX_TRAILER: usize = 48;

thread_local! {
    /// Setting up a decoder costs more than decoding a small file.
    static SPARE_DECODERS: RefCell<Vec<(Compression, Decoder)>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Compression {
    Deflate,
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

impl Compression {
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, ..] => Some(Self::Bzip2),
            _ => None,
        }
    }

    /// Whether `byte` can begin a further stream after one has ended.
    fn resumes_at(self, byte: u8) -> bool {
        matches!(
            (self, byte),
            (Self::Gzip, 0x1f) | (Self::Zstd, 0x28 | 0x50..=0x5f) | (Self::Bzip2, b'B')
        )
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Deflate => "deflate stream",
            Self::Gzip => "gzip stream",
            Self::Zstd => "zstd stream",
            Self::Xz => "xz stream",
            Self::Bzip2 => "bzip2 stream",
        }
    }
}

enum Decoder {
    /// `dropped` is the part of the output that is no longer in the buffer.
    Inflate {
        decoder: Box<inflate::Decoder>,
        dropped: u64,
    },
    Zstd(zstd_raw::Decoder<'static>),
    Xz(Box<lzma_rust2::XzStream>),
    Bzip2(bzip2::Decompress),
}

/// One call of a decoder.
struct Step {
    consumed: usize,
    output: std::ops::Range<usize>,
    /// Whether a stream ended here, or the library's complaint.
    done: Result<bool, String>,
}

impl Decoder {
    fn new(compression: Compression) -> Result<Self, Fault> {
        let inflate =
            |format| Self::Inflate { decoder: Box::new(inflate::Decoder::new(format)), dropped: 0 };
        Ok(match compression {
            Compression::Deflate => inflate(sirocco::Format::Deflate),
            Compression::Gzip => inflate(sirocco::Format::Gzip),
            Compression::Zstd => {
                let mut decoder = zstd_raw::Decoder::new()?;
                decoder.set_parameter(DParameter::WindowLogMax(MAX_WINDOW_LOG))?;
                Self::Zstd(decoder)
            }
            Compression::Xz => {
                let kibibytes = (1 << (MAX_WINDOW_LOG - 10)) + 1024;
                Self::Xz(Box::new(lzma_rust2::XzStream::new_mem_limit(true, kibibytes)))
            }
            Compression::Bzip2 => Self::Bzip2(bzip2::Decompress::new(false)),
        })
    }

    /// Prepares for the next stream, after one has ended.
    fn restart(&mut self) {
        match self {
            Self::Inflate { decoder, dropped } => {
                decoder.reset();
                *dropped = 0;
            }
            Self::Bzip2(decoder) => *decoder = bzip2::Decompress::new(false),
            Self::Zstd(_) | Self::Xz(_) => {}
        }
    }

    fn step(&mut self, input: &[u8], buffer: &mut [u8]) -> Step {
        // zstd and xz withhold the output of a call that fails, so a checksum gets its own calls.
        let before_trailer = match input.len().saturating_sub(MAX_TRAILER) {
            0 => &input[..input.len().min(1)],
            len => &input[..len],
        };
        let (result, output) = match self {
            Self::Inflate { decoder, dropped } => {
                if decoder.total_out() - *dropped == buffer.len() as u64 {
                    *dropped += decoder.make_room(buffer) as u64;
                }
                let start = (decoder.total_out() - *dropped) as usize;
                let result = decoder.decompress(input, buffer, false);
                let result = result.map(|progress| (progress.consumed, progress.done));
                let end = (decoder.total_out() - *dropped) as usize;
                (result.map_err(|error| error.to_string()), start..end)
            }
            Self::Zstd(decoder) => match decoder.run_on_buffers(before_trailer, buffer) {
                Ok(run) => (Ok((run.bytes_read, run.remaining == 0)), 0..run.bytes_written),
                Err(error) => (Err(error.to_string()), 0..0),
            },
            Self::Xz(decoder) => {
                let action = match input {
                    [] => lzma_rust2::Action::Finish,
                    _ => lzma_rust2::Action::Run,
                };
                match decoder.process(before_trailer, buffer, action) {
                    Ok(run) => {
                        let done = run.status == lzma_rust2::Status::StreamEnd;
                        (Ok((run.bytes_consumed, done)), 0..run.bytes_produced)
                    }
                    Err(error) => (Err(error.to_string()), 0..0),
                }
            }
            Self::Bzip2(decoder) => {
                let (taken, given) = (decoder.total_in(), decoder.total_out());
                let result = decoder.decompress(input, buffer).map(|status| {
                    let consumed = (decoder.total_in() - taken) as usize;
                    (consumed, status == bzip2::Status::StreamEnd)
                });
                let produced = (decoder.total_out() - given) as usize;
                (result.map_err(|_| "invalid data".to_owned()), 0..produced)
            }
        };
        Step {
            consumed: result.as_ref().map_or(0, |&(consumed, _)| consumed),
            output,
            done: result.map(|(_, done)| done),
        }
    }
}

/// Decompresses one stream, or several that follow each other.
pub(super) struct Decompressor<'a> {
    compression: Compression,
    /// Absent before the first read and after the last.
    decoder: Option<Decoder>,
    input: &'a mut dyn BufRead,
    budget: &'a Budget<'a>,
}

/// Decompresses all of `input`, except that raw deflate leaves what follows its end unread.
pub(super) fn decompress<'a>(
    compression: Compression,
    input: &'a mut dyn BufRead,
    budget: &'a Budget<'a>,
) -> Stream<Decompressor<'a>> {
    Stream::new(Decompressor { compression, decoder: None, input, budget })
}

impl Decompressor<'_> {
    fn take_decoder(&mut self) -> Result<Decoder, Fault> {
        let spare = || {
            SPARE_DECODERS.with_borrow_mut(|spare| {
                let index = spare.iter().position(|(kind, _)| *kind == self.compression)?;
                Some(spare.swap_remove(index).1)
            })
        };
        let decoder = self.decoder.take().or_else(spare);
        decoder.map_or_else(|| Decoder::new(self.compression), Ok)
    }

    /// Decides, at the end of one stream, whether the input ends too.
    fn after_stream(&mut self) -> Option<Result<(), Fault>> {
        if self.compression == Compression::Deflate {
            return Some(Ok(()));
        }
        match self.input.fill_buf() {
            Ok(&[byte, ..]) if self.compression.resumes_at(byte) => None,
            _ => Some(expect_end(self.input, self.compression.noun())),
        }
    }

    fn explain(&self, complaint: &str) -> Fault {
        let (noun, complaint) = (self.compression.noun(), complaint.to_lowercase());
        if complaint.contains("alloc") {
            return Fault::limit(format!("the window of the {noun} is past the limit on memory"));
        } else if complaint.contains("memory") {
            return Fault::limit(format!(
                "the {noun} needs a window of more than {} MiB, which is the limit; \
                 decompress it into a pipe",
                1 << (MAX_WINDOW_LOG - 20)
            ));
        }
        Fault::damaged(noun, complaint)
    }
}

impl Fill for Decompressor<'_> {
    fn fill(&mut self, buffer: &mut [u8]) -> Result<Filled, Fault> {
        let mut decoder = self.take_decoder()?;
        let input = self.input.fill_buf()?;
        let starved = input.is_empty();
        let step = decoder.step(input, buffer);
        self.input.consume(step.consumed);
        self.budget.spend(step.output.len() as u64)?;
        let end = match step.done {
            Ok(true) => {
                decoder.restart();
                self.after_stream()
            }
            _ if starved && step.output.is_empty() => {
                Some(Err(Fault::cut_off(self.compression.noun())))
            }
            Ok(false) => None,
            Err(complaint) => Some(Err(self.explain(&complaint))),
        };
        match end {
            None => self.decoder = Some(decoder),
            // An xz decoder cannot be restarted.
            Some(Ok(())) if self.compression != Compression::Xz => {
                SPARE_DECODERS.with_borrow_mut(|spare| spare.push((self.compression, decoder)));
            }
            Some(_) => {}
        }
        Ok(Filled { bytes: step.output, end })
    }
}
