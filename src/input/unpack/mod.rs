//! Opens nested containers, down to the plain files in them.

mod follow;

use std::io::{BufRead, BufReader, Read, Seek};
use std::ops::ControlFlow;
use std::path::Path;

use super::links::Links;
use super::{
    Allowance, Budget, Fault, Filter, Format, Hazard, Input, InputError, Item, Kind, Member, Skip,
    decompress, detect, drain, proceed, put_aside, tar, zip,
};

/// A larger member that is read more than once waits in a temporary file.
const IN_MEMORY: usize = 8 << 20;
const NOT_FOLLOWED: &str = "this link cannot be followed, since its archive can be read only once; \
    name the archive as a file, or pack it with tar --dereference --hard-dereference";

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
    input: &'a Input,
    filter: &'a Filter,
    visit: &'a mut dyn FnMut(Event<'_>) -> ControlFlow<()>,
    left_out: Option<VisitLeftOut<'a>>,
    members: Vec<String>,
    /// The number of the last file or failure.
    number: usize,
    /// Absent where no further reading can follow them.
    links: Option<Links>,
    /// Whether the member just entered proved to be a plain file that `--include` does not select.
    is_unselected: bool,
}

impl<'a> Unpacker<'a> {
    pub fn new(
        input: &'a Input,
        filter: &'a Filter,
        visit: &'a mut dyn FnMut(Event<'_>) -> ControlFlow<()>,
        left_out: Option<VisitLeftOut<'a>>,
        can_read_again: bool,
    ) -> Self {
        let (members, links) = (Vec::new(), can_read_again.then(Links::default));
        Self { input, filter, visit, left_out, members, number: 0, links, is_unselected: false }
    }

    /// Visits the files in the input, which the filter knows as `path` if it has a name.
    pub fn read(mut self, path: Option<&Path>, allowance: Allowance) -> Result<(), Fault> {
        let outcome = self
            .input
            .open(allowance, |stream, size, budget| self.enter(stream, path, size, 0, budget));
        let has_given_up = matches!(outcome, Err(Fault::Input(InputError::Limit(_))));
        outcome.or_else(|fault| self.fail(fault))?;
        if !has_given_up && let Some(links) = self.links.take().filter(Links::has_any_to_follow) {
            self.follow(links, allowance).or_else(|fault| self.fail(fault))?;
        }
        Ok(())
    }

    /// Reads a stream that lies inside `depth` containers.
    fn enter(
        &mut self,
        stream: &mut dyn BufRead,
        path: Option<&Path>,
        size: Option<u64>,
        depth: usize,
        budget: &Budget,
    ) -> Result<(), Fault> {
        detect(stream, depth, |format, content| {
            log::debug!("format of {:?}: {format:?}", self.name());
            let is_closed = self.filter.keeps_documents_closed
                && format == Format::Zip
                && content.fill_buf().is_ok_and(starts_office_document);
            let mut visit = |item: Item<'_>| self.item(item, depth + 1, budget);
            match format {
                Format::Tar => tar::read(content, budget, &mut visit),
                Format::Zip if !is_closed => zip::read(content, depth, budget, &mut visit),
                Format::Compressed(compression) => {
                    let mut plain = decompress(compression, content, budget);
                    let size = plain.short_len();
                    self.enter(&mut plain, path, size, depth + 1, budget)?;
                    plain.check()
                }
                Format::AppleDouble if path.is_some_and(is_named_apple_double) => {
                    self.skip(Skip::AppleDouble)
                }
                _ if path.is_some_and(|path| !self.filter.selects(path)) => {
                    self.is_unselected = true;
                    self.skip(Skip::NotIncluded)
                }
                _ => {
                    self.number += 1;
                    let (number, members) = (self.number, &self.members);
                    proceed((self.visit)(Event::File { number, members, size, content }))
                }
            }
        })
    }

    fn item(&mut self, item: Item<'_>, depth: usize, budget: &Budget) -> Result<(), Fault> {
        let (name, fault) = match item {
            Item::Member(member) => return self.member(member, depth, budget),
            Item::Damaged(name, error) => (Some(name), error.into()),
            // Concatenated tars are read whole.
            Item::Hazard(None, Hazard::AfterEnd(_)) | Item::Comment(_) => return Ok(()),
            Item::Hazard(_, hazard) if !hazard.may_hide_content() => return Ok(()),
            Item::Hazard(name, hazard) => (name, Fault::corrupt(hazard.to_string())),
        };
        match name {
            Some(name) => self.within(&String::from_utf8_lossy(name), |this| this.fail(fault)),
            None => self.fail(fault),
        }
    }

    fn member(&mut self, member: Member<'_>, depth: usize, budget: &Budget) -> Result<(), Fault> {
        if member.kind == Kind::Directory {
            return Ok(());
        }
        let name = String::from_utf8_lossy(member.name);
        let path = filtered_path(&name);
        let rejection = self.filter.rejection(path);
        let is_link = matches!(member.kind, Kind::Symlink(_) | Kind::HardLink(_));
        let is_metadata = matches!(rejection, Some(Skip::Metadata(_)));
        if is_link
            && !is_metadata
            && let Some(links) = &mut self.links
        {
            // Even an excluded link is noted, since another may lead through it.
            let is_followed = rejection.is_none() || self.left_out.is_some();
            links.note(&self.members, depth, &name, member.kind, is_followed)?;
            if rejection.is_none() {
                return Ok(());
            } else if is_followed {
                links.note_excluded(&self.members, &name, member.kind);
            }
        }
        // Extractors write a member of an unknown type as a file, if it has content.
        let is_device = member.kind == Kind::Special && member.size == Some(0);
        self.within(&name, |this| match rejection {
            Some(reason) => {
                if !is_metadata && !is_link && !is_device {
                    this.leave_out(member.content)?;
                }
                this.skip(reason)
            }
            None if is_link && this.filter.selects(path) => {
                this.fail(Fault::unreadable(NOT_FOLLOWED))
            }
            None if is_link => this.skip(Skip::NotIncluded),
            None if is_device || member.kind == Kind::Special && name.ends_with('/') => {
                this.skip(Skip::Special)
            }
            None => match this.enter_member(member.content, path, member.size, depth, budget) {
                Err(fault) if matches!(fault, Fault::Stopped) || budget.is_exhausted() => {
                    Err(fault)
                }
                // If the archive around the member is at fault, its reader says so.
                Err(_) if drain(member.content).is_err() => Ok(()),
                outcome => outcome.or_else(|fault| this.fail(fault)),
            },
        })
    }

    fn enter_member(
        &mut self,
        content: &mut dyn BufRead,
        path: &Path,
        size: Option<u64>,
        depth: usize,
        budget: &Budget,
    ) -> Result<(), Fault> {
        if self.left_out.is_none() || self.filter.selects(path) {
            return self.enter(content, Some(path), size, depth, budget);
        }
        // Only decompressing a member tells whether it is an archive, which `--include` looks into,
        // or is left out as it is stored.
        let mut stored = BufReader::new(tempfile::spooled_tempfile(IN_MEMORY));
        // `content` repeats its failure, if it had one, after the stored bytes.
        let _ = put_aside(content, stored.get_mut())?;
        stored.rewind()?;
        let mut whole = (&mut stored).chain(&mut *content);
        let outcome = self.enter(&mut whole, Some(path), size, depth, budget);
        if std::mem::take(&mut self.is_unselected) {
            stored.rewind()?;
            self.leave_out(&mut stored.chain(content))?;
        }
        outcome
    }

    fn leave_out(&mut self, content: &mut dyn BufRead) -> Result<(), Fault> {
        self.left_out.as_mut().map_or(Ok(()), |visit| proceed(visit(&self.members, content)))
    }

    fn within<T>(&mut self, name: &str, then: impl FnOnce(&mut Self) -> T) -> T {
        self.members.push(name.to_owned());
        let outcome = then(self);
        self.members.pop();
        outcome
    }

    /// The input and the members that lead to what is being read.
    fn name(&self) -> String {
        [&[self.input.name().into_owned()], &self.members[..]].concat().join("!/")
    }

    fn skip(&mut self, reason: Skip<'_>) -> Result<(), Fault> {
        log::debug!("skipped {:?}: {reason}", self.name());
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

/// The path that globs see for the member `name`.
fn filtered_path(name: &str) -> &Path {
    Path::new(name.trim_start_matches("./"))
}

/// Whether the first member of the zip that starts with `head` is a part of an Office document.
fn starts_office_document(head: &[u8]) -> bool {
    const NAME_AT: usize = 30;
    let name = head.get(NAME_AT..).unwrap_or_default();
    let parts = ["[Content_Types].xml", "_rels/", "docProps/", "xl/"];
    parts.iter().any(|part| name.starts_with(part.as_bytes()))
}

fn is_named_apple_double(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"))
}
