//! Descends through nested containers to the content in them.

mod linked;

use std::io::BufRead;
use std::ops::ControlFlow;
use std::path::Path;

use super::budget::{Budget, Limits};
use super::decompress::decompress;
use super::error::{Fault, InputError, proceed};
use super::filter::Filter;
use super::format::{Format, sniff};
use super::links::Links;
use super::member::{Hazard, Item, Kind, Member};
use super::opened::Input;
use super::stream::drain;
use super::{tar, zip};

/// What reading an input yields. `members` holds the names from the outermost archive to the
/// innermost, and is empty for a plain or merely compressed file.
pub enum Event<'a> {
    /// Something that is no container, decompressed. The visitor may stop reading early. If
    /// reading fails it need only stop, since a `Failed` event follows.
    Leaf {
        members: &'a [String],
        size: Option<u64>,
        content: &'a mut dyn BufRead,
    },
    /// Metadata, a device, or something that the filter does not select.
    Skipped,
    Failed {
        members: &'a [String],
        error: InputError,
    },
}

/// Visits the leaves of `input`, which the filter knows as `path` unless it is a pipe.
pub(super) fn read(
    input: &Input,
    path: Option<&Path>,
    filter: &Filter,
    limits: Limits,
    visit: &mut dyn FnMut(Event<'_>) -> ControlFlow<()>,
) {
    let can_be_read_again = path.is_some() || matches!(input, Input::Bytes { .. });
    let links = can_be_read_again.then(Links::default);
    let mut descent = Descent { filter, visit, members: Vec::new(), links };
    let outcome = input.open(limits, |stream, size, budget| {
        descent.enter(stream, Place { path, size, depth: 0 }, budget)
    });
    let has_given_up = matches!(outcome, Err(Fault::Input(InputError::Limit(_))));
    if outcome.or_else(|fault| descent.fail(fault)).is_ok()
        && !has_given_up
        && let Some(links) = descent.links.take().filter(|links| !links.is_empty())
    {
        let _ = descent.follow(links, input, limits);
    }
}

struct Descent<'a> {
    filter: &'a Filter,
    visit: &'a mut dyn FnMut(Event<'_>) -> ControlFlow<()>,
    members: Vec<String>,
    /// Absent where no further reading can follow them.
    links: Option<Links>,
}

/// What is known of a stream before it is read.
#[derive(Clone, Copy)]
struct Place<'a> {
    path: Option<&'a Path>,
    size: Option<u64>,
    /// The number of containers around it.
    depth: usize,
}

impl Descent<'_> {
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
                _ if place.path.is_some_and(|path| !self.filter.selects(path)) => self.skip(),
                _ => proceed((self.visit)(Event::Leaf {
                    members: &self.members,
                    size: place.size,
                    content: stream,
                })),
            }
        })
    }

    fn item(&mut self, item: Item<'_>, depth: usize, budget: &Budget) -> Result<(), Fault> {
        match item {
            Item::Member(member) => self.member(member, depth, budget),
            Item::Damaged(name, error) => self.within(name, |this| this.fail(error.into())),
            // Concatenated tars are read whole, and a name hides no content.
            Item::Hazard(None, Hazard::AfterEnd(_))
            | Item::Hazard(_, Hazard::SecondName(_))
            | Item::Comment(_) => Ok(()),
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
            _ if self.filter.rejects(path) => return self.skip(),
            (Kind::File, _) => {}
            // Extractors write a member of an unknown type as a file.
            (Kind::Special, _) if member.size != Some(0) && !name.ends_with('/') => {}
            (Kind::Special, _) => return self.skip(),
            (link, Some(links)) => return links.note(&self.members, depth, &name, link),
            _ if !self.filter.selects(path) => return self.skip(),
            _ => return self.within(member.name, |this| this.fail(linked::not_followed())),
        }
        let place = Place { path: Some(path), size: member.size, depth };
        self.within(member.name, |this| {
            match this.enter(member.content, place, budget) {
                Ok(()) => Ok(()),
                Err(fault @ Fault::Stopped) => Err(fault),
                Err(fault) if budget.is_exhausted() => Err(fault),
                // If the archive around the member is at fault, its reader says so.
                Err(_) if drain(member.content).is_err() => Ok(()),
                Err(fault) => this.fail(fault),
            }
        })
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
        match fault {
            Fault::Stopped => Err(fault),
            _ => {
                proceed((self.visit)(Event::Failed { members: &self.members, error: fault.into() }))
            }
        }
    }
}

fn is_named_apple_double(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"))
}
