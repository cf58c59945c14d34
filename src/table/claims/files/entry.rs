//! What the cells of a row say of one changed file.

use super::sides::{Side, Sides};
use crate::check::abbreviates;
use crate::claim::{
    ChangeKind, FileChangeClaim, LinesClaim, NoPatch, NodeClaim, Place, Prefix, Stated,
};
use crate::finding::{Code, Finding};
use crate::git::diff::{self, Algorithm, FileDifference, LineCounts};
use crate::repo::Mode;
use crate::table::cells::{self, Detail, Status};
use crate::table::columns::{Fact, Group, Plan};
use crate::table::conventions::{Notes, Separator, Way, Ways};
use crate::text::{counted, quoted};

/// What a diff has for the path of a side that does not exist.
const NO_FILE: &str = "/dev/null";

/// A value, and the binding whose cell has it.
pub type Said<T> = Option<(T, usize)>;

/// Gives the place of a binding's cell in one row, or in all.
pub type Placer<'a> = dyn FnMut(Option<usize>, usize) -> Place<'static> + 'a;

/// One changed file, or without a path the whole change.
#[derive(Default)]
pub struct Entry {
    /// Among the rows that are read together.
    pub row: usize,
    pub path: Said<String>,
    pub old_path: Said<String>,
    /// The binding of an old path that is [`NO_FILE`].
    pub no_old_file: Option<usize>,
    /// What its paths are written with, if they have a directory.
    pub separators: Vec<(Separator, usize)>,
    pub status: Said<Status>,
    /// The old side, then the new.
    pub ids: [Said<Prefix>; 2],
    pub modes: [Said<Mode>; 2],
    pub additions: Said<u64>,
    pub deletions: Said<u64>,
    /// Their sum.
    pub total: Said<u64>,
    pub count: Said<u64>,
    pub patch: Said<String>,
    pub no_patch: Said<NoPatch>,
}

impl Entry {
    pub fn of_row(row: usize) -> Self {
        Self { row, ..Self::default() }
    }

    /// Takes in `text`, which is in the cell of the binding `at`.
    pub fn read(
        &mut self,
        plan: &Plan,
        at: usize,
        text: &str,
        notes: &mut Notes,
        sides: &mut Sides<'_, '_>,
    ) {
        let binding = &plan.bindings[at];
        let count = || binding.count(text);
        match binding.fact {
            Fact::OldPath => {
                self.old_path = self.read_path(text, at, sides);
                self.no_old_file = (text == NO_FILE).then_some(at);
            }
            // It is read once the file's paths are.
            Fact::Diff => {}
            _ if cells::is_missing(text) => {}
            Fact::Additions => self.additions = notes.parsed(at, text, count()).zip(Some(at)),
            Fact::Deletions => self.deletions = notes.parsed(at, text, count()).zip(Some(at)),
            Fact::OldBlob => self.ids[0] = notes.parsed(at, text, cells::id(text)).zip(Some(at)),
            Fact::Blob => self.ids[1] = notes.parsed(at, text, cells::id(text)).zip(Some(at)),
            Fact::OldMode => {
                self.modes[0] = notes.parsed(at, text, cells::mode(text)).zip(Some(at))
            }
            Fact::Mode => self.modes[1] = notes.parsed(at, text, cells::mode(text)).zip(Some(at)),
            Fact::Change => self.status = notes.parsed(at, text, cells::change(text)).zip(Some(at)),
            _ => self.count = notes.parsed(at, text, count()).zip(Some(at)),
        }
    }

    /// Takes in the file's path, once its other cells are read.
    pub fn name(
        &mut self,
        plan: &Plan,
        text: &str,
        at: usize,
        notes: &mut Notes,
        sides: &mut Sides<'_, '_>,
    ) {
        self.path = self.read_path(text, at, sides);
        if text == NO_FILE && self.old_path.is_some() {
            self.imply(ChangeKind::Delete, at, notes);
        } else if let Some(old) = self.no_old_file.filter(|_| self.path.is_some()) {
            self.imply(ChangeKind::Add, old, notes);
        }
        if self.path.is_none() && self.old_path.is_none() {
            if let Some(at) = (text == NO_FILE).then_some(at).or(self.no_old_file) {
                notes.parsed::<()>(at, NO_FILE, Err("stands beside no path of a file"));
            }
        } else if let Some((old, at)) = &self.old_path
            && self.status.is_none()
            && self.path.as_ref().is_none_or(|(new, _)| new == old)
            && sides.node(Side::Old, old).is_none()
            && sides.node(Side::New, old).is_some()
        {
            // GitLab and `--name-status` do so for an added file, but they also say that it is added.
            let message =
                format!("the row gives {} as an old path, but the commit adds it", quoted(old));
            let finding = Finding::new(Code::UnprovenValue, message).on_path(old);
            let hint = "leave the cell empty, or give the kind of change";
            notes.add(*at, None, [finding.hint(hint)]);
        }
        match (&self.old_path, &self.path) {
            // Some tools give a second path only to a file that is renamed, or is not removed.
            (_, None) => self.path = self.old_path.take(),
            (Some((old, at)), Some((new, _)))
                if old != new
                    && self.status.is_none()
                    && sides.node(Side::New, old).is_some_and(|kept| !kept.is_tree()) =>
            {
                self.status = Some((ChangeKind::Copy.into(), *at));
            }
            _ => {}
        }
        let kinds = self.status.and_then(|(_, at)| plan.place_of(&Group::Kinds(at)));
        self.check_status(kinds, notes, sides);
    }

    /// Checks what its status says beyond the kind. Without a group of `kinds`, Git has written it.
    pub fn check_status(&self, kinds: Option<usize>, notes: &mut Notes, sides: &mut Sides<'_, '_>) {
        let Some(((status, at), (path, _))) = self.status.zip(self.path.as_ref()) else { return };
        let finding = check_detail(status, path, sides);
        notes.add(at, None, finding.map(|finding| finding.on_path(path)));
        if let Some((finding, way)) = check_type(status, path, sides)
            && (kinds.is_some() || way != Some(Way::TypeAsEdit))
        {
            let under = kinds.zip(way.map(|way| Ways::from_iter([way])));
            notes.add(at, under, [finding.on_path(path)]);
        }
    }

    /// Whether all but its path could be said of `file`. It tells namesakes apart, and proves nothing.
    pub fn may_be(&self, file: &FileDifference, sides: &mut Sides<'_, '_>) -> bool {
        let kind = self.status.map(|(status, _)| status.kind);
        let has_kind = match (file.old, file.new) {
            (None, _) => kind.is_none_or(|kind| kind == ChangeKind::Add || kind.is_pair()),
            (_, None) => kind.is_none_or(|kind| kind == ChangeKind::Delete),
            _ => kind.is_none_or(|kind| kind == ChangeKind::Modify),
        };
        let has_id = self.ids[1].zip(file.new).is_none_or(|((id, _), new)| abbreviates(id, new.id));
        let mut has_counts = || {
            let (old, new) = sides.content(file.old).zip(sides.content(file.new))?;
            let LineCounts { additions, deletions } =
                diff::count_lines(&old, &new, Algorithm::Myers)?;
            let is = |said: Said<u64>, count| said.is_none_or(|(said, _)| said == count);
            Some(is(self.additions, additions) && is(self.deletions, deletions))
        };
        let is_counted = self.has_counts() && !kind.is_some_and(ChangeKind::is_pair);
        has_kind && has_id && (!is_counted || has_counts() == Some(true))
    }

    /// The path that `text` stands for. It is taken as it is wherever the commit has such a file.
    fn read_path(&mut self, text: &str, at: usize, sides: &mut Sides<'_, '_>) -> Said<String> {
        if text.trim().is_empty() || text == NO_FILE || cells::is_missing(text) && !sides.has(text)
        {
            return None;
        }
        let (path, separator) = sides.spelled(text);
        self.separators.extend(separator.zip(Some(at)));
        Some((path, at))
    }

    /// Takes the kind of change that [`NO_FILE`] in the cell of `binding` stands for.
    fn imply(&mut self, kind: ChangeKind, binding: usize, notes: &mut Notes) {
        if self.status.get_or_insert((kind.into(), binding)).0.kind != kind {
            notes.parsed::<()>(binding, NO_FILE, Err("does not fit the row's kind of change"));
        }
    }

    pub fn has_counts(&self) -> bool {
        self.count.or(self.additions).or(self.deletions).is_some()
    }

    /// Whether it says more than the counts of 0 that the row of a commit without files may have.
    pub fn describes_a_file(&self) -> bool {
        let has_lines =
            [self.additions, self.deletions].iter().flatten().any(|&(count, _)| count > 0);
        let has_node = self.ids.iter().any(Option::is_some) || self.modes != [None; 2];
        has_lines || has_node || self.status.is_some() || self.patch.is_some()
    }

    /// If it states a rename, a finding for a column in which those are not detected.
    pub fn stated_rename(&self) -> Said<Finding> {
        let ((old, binding), (new, _)) = self.old_path.as_ref().zip(self.path.as_ref())?;
        let is_copy = self.status.is_some_and(|(status, _)| status.kind == ChangeKind::Copy);
        let message = "the row states a rename, where others have a removed and an added file";
        (old != new && !is_copy).then(|| {
            (Finding::new(Code::WrongType, message).on_path(new).claimed(&**old), *binding)
        })
    }

    pub fn stated<T>(&self, said: Said<T>, place: &mut Placer<'_>) -> Option<Stated<'static, T>> {
        said.map(|(value, binding)| Stated { value, at: place(Some(self.row), binding) })
    }

    pub fn lines(&self, place: &mut Placer<'_>) -> LinesClaim<'static> {
        let counts = [self.additions, self.deletions];
        let [additions, deletions] = counts.map(|count| self.stated(count, place));
        LinesClaim { additions, deletions, total: self.stated(self.total, place) }
    }

    pub fn claim(&self, place: &mut Placer<'_>) -> Option<FileChangeClaim<'_>> {
        let [old_path, path, patch] = [&self.old_path, &self.path, &self.patch].map(|said| {
            self.stated(said.as_ref().map(|(path, binding)| (path.as_str(), *binding)), place)
        });
        let [old, new] = [0, 1].map(|side| NodeClaim {
            id: self.stated(self.ids[side], place),
            mode: self.stated(self.modes[side], place),
        });
        let score = self.status.and_then(|(status, binding)| match status.detail {
            Some(Detail::Score(score)) => Some((score, binding)),
            _ => None,
        });
        Some(FileChangeClaim {
            old_path,
            kind: self.stated(self.status.map(|(status, binding)| (status.kind, binding)), place),
            score: self.stated(score, place),
            lines: self.lines(place),
            old,
            new,
            patch,
            no_patch: self.stated(self.no_patch, place),
            ..FileChangeClaim::of_path(path?)
        })
    }
}

/// Checks what `status` says beyond its kind, but for a score, which is part of the claim.
fn check_detail(status: Status, path: &str, sides: &mut Sides<'_, '_>) -> Option<Finding> {
    let detail = status.detail?;
    let wrong = |message| Finding::new(Code::WrongType, message);
    // With one side, the file is not modified at all, which the check of the kind reports.
    let nodes = sides.node(Side::Old, path).zip(sides.node(Side::New, path));
    let name = quoted(path);
    match (detail, nodes) {
        (Detail::OfModeOnly, Some((old, new))) if old.id != new.id => {
            let message =
                format!("the row says that only the mode of {name} changes; its content does");
            Some(wrong(message).claimed("unknown").actual(ChangeKind::Modify.name()))
        }
        (Detail::ForParents(letters), _) if letters != sides.commit.parents.len() => {
            let parents = counted(sides.commit.parents.len(), "parent");
            Some(wrong(format!("the row has {letters} kinds of change, the commit has {parents}")))
        }
        (Detail::Rewrite, _) => {
            let message = "the score of a rewrite, as `git diff -B` gives it, is not checked";
            Some(Finding::new(Code::UnprovenValue, message).hint("list the changes without -B"))
        }
        _ => None,
    }
}

/// Checks whether a modified file changes its type. With a way, the finding holds only under that.
fn check_type(
    status: Status,
    path: &str,
    sides: &mut Sides<'_, '_>,
) -> Option<(Finding, Option<Way>)> {
    if status.kind != ChangeKind::Modify {
        return None;
    }
    let (old, new) = sides.node(Side::Old, path).zip(sides.node(Side::New, path))?;
    let mut spellings = ["typechange", ChangeKind::Modify.name()];
    let (says, way) = match (status.is_of_type, old.mode.kind() != new.mode.kind()) {
        (false, false) => return None,
        (true, false) => ("changes its type, as from a file to a symlink; it does not", None),
        (true, true) => ("changes its type, where others call that an edit", Some(Way::TypeAsEdit)),
        (false, true) => {
            spellings.reverse();
            ("is edited; it changes its type, which other rows tell apart", Some(Way::TypeApart))
        }
    };
    let finding =
        Finding::new(Code::WrongType, format!("the row says that {} {says}", quoted(path)));
    Some((finding.claimed(spellings[0]).actual(spellings[1]), way))
}
