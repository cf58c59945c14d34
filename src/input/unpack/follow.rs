//! The second reading of an input, which yields members again under the names of their links.

use std::io::{BufRead, BufReader, Seek};

use super::{IN_MEMORY, Unpacker, filtered_path};
use crate::input::links::Links;
use crate::input::{Allowance, Budget, Fault, Item, Kind, Member, put_aside, read_members};

/// What even an empty copy counts towards the limit on expansion.
const COST_OF_A_COPY: u64 = 4 << 10;

impl Unpacker<'_> {
    pub(super) fn follow(&mut self, mut links: Links, allowance: Allowance) -> Result<(), Fault> {
        log::debug!("reading {:?} again, to follow the links in it", self.input.name());
        links.resolve()?;
        self.input
            .open(allowance, |stream, _, budget| self.revisit(stream, 0, budget, &links))
            .or_else(unless_reported)?;
        for (archive, links) in links.archives {
            self.members = archive;
            let fault = Fault::unreadable("this link leads to no member of its archive");
            for link in links.dangling() {
                match links.excluded_targets.get(link) {
                    Some(target) => {
                        self.within(link, |this| this.leave_out(&mut target.as_slice()))?
                    }
                    None => self.fail_link(link, &fault)?,
                }
            }
        }
        Ok(())
    }

    fn revisit(
        &mut self,
        archive: &mut dyn BufRead,
        depth: usize,
        budget: &Budget,
        links: &Links,
    ) -> Result<(), Fault> {
        let here = links.archives.get(&self.members);
        let member_depth = here.map_or(depth + 1, |here| here.depth);
        read_members(archive, depth, budget, &mut |item| {
            let Item::Member(member) = item else { return Ok(()) };
            let name = String::from_utf8_lossy(member.name);
            let mut aliases =
                here.map(|here| here.aliases_of(&name)).into_iter().flatten().peekable();
            let holds_links = self.within(&name, |this| {
                let next = links.archives.range::<Vec<_>, _>(&this.members..).next();
                next.is_some_and(|(archive, _)| archive.starts_with(&this.members))
            });
            if member.kind != Kind::File || aliases.peek().is_none() && !holds_links {
                return Ok(());
            }

            let mut copy = BufReader::new(tempfile::spooled_tempfile(IN_MEMORY));
            if let Err(fault) = put_aside(member.content, copy.get_mut())? {
                return aliases.try_for_each(|alias| self.fail_link(&alias, &fault));
            }
            let size = copy.stream_position()?;
            for alias in aliases {
                budget.spend(size.max(COST_OF_A_COPY))?;
                copy.rewind()?;
                let alias = Member::new(alias.as_bytes(), Kind::File, &mut copy);
                self.member(Member { size: Some(size), ..alias }, member_depth, budget)?;
            }
            if !holds_links {
                return Ok(());
            }
            copy.rewind()?;
            self.within(&name, |this| this.revisit(&mut copy, member_depth, budget, links))
                .or_else(unless_reported)
        })
    }

    /// A fault in a link that is excluded is none of the input's.
    fn fail_link(&mut self, name: &str, fault: &Fault) -> Result<(), Fault> {
        if self.filter.rejection(filtered_path(name)).is_some() {
            return Ok(());
        }
        self.within(name, |this| this.fail(fault.clone()))
    }
}

/// The first reading has reported any damage.
fn unless_reported(fault: Fault) -> Result<(), Fault> {
    if fault.is_damage() || matches!(fault, Fault::Trailing(_)) { Ok(()) } else { Err(fault) }
}
