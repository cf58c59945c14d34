//! The second reading of an input, which yields members again under the names of their links.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Seek};

use super::{IN_MEMORY, Unpacker};
use crate::input::archive::unwrap;
use crate::input::budget::{Budget, Limits};
use crate::input::error::{Fault, InputError};
use crate::input::links::{Aliases, Links, Targets};
use crate::input::member::{Item, Kind, Member};
use crate::input::opened::Input;

/// What even an empty copy counts towards the limit on expansion.
const COST_OF_A_COPY: u64 = 4 << 10;

type Archives = BTreeMap<Vec<String>, Targets>;

pub(super) fn not_followed() -> Fault {
    unreadable(
        "this link cannot be followed, since its archive can be read only once; \
         name the archive as a file, or pack it with tar --dereference --hard-dereference",
    )
}

fn unreadable(message: &str) -> Fault {
    InputError::Unreadable(message.into()).into()
}

/// The first reading has reported any damage.
fn unless_reported(outcome: Result<(), Fault>) -> Result<(), Fault> {
    match outcome {
        Err(Fault::Trailing(_) | Fault::Input(InputError::Corrupt(_) | InputError::CutOff(_))) => {
            Ok(())
        }
        other => other,
    }
}

impl Unpacker<'_> {
    pub(super) fn follow(
        &mut self,
        links: Links,
        input: &Input,
        limits: Limits,
    ) -> Result<(), Fault> {
        let mut archives = match links.resolve() {
            Ok(archives) => archives,
            Err(fault) => return self.fail(fault),
        };
        let outcome =
            input.open(limits, |stream, _, budget| self.revisit(stream, 0, budget, &mut archives));
        if let Err(fault) = unless_reported(outcome) {
            return self.fail(fault);
        }
        for (archive, targets) in archives {
            self.members = archive;
            for link in targets.dangling() {
                if self.rejects(&link) {
                    continue;
                }
                let fault = unreadable("this link leads to no member of its archive");
                self.within(link.as_bytes(), |this| this.fail(fault))?;
            }
        }
        Ok(())
    }

    fn revisit(
        &mut self,
        archive: &mut dyn BufRead,
        depth: usize,
        budget: &Budget,
        archives: &mut Archives,
    ) -> Result<(), Fault> {
        unwrap(archive, depth, budget, &mut |item| {
            let Item::Member(member) = item else { return Ok(()) };
            let name = String::from_utf8_lossy(member.name);
            let (aliases, depth) = match archives.get_mut(&self.members) {
                Some(targets) => (targets.aliases_of(&name), targets.depth),
                None => (Vec::new(), depth + 1),
            };
            self.members.push(name.into_owned());
            let next = archives.range::<Vec<_>, _>(&self.members..).next();
            let holds_links = next.is_some_and(|(archive, _)| archive.starts_with(&self.members));
            self.members.pop();
            if member.kind != Kind::File || aliases.is_empty() && !holds_links {
                return Ok(());
            }

            let mut copy = BufReader::new(tempfile::spooled_tempfile(IN_MEMORY));
            let size = match io::copy(member.content, copy.get_mut()) {
                Ok(size) => size,
                Err(error) => {
                    let mut names = aliases.iter().flat_map(Aliases::names);
                    let fault = Fault::from(error);
                    return names.try_for_each(|name| {
                        if self.rejects(&name) {
                            return Ok(());
                        }
                        self.within(name.as_bytes(), |this| this.fail(fault.clone()))
                    });
                }
            };
            for alias in aliases.iter().flat_map(Aliases::names) {
                budget.spend(size.max(COST_OF_A_COPY))?;
                copy.rewind()?;
                let (name, size) = (alias.as_bytes(), Some(size));
                let alias = Member { name, kind: Kind::File, mode: None, size, content: &mut copy };
                self.member(alias, depth, budget)?;
            }
            copy.rewind()?;
            let inner = |this: &mut Self| this.revisit(&mut copy, depth, budget, archives);
            if holds_links { unless_reported(self.within(member.name, inner)) } else { Ok(()) }
        })
    }
}
