//! The fields of a format, each listed once: as proven, or as no claim with the reason.
//!
//! The format's reader, its mutation test and `docs/reference/fields.md` all come from these tables.

use std::io::{self, Write};

/// The fields of one kind of object. `&Fields<N>` coerces to `&Table`.
#[derive(Debug)]
pub(crate) struct Table<P: ?Sized = [Proven]> {
    /// As in "a commit".
    pub name: &'static str,
    pub no_claim: &'static [NoClaim],
    pub proven: P,
}

/// A table with `N` proven fields, so that its reader must take every one of them.
pub(crate) type Fields<const N: usize> = Table<[Proven; N]>;

/// A field whose value is compared with the clone, or holds fields that are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Proven {
    pub name: &'static str,
    pub absence: Absence,
    /// What is not proven, if some changes to the value pass.
    pub exception: Option<&'static str>,
}

/// What it means that a field is missing or `null`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Absence {
    Invalid,
    /// It says that there is no such thing, which is proven too.
    SaysNone,
    /// It claims nothing, for this reason.
    Excused(&'static str),
}

/// Fields that are not checked, and raise no warning.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NoClaim {
    pub names: &'static [&'static str],
    pub reason: &'static str,
}

/// A field that must be there.
pub(crate) const fn proven(name: &'static str) -> Proven {
    Proven { name, absence: Absence::Invalid, exception: None }
}

pub(crate) const fn no_claim(names: &'static [&'static str], reason: &'static str) -> NoClaim {
    NoClaim { names, reason }
}

impl Proven {
    /// Without this field, the object says that there is no such thing.
    pub const fn or_none(self) -> Self {
        Self { absence: Absence::SaysNone, ..self }
    }

    /// Without this field, the object claims less. `reason` says when that happens.
    pub const fn optional(self, reason: &'static str) -> Self {
        Self { absence: Absence::Excused(reason), ..self }
    }

    /// Some changes to the value pass. `what` says which.
    pub const fn except(self, what: &'static str) -> Self {
        Self { exception: Some(what), ..self }
    }

    fn in_words(&self) -> String {
        let mut words = String::from("proven");
        if self.absence == Absence::SaysNone {
            words += ", also if absent";
        }
        if let Some(what) = self.exception {
            words += &format!(", except {what}");
        }
        if let Absence::Excused(reason) = self.absence {
            words += &format!(". May be absent: {reason}");
        }
        words
    }
}

impl Table {
    /// The names of all its fields.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.proven.iter().map(|field| field.name).chain(self.unclaimed_names())
    }

    pub fn unclaimed_names(&self) -> impl Iterator<Item = &'static str> {
        self.no_claim.iter().flat_map(|group| group.names).copied()
    }

    /// Its fields, grouped by what the manual says of them.
    fn rows(&self) -> Vec<(Vec<&'static str>, String)> {
        let mut rows: Vec<(Vec<_>, String)> = Vec::new();
        for field in &self.proven {
            let words = field.in_words();
            match rows.iter_mut().find(|(_, said)| *said == words) {
                Some((names, _)) => names.push(field.name),
                None => rows.push((vec![field.name], words)),
            }
        }
        let row = |group: &NoClaim| (group.names.to_vec(), format!("no claim: {}", group.reason));
        rows.extend(self.no_claim.iter().map(row));
        rows
    }
}

/// Writes one section of `docs/reference/fields.md`.
pub(crate) fn write_section(out: &mut dyn Write, title: &str, tables: &[&Table]) -> io::Result<()> {
    writeln!(out, "\n## {title}\n\n| in | fields | are |\n| --- | --- | --- |")?;
    for table in tables {
        for (index, (names, words)) in table.rows().into_iter().enumerate() {
            let object = if index == 0 { table.name } else { "" };
            writeln!(out, "| {object} | `{}` | {words} |", names.join("`, `"))?;
        }
    }
    Ok(())
}
