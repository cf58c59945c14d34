//! pax records and GNU long names, which amend the header after them.

use super::header::{decimal, until_nul};
use super::pax::{Record, check_attribute, records};
use super::sparse::PaxSparse;
use crate::input::{Fault, Hazard};

/// What the extension headers before a member say of it.
#[derive(Default)]
pub struct Extensions {
    pub name: Option<Vec<u8>>,
    pub link: Option<Vec<u8>>,
    pub size: Option<u64>,
    pub sparse: Option<PaxSparse>,
    /// An access control list, which states the permissions once more.
    pub acl: Option<Vec<u8>>,
    /// Why extractors would not all read the member's headers alike.
    pub doubt: Option<Hazard>,
    /// The type flags of the headers so far.
    flags: Vec<u8>,
}

impl Extensions {
    /// Whether a member must follow.
    pub fn are_pending(&self) -> bool {
        !self.flags.is_empty()
    }

    /// Keeps one reason for a member: the first that may hide content, or else the first.
    pub fn note(&mut self, check: Result<(), Hazard>) {
        let Err(new) = check else { return };
        self.doubt.take_if(|old| !old.may_hide_content() && new.may_hide_content());
        self.doubt.get_or_insert(new);
    }

    /// Takes in the data of a header of type `L`, `K` or `x`.
    pub fn add(&mut self, flag: u8, data: &[u8]) -> Result<(), Fault> {
        if self.flags.contains(&flag) {
            self.note(Err(Hazard::Ambiguous("it has two extension headers of one type")));
        } else {
            self.flags.push(flag);
        }
        let check = match flag {
            b'L' => set_once(&mut self.name, until_nul(data)),
            b'K' => set_once(&mut self.link, until_nul(data)),
            _ => return self.add_pax(data),
        };
        self.note(check);
        Ok(())
    }

    fn add_pax(&mut self, data: &[u8]) -> Result<(), Fault> {
        let records = records(data)?;
        if data.ends_with(b"\0") {
            self.note(Err(Hazard::Unportable("its pax header ends in NULs")));
        }
        for &(key, value) in &records {
            let check = match key {
                b"path" => set_once(&mut self.name, value),
                b"linkpath" => set_once(&mut self.link, value),
                b"SCHILY.acl.access" => set_once(&mut self.acl, value),
                b"size" if self.size.is_none() => {
                    self.size = Some(decimal(value)?);
                    continue;
                }
                b"size" => Err(Hazard::Ambiguous("its pax header states two sizes")),
                _ if key.starts_with(b"GNU.sparse.") => continue,
                _ => check_attribute(key, value),
            };
            self.note(check);
        }
        self.sparse = PaxSparse::parse(&records).unwrap_or_else(|hazard| {
            self.note(Err(hazard));
            None
        });
        if let Some(name) = self.sparse.as_ref().and_then(|sparse| sparse.name.clone()) {
            self.add_sparse_name(&name, &records);
        }
        Ok(())
    }

    /// The name of a sparse file replaces the stand-in that its other headers give.
    fn add_sparse_name(&mut self, name: &[u8], records: &[Record]) {
        let mut from_name = records.iter().skip_while(|(key, _)| *key != b"GNU.sparse.name");
        // Python takes whichever comes last.
        if from_name.any(|&(key, value)| key == b"path" && value != name) {
            self.note(Err(Hazard::SecondName("a pax path follows its name as a sparse file")));
        }
        self.name = None;
        let check = set_once(&mut self.name, name);
        self.note(check);
    }

    pub fn has_long_name_header(&self) -> bool {
        self.flags.contains(&b'L')
    }
}

fn set_once(slot: &mut Option<Vec<u8>>, value: &[u8]) -> Result<(), Hazard> {
    Hazard::Ambiguous("its headers give it two names, link targets or access lists")
        .unless(slot.replace(value.to_vec()).is_none_or(|old| old == value))?;
    Hazard::Ambiguous("its long name, link target or access list is empty or holds a NUL")
        .unless(!value.is_empty() && !value.contains(&0))
}
