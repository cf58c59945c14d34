//! gzip, zstd, xz, lzip, lzma, bzip2 and raw deflate behind one streaming interface.

use std::cell::RefCell;
use std::io::{self, BufRead};
use std::ops::Range;

use lzma_rust2::{Action, LzipStream, LzmaStream, Status, StreamResult, XzStream};
use sirocco::inflate;
use zstd::stream::raw::{self as zstd_raw, DParameter, Operation};
use zstd::zstd_safe::zstd_sys::ZSTD_ErrorCode::ZSTD_error_frameParameter_windowTooLarge;

use super::{Budget, Fault, Fill, Filled, InputError, Stream, expect_end};

/// A zstd window or an LZMA dictionary may take 2^30 bytes, which is `zstd --long=30`.
const MAX_WINDOW_LOG: u32 = 30;
/// No checksum lies further than this from the end of a stream of one block.
const MAX_TRAILER: usize = 48;

thread_local! {
    /// Setting up a decoder costs more than decoding a small file. Indexed by `Compression`.
    static SPARE_DECODERS: RefCell<[Vec<Decoder>; 7]> = RefCell::default();
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Compression {
    Deflate,
    Gzip,
    Zstd,
    Xz,
    Lzip,
    Lzma,
    Bzip2,
}

impl Compression {
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, ..] => Some(Self::Bzip2),
            [b'L', b'Z', b'I', b'P', 0 | 1, ..] => Some(Self::Lzip),
            _ if is_lzma(head) => Some(Self::Lzma),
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
            Self::Lzip => "lzip stream",
            Self::Lzma => "lzma stream",
            Self::Bzip2 => "bzip2 stream",
        }
    }
}

/// Raw lzma has no magic number, so as in xz its header must be one that encoders write.
fn is_lzma(head: &[u8]) -> bool {
    let [0..225, a, b, c, d, rest @ ..] = head else { return false };
    let Some((size, [0, ..])) = rest.split_first_chunk() else { return false };
    let (dictionary, size) = (u32::from_le_bytes([*a, *b, *c, *d]), u64::from_le_bytes(*size));
    dictionary >= 4096
        && matches!(dictionary >> dictionary.trailing_zeros(), 1 | 3)
        && (size == u64::MAX || (1..1 << 38).contains(&size))
}

enum Decoder {
    /// `dropped` is the part of the output that is no longer in the buffer.
    Inflate {
        decoder: Box<inflate::Decoder>,
        dropped: u64,
    },
    Zstd(zstd_raw::Decoder<'static>),
    Xz(Box<XzStream>),
    Lzip(Box<LzipStream>),
    Lzma(Box<LzmaStream>),
    Bzip2(bzip2::Decompress),
}

/// How many bytes one call of a decoder consumed, and whether a stream ended with them.
type Progress = io::Result<(usize, bool)>;

impl Decoder {
    /// A spare decoder, or else a new one.
    fn obtain(compression: Compression) -> Result<Self, Fault> {
        let spare = SPARE_DECODERS.with_borrow_mut(|spare| spare[compression as usize].pop());
        if let Some(decoder) = spare {
            return Ok(decoder);
        }
        let inflate =
            |format| Self::Inflate { decoder: Box::new(inflate::Decoder::new(format)), dropped: 0 };
        let kibibytes = (1 << (MAX_WINDOW_LOG - 10)) + 1024;
        Ok(match compression {
            Compression::Deflate => inflate(sirocco::Format::Deflate),
            Compression::Gzip => inflate(sirocco::Format::Gzip),
            Compression::Zstd => {
                let mut decoder = zstd_raw::Decoder::new()?;
                decoder.set_parameter(DParameter::WindowLogMax(MAX_WINDOW_LOG))?;
                Self::Zstd(decoder)
            }
            Compression::Xz => Self::Xz(XzStream::new_mem_limit(true, kibibytes).into()),
            Compression::Lzip => Self::Lzip(LzipStream::new_mem_limit(true, kibibytes).into()),
            Compression::Lzma => Self::Lzma(LzmaStream::new_mem_limit(kibibytes, None).into()),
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
            Self::Zstd(_) | Self::Xz(_) | Self::Lzip(_) | Self::Lzma(_) => {}
        }
    }

    /// What it has taken in from beyond the end of its stream.
    fn unused_input(&self) -> &[u8] {
        match self {
            Self::Lzip(decoder) => decoder.unused_input(),
            Self::Lzma(decoder) => decoder.unused_input(),
            _ => &[],
        }
    }

    /// Also returns where in `buffer` the output is, which counts even if the call fails.
    fn step(&mut self, input: &[u8], buffer: &mut [u8]) -> (Progress, Range<usize>) {
        // zstd and xz withhold the output of a call that fails, so a checksum gets its own calls.
        let before_trailer = match input.len().saturating_sub(MAX_TRAILER) {
            0 => &input[..input.len().min(1)],
            len => &input[..len],
        };
        let action = if input.is_empty() { Action::Finish } else { Action::Run };
        let lzma_step = |run: io::Result<StreamResult>| match run {
            Ok(run) => {
                (Ok((run.bytes_consumed, run.status == Status::StreamEnd)), 0..run.bytes_produced)
            }
            Err(error) => (Err(error), 0..0),
        };
        match self {
            Self::Inflate { decoder, dropped } => {
                if decoder.total_out() - *dropped == buffer.len() as u64 {
                    *dropped += decoder.make_room(buffer) as u64;
                }
                let start = (decoder.total_out() - *dropped) as usize;
                let run = decoder.decompress(input, buffer, false).map_err(io::Error::other);
                let end = (decoder.total_out() - *dropped) as usize;
                (run.map(|run| (run.consumed, run.done)), start..end)
            }
            Self::Zstd(decoder) => match decoder.run_on_buffers(before_trailer, buffer) {
                Ok(run) => (Ok((run.bytes_read, run.remaining == 0)), 0..run.bytes_written),
                Err(error) => (Err(error), 0..0),
            },
            Self::Xz(decoder) => lzma_step(decoder.process(before_trailer, buffer, action)),
            Self::Lzip(decoder) => lzma_step(decoder.process(before_trailer, buffer, action)),
            Self::Lzma(decoder) => lzma_step(decoder.process(before_trailer, buffer, action)),
            Self::Bzip2(decoder) => {
                let (taken, given) = (decoder.total_in(), decoder.total_out());
                let run = decoder.decompress(input, buffer);
                let consumed = (decoder.total_in() - taken) as usize;
                let produced = (decoder.total_out() - given) as usize;
                let run = run.map(|status| (consumed, status == bzip2::Status::StreamEnd));
                (run.map_err(|_| io::Error::other("invalid data")), 0..produced)
            }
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

    fn explain(&self, error: &io::Error) -> Fault {
        let noun = self.compression.noun();
        let zstd_error = error.get_ref().and_then(|error| error.downcast_ref::<zstd::Error>());
        // The xz decoder has one error for our limit and for a failed allocation.
        if error.kind() == io::ErrorKind::OutOfMemory
            || zstd_error.is_some_and(|error| error.is(ZSTD_error_frameParameter_windowTooLarge))
        {
            return Fault::Input(InputError::Limit(format!(
                "the {noun} needs a window of more than {} MiB, which is the limit, \
                 or more memory than there is; decompress it into a pipe",
                1 << (MAX_WINDOW_LOG - 20)
            )));
        }
        Fault::damaged(noun, error.to_string().to_lowercase())
    }
}

impl Fill for Decompressor<'_> {
    fn fill(&mut self, buffer: &mut [u8]) -> Result<Filled, Fault> {
        let kind = self.compression;
        let mut decoder = self.decoder.take().map_or_else(|| Decoder::obtain(kind), Ok)?;
        let input = self.input.fill_buf()?;
        let is_input_spent = input.is_empty();
        let (progress, output) = decoder.step(input, buffer);
        self.input.consume(progress.as_ref().map_or(0, |&(consumed, _)| consumed));
        self.budget.spend(output.len() as u64)?;
        let end = match progress {
            Ok((_, true)) if decoder.unused_input().iter().any(|&byte| byte != 0) => {
                Some(Err(Fault::Trailing(kind.noun())))
            }
            Ok((_, true)) => {
                decoder.restart();
                self.after_stream()
            }
            _ if is_input_spent && output.is_empty() => Some(Err(Fault::cut_off(kind.noun()))),
            Ok((_, false)) => None,
            Err(error) => Some(Err(self.explain(&error))),
        };
        match end {
            None => self.decoder = Some(decoder),
            // An LZMA decoder cannot be restarted.
            _ if matches!(decoder, Decoder::Xz(_) | Decoder::Lzip(_) | Decoder::Lzma(_)) => {}
            Some(Ok(())) => {
                SPARE_DECODERS.with_borrow_mut(|spare| spare[kind as usize].push(decoder))
            }
            Some(Err(_)) => {}
        }
        Ok(Filled { bytes: output, end })
    }
}
