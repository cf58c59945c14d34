//! Descends through nested containers to the content in them.

mod follow;

use std::io::{self, BufRead, BufReader, Read, Seek};
use std::ops::ControlFlow;
use std::path::Path;

use super::budget::{Budget, Limits};
use super::decompress::decompress;
use super::error::{Fault, InputError, proceed};
use super::filter::{Filter, is_metadata};
use super::format::{Format, sniff};
use super::links::Links;
use super::member::{Hazard, Item, Kind, Member};
use super::opened::Input;
use super::stream::drain;
use super::{tar, zip};

/// A larger member that is read more than once waits in a temporary file.
const IN_MEMORY: usize = 8 << 20;

/// What reading an input yields. `members` holds the names from the outermost archive to the
/// innermost, and is empty for a plain or merely compressed file. `number` counts the files and
/// failures of one input file from 1, and is the same each time that it is read with one filter.
pub enum Event<'a> {
    /// Something that is no container, decompressed. The visitor may stop reading early. If
    /// reading fails it need only stop, since a `Failed` event follows.
    File {
        number: usize,
        members: &'a [String],
        size: Option<u64>,
        content: &'a mut dyn BufRead,
    },
    /// Metadata, a device, or something that the filter does not select.
    Skipped,
    Failed {
        number: usize,
        members: &'a [String],
        error: InputError,
    },
}

/// Receives a member that the globs skip, as it is stored. A failure to read it needs no report.
pub type VisitLeftOut<'a> = &'a mut dyn FnMut(&[String], &mut dyn BufRead) -> ControlFlow<()>;

pub(super) struct Unpacker<'a> {
    filter: &'a Filter,
    visit: &'a mut dyn FnMut(Event<'_>) -> ControlFlow<()>,
    left_out: Option<VisitLeftOut<'a>>,
    members: Vec<String>,
    /// The number of the last file or failure.
    number: usize,
    /// Absent where no further reading can follow them.
    links: Option<Links>,
    /// Whether the member just entered proved to be a leaf that `--include` does not select.
    is_unselected: bool,
}

/// What is known of a stream before it is read.
#[derive(Clone, Copy)]
struct Place<'a> {
    path: Option<&'a Path>,
    size: Option<u64>,
    /// The number of containers around it.
    depth: usize,
}

impl<'a> Unpacker<'a> {
    pub fn new(
        filter: &'a Filter,
        visit: &'a mut dyn FnMut(Event<'_>) -> ControlFlow<()>,
        left_out: Option<VisitLeftOut<'a>>,
        can_read_again: bool,
    ) -> Self {
        let links = can_read_again.then(Links::default);
        Self {
            filter,
            visit,
            left_out,
            members: Vec::new(),
            number: 0,
            links,
            is_unselected: false,
        }
    }

    /// Visits the leaves of `input`, which the filter knows as `path` if it has a name.
    pub fn read(mut self, input: &Input, path: Option<&Path>, limits: Limits) {
        let outcome = input.open(limits, |stream, size, budget| {
            self.enter(stream, Place { path, size, depth: 0 }, budget)
        });
        let has_given_up = matches!(outcome, Err(Fault::Input(InputError::Limit(_))));
        if outcome.or_else(|fault| self.fail(fault)).is_ok()
            && !has_given_up
            && let Some(links) = self.links.take().filter(Links::has_any_to_follow)
        {
            let _ = self.follow(links, input, limits);
        }
    }

    fn enter(
        &mut self,
        stream: &mut dyn BufRead,
        place: Place,
        budget: &Budget,
    ) -> Result<(), Fault> {
        sniff(stream, |format, stream| {
            format.check_depth(place.depth)?;
            let depth = place.depth + 1;
            match format {
                Format::Compressed(compression) => {
                    let mut plain = decompress(compression, stream, budget);
                    let size = plain.short_len();
                    self.enter(&mut plain, Place { size, depth, ..place }, budget)?;
                    plain.check()
                }
                Format::Tar => {
                    tar::read(stream, budget, &mut |item| self.item(item, depth, budget))
                }
                Format::Zip => zip::read(stream, place.depth, budget, &mut |item| {
                    self.item(item, depth, budget)
                }),
                Format::AppleDouble if place.path.is_some_and(is_named_apple_double) => self.skip(),
                _ if place.path.is_some_and(|path| !self.filter.selects(path)) => {
                    self.is_unselected = true;
                    self.skip()
                }
                _ => {
                    self.number += 1;
                    let (number, members) = (self.number, &self.members);
                    proceed((self.visit)(Event::File {
                        number,
                        members,
                        size: place.size,
                        content: stream,
                    }))
                }
            }
        })
    }

    fn item(&mut self, item: Item<'_>, depth: usize, budget: &Budget) -> Result<(), Fault> {
        match item {
            Item::Member(member) => self.member(member, depth, budget),
            Item::Damaged(name, error) => self.within(name, |this| this.fail(error.into())),
            // Concatenated tars are read whole.
            Item::Hazard(None, Hazard::AfterEnd(_)) | Item::Comment(_) => Ok(()),
            Item::Hazard(_, hazard) if !hazard.may_hide_content() => Ok(()),
            // Others could hide content from the check.
            Item::Hazard(name, hazard) => {
                let fault = Fault::corrupt(hazard.to_string());
                match name {
                    Some(name) => self.within(name, |this| this.fail(fault)),
                    None => self.fail(fault),
                }
            }
        }
    }

    fn member(&mut self, member: Member<'_>, depth: usize, budget: &Budget) -> Result<(), Fault> {
        let name = String::from_utf8_lossy(member.name);
        let path = Path::new(name.trim_start_matches("./"));
        match (member.kind, &mut self.links) {
            (Kind::Directory, _) => return Ok(()),
            _ if is_metadata(path) => return self.skip(),
            _ if self.filter.rejects(path) => return self.excluded(member, &name, depth),
            (Kind::File, _) => {}
            // Extractors write a member of an unknown type as a file.
            (Kind::Special, _) if member.size != Some(0) && !name.ends_with('/') => {}
            (Kind::Special, _) => return self.skip(),
            (link, Some(links)) => return links.note(&self.members, depth, &name, link, true),
            _ if !self.filter.selects(path) => return self.skip(),
            _ => return self.within(member.name, |this| this.fail(follow::not_followed())),
        }
        let place = Place { path: Some(path), size: member.size, depth };
        self.within(member.name, |this| {
            let outcome = if this.left_out.is_some() && !this.filter.selects(path) {
                this.enter_or_leave_out(member.content, place, budget)
            } else {
                this.enter(member.content, place, budget)
            };
            match outcome {
                Ok(()) => Ok(()),
                Err(fault @ Fault::Stopped) => Err(fault),
                Err(fault) if budget.is_exhausted() => Err(fault),
                // If the archive around the member is at fault, its reader says so.
                Err(_) if drain(member.content).is_err() => Ok(()),
                Err(fault) => this.fail(fault),
            }
        })
    }

    fn excluded(&mut self, member: Member<'_>, name: &str, depth: usize) -> Result<(), Fault> {
        match (member.kind, &mut self.links) {
            // A link that is not excluded may lead through this one.
            (link @ (Kind::Symlink(_) | Kind::HardLink(_)), Some(links)) => {
                links.note(&self.members, depth, name, link, self.left_out.is_some())?
            }
            (Kind::Symlink(_) | Kind::HardLink(_), None) => {}
            (Kind::Special, _) if member.size == Some(0) => {}
            _ => self.within(member.name, |this| this.leave_out(member.content))?,
        }
        self.skip()
    }

    /// Only decompressing a member tells whether it is an archive, which `--include` looks into.
    /// So its bytes are put aside first.
    fn enter_or_leave_out(
        &mut self,
        content: &mut dyn BufRead,
        place: Place,
        budget: &Budget,
    ) -> Result<(), Fault> {
        let mut stored = BufReader::new(tempfile::spooled_tempfile(IN_MEMORY));
        if let Err(error) = io::copy(content, stored.get_mut())
            && content.fill_buf().is_ok()
        {
            return Err(error.into());
        }
        stored.rewind()?;
        // `content` repeats its failure, if it had one.
        let outcome = self.enter(&mut (&mut stored).chain(&mut *content), place, budget);
        if std::mem::take(&mut self.is_unselected) {
            stored.rewind()?;
            self.leave_out(&mut stored.chain(content))?;
        }
        outcome
    }

    fn leave_out(&mut self, content: &mut dyn BufRead) -> Result<(), Fault> {
        match &mut self.left_out {
            Some(visit) => proceed(visit(&self.members, content)),
            None => Ok(()),
        }
    }

    /// Whether the member `name` is excluded, so that a fault in it is none of the input's.
    fn rejects(&self, name: &str) -> bool {
        self.filter.rejects(Path::new(name.trim_start_matches("./")))
    }

    fn within(
        &mut self,
        name: &[u8],
        then: impl FnOnce(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.members.push(String::from_utf8_lossy(name).into_owned());
        let outcome = then(self);
        self.members.pop();
        outcome
    }

    fn skip(&mut self) -> Result<(), Fault> {
        proceed((self.visit)(Event::Skipped))
    }

    fn fail(&mut self, fault: Fault) -> Result<(), Fault> {
        if matches!(fault, Fault::Stopped) {
            return Err(fault);
        }
        self.number += 1;
        let (number, members) = (self.number, &self.members);
        proceed((self.visit)(Event::Failed { number, members, error: fault.into() }))
    }
}

fn is_named_apple_double(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"))
}
