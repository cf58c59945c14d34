//! Whether a document answers a request. A branch may have moved, so only ids and tags are held.

use super::lookup::{is_lacking, may_hold, may_lead_to, resolve, resolve_commit, split_at_tag};
use crate::check::{self, Filing, Quota, Rigor, Rules};
use crate::claim::{Claim, Extent, ListingClaim, Place, RangeClaim, Stated, StatedId, TreeClaim};
use crate::dumps::dialect::Dialect;
use crate::dumps::request::{LogPart, Request, is_id};
use crate::finding::{Code, Finding};
use crate::repo::{Mode, ObjectId, Reader};
use crate::text::quoted;

/// What a dialect has read of one document.
pub(in crate::dumps) struct Answer<'a, 'text> {
    pub dialect: Dialect,
    pub rules: &'static Rules,
    pub claims: &'a [Claim<'text>],
    /// The commit that it is the dump of, if the dialect says so.
    pub dump_of: Option<StatedId<'text>>,
}

/// One way in which a document is not the one that was asked for.
pub(super) struct Fault<'text> {
    /// What `asked` and `own` are, such as "the head".
    pub part: &'static str,
    pub asked: String,
    pub own: String,
    pub at: Place<'text>,
    pub code: Code,
}

impl Fault<'_> {
    pub fn finding(self, label: Filing<'_>) -> Finding {
        let Self { part, asked, own, at, code } = self;
        let (noun, [said, is]) = (label.noun(), [&asked, &own].map(|text| quoted(text)));
        let message = format!("the {noun} asks for {part} {said}, the response is of {is}");
        Finding::new(code, message).at(at).claimed(asked).actual(own)
    }
}

fn fault<'text>(
    part: &'static str,
    asked: impl ToString,
    own: Stated<'text, impl ToString>,
) -> Fault<'text> {
    let (asked, code) = (asked.to_string(), Code::Misfiled);
    Fault { part, asked, own: own.value.to_string(), at: own.at, code }
}

impl<'text> Answer<'_, 'text> {
    /// The commit that the whole document describes.
    pub(super) fn commit(&self) -> Option<StatedId<'text>> {
        match self.claims {
            [Claim::Commit(first), ..] if self.dialect != Dialect::Gitiles && !self.is_range() => {
                Some(first.id)
            }
            _ => self.dump_of,
        }
    }

    /// Whether it describes a commit with its files, as no entry of its server's lists does.
    pub(super) fn is_whole_commit(&self) -> bool {
        match (self.dialect, self.claims) {
            (Dialect::Gitiles, _) => self.dump_of.is_some(),
            (Dialect::GitHub, [Claim::Commit(first), ..]) => !first.files.is_empty(),
            _ => false,
        }
    }

    /// Whether it is a comparison or a push.
    pub(super) fn is_range(&self) -> bool {
        !matches!(self.claims, [Claim::Listing(_), ..]) && self.range().is_some()
    }

    pub(super) fn range(&self) -> Option<&RangeClaim<'text>> {
        self.claims.iter().find_map(|claim| match claim {
            Claim::Range(range) => Some(&**range),
            _ => None,
        })
    }

    /// The object that tells this document from others in its file.
    pub(super) fn subject(&self) -> Option<ObjectId> {
        match (self.dump_of, self.range()) {
            (Some(commit), _) => Some(commit.value),
            (None, Some(range)) if self.is_range() => Some(range.head.value),
            _ => ids(self.claims.first()?).first().map(|id| id.value),
        }
    }

    pub(super) fn compare(
        &self,
        readers: &mut [Reader<'_>],
        request: &Request,
    ) -> Vec<Fault<'text>> {
        // Any clone serves objects, but only the document's own has its tags.
        let subject = self.subject();
        let holder = readers.iter().position(|reader| subject.is_some_and(|id| reader.holds(id)));
        let Some(reader) = readers.get_mut(holder.unwrap_or(0)) else { return Vec::new() };
        let revisions = match request {
            Request::Object { revision, .. }
            | Request::Diff(revision)
            | Request::Log(revision, _) => vec![revision],
            Request::Comparison { base, head } => base.iter().chain(head).collect(),
            Request::Path { revision, .. } => revision.iter().collect(),
            _ => Vec::new(),
        };
        let own = subject.map(|id| id.to_string()).unwrap_or_default();
        let lacking = revisions
            .into_iter()
            .find(|asked| !own.starts_with(*asked) && is_lacking(reader, asked));
        // With a full id, the answer to a request for one object is another's whatever that id is.
        let lacking = lacking.filter(|asked| {
            !(is_id(asked)
                && matches!(request, Request::Object { .. } | Request::Diff(_))
                && self.object(reader, asked).is_some())
        });
        if let Some(asked) = lacking {
            let (part, asked) = ("what this clone lacks,", asked.clone());
            return vec![Fault { part, asked, own, at: Place::Root, code: Code::MissingObject }];
        }
        Vec::from_iter(match request {
            Request::Object { revision, .. }
            | Request::PerhapsTag(revision)
            | Request::Diff(revision) => self.object(reader, revision),
            Request::About(revision) => self.about(reader, revision),
            Request::Log(start, part) => self.log(reader, start, *part),
            Request::Comparison { base, head } => return self.comparison(reader, base, head),
            Request::Ref(name) => self.named(reader, name, |own| own == name),
            Request::Refs(start) => self.named(reader, start, |own| own.starts_with(start)),
            Request::Path { revision: Some(revision), path }
                if self.dialect == Dialect::Gitiles =>
            {
                self.view(reader, &format!("{revision}/{path}"))
            }
            Request::Path { revision, path } => self.path(reader, revision.as_deref(), path),
        })
    }

    fn object(&self, reader: &mut Reader<'_>, revision: &str) -> Option<Fault<'text>> {
        let first = self.claims.first()?;
        let own = *ids(first).first()?;
        let asked = match first {
            // A tree may be asked for by a commit that the clone lacks.
            Claim::Tree(_) | Claim::Listing(_) => resolve(reader, revision)?,
            _ => ObjectId::from_hex(revision.as_bytes())
                .ok()
                .or_else(|| resolve(reader, revision))?,
        };
        (!stands_for(reader, asked, own.value, first)).then(|| fault("the object", asked, own))
    }

    /// A name does not say which request was made, so any part of the document may bear it out.
    fn about(&self, reader: &mut Reader<'_>, revision: &str) -> Option<Fault<'text>> {
        let (asked, first) = (resolve(reader, revision)?, self.claims.first()?);
        let own = *ids(first).first()?;
        let is_named = self
            .claims
            .iter()
            .any(|claim| ids(claim).iter().any(|id| stands_for(reader, asked, id.value, claim)));
        let is_content =
            matches!(first, Claim::Tree(_) | Claim::Listing(_) | Claim::Blob(_) | Claim::File(_));
        let is_related = is_named || is_content && may_hold(reader, asked, own.value);
        // A counter or a date can abbreviate an object by chance.
        let code = if is_id(revision) { Code::Misfiled } else { Code::FiledUnderAbbreviation };
        (!is_related).then(|| Fault { code, ..fault("the object", asked, own) })
    }

    fn log(&self, reader: &mut Reader<'_>, start: &str, part: LogPart) -> Option<Fault<'text>> {
        let [Claim::Commit(first), ..] = self.claims else { return None };
        let (asked, own) = (resolve_commit(reader, start)?, first.id);
        if asked == own.value {
            return (part == LogPart::LaterPage)
                .then(|| fault("a later page of the commits from", asked, own));
        }
        let head = Stated { value: asked, at: own.at };
        let is_in_part = part != LogPart::Start && self.is_merge_base(reader, own, own.value, head);
        (!is_in_part).then(|| fault("the commits from", asked, own))
    }

    /// Gitiles writes a revision and a path as one, and both may have slashes.
    fn view(&self, reader: &mut Reader<'_>, asked: &str) -> Option<Fault<'text>> {
        match (split_at_tag(reader, asked)?, self.claims.first()?) {
            ((revision, ""), Claim::Commit(_) | Claim::Tag(_)) => self.object(reader, revision),
            ((_, path), Claim::Commit(commit)) => Some(fault("the path", path, commit.id)),
            ((revision, path), _) => self.path(reader, Some(revision), path),
        }
    }

    fn comparison(
        &self,
        reader: &mut Reader<'_>,
        base: &Option<String>,
        head: &Option<String>,
    ) -> Vec<Fault<'text>> {
        let Some(range) = self.range().filter(|_| self.is_range()) else { return Vec::new() };
        let mut other_commit = |revision: &Option<String>, own: Option<StatedId<'text>>| {
            let (asked, own) = (resolve_commit(reader, revision.as_ref()?)?, own?);
            (asked != reader.peel_to_commit(own.value).ok()?).then_some((asked, own))
        };
        let (base, head) = (other_commit(base, range.base), other_commit(head, Some(range.head)));
        // GitLab's own link starts at the merge base, and nothing else names the base.
        let base = base.filter(|&(asked, own)| {
            !(self.dialect == Dialect::GitLab && self.is_merge_base(reader, own, asked, range.head))
        });
        let base = base.map(|(asked, own)| fault("the base", asked, own));
        base.into_iter().chain(head.map(|(asked, own)| fault("the head", asked, own))).collect()
    }

    fn is_merge_base(
        &self,
        reader: &mut Reader<'_>,
        merge_base: StatedId<'text>,
        base: ObjectId,
        head: StatedId<'text>,
    ) -> bool {
        let range = RangeClaim::between(Some(Stated { value: base, at: Place::Root }), head);
        let claim = Claim::Range(Box::new(RangeClaim { merge_base: Some(merge_base), ..range }));
        let rigor = Rigor::default();
        let readers = std::slice::from_mut(reader);
        let checked = check::check(readers, &rigor, &Quota::default(), self.rules, &[claim]);
        checked.findings.iter().all(|finding| finding.code != Code::WrongRange)
    }

    fn named(
        &self,
        reader: &Reader<'_>,
        asked: &str,
        fits: impl FnOnce(&str) -> bool,
    ) -> Option<Fault<'text>> {
        let own = self.claims.iter().find_map(|claim| match claim {
            Claim::Ref(claim) => Some(claim.name),
            _ => None,
        })?;
        // GitHub answers for a branch's old name with the new one.
        let may_be_renamed = || {
            self.dialect == Dialect::GitHub
                && [asked, own.value].iter().all(|name| name.starts_with("refs/heads/"))
                && reader.repo().refs().is_ok_and(|refs| refs.expand(asked).is_empty())
        };
        (!fits(own.value) && !may_be_renamed()).then(|| fault("the ref", asked, own))
    }

    fn path(
        &self,
        reader: &mut Reader<'_>,
        revision: Option<&str>,
        path: &str,
    ) -> Option<Fault<'text>> {
        let first = self.claims.first()?;
        if let Claim::Listing(listing) = first {
            return listing_at(reader, listing, revision, path);
        }
        let revision = revision?;
        let asked = resolve(reader, revision)?;
        let root = reader.peel_to_tree(asked).ok()?;
        let at_path = match path {
            "" => Some(root),
            _ => reader.node_at(root, path.as_bytes()).ok()?.map(|node| node.id),
        };
        let own = match first {
            Claim::File(file) if file.path.value != path => {
                return Some(fault("the path", path, file.path));
            }
            // A recursive listing of a directory has the id of the root.
            Claim::Tree(tree) if tree.id.value == root && has_only_files(tree) => return None,
            Claim::File(file) => file.id,
            Claim::Tree(tree) => tree.id,
            Claim::Blob(blob) if self.dialect != Dialect::Gitiles => blob.id,
            _ => return None,
        };
        (at_path != Some(own.value)).then(|| fault("the object", format!("{revision}:{path}"), own))
    }
}

fn has_only_files(tree: &TreeClaim<'_>) -> bool {
    tree.entries.value.iter().all(|entry| !entry.file.node.is_tree())
}

fn listing_at<'text>(
    reader: &mut Reader<'_>,
    listing: &ListingClaim<'text>,
    revision: Option<&str>,
    path: &str,
) -> Option<Fault<'text>> {
    let own_commit = reader.resolve_commit(listing.revision.value).ok();
    if let Some(asked) = revision.and_then(|revision| resolve_commit(reader, revision))
        && own_commit.is_some_and(|own| own != asked)
    {
        return Some(fault("the commit", asked, listing.revision));
    }
    let own = match &listing.entries.value[..] {
        [file] if listing.extent == Extent::Some => file.path,
        _ => Stated { value: listing.directory, at: listing.entries.at },
    };
    // GitHub answers for a symlink with the file that it leads to.
    let mut is_followed = || {
        let root = reader.peel_to_tree(own_commit?).ok()?;
        let is_symlink = reader.node_at(root, path.as_bytes()).ok()??.mode == Mode::SYMLINK;
        Some(is_symlink && may_lead_to(reader, root, path, own.value))
    };
    (own.value != path && is_followed() != Some(true)).then(|| fault("the path", path, own))
}

/// The objects that `claim` is about, its own first.
fn ids<'text>(claim: &Claim<'text>) -> Vec<StatedId<'text>> {
    let of_revision = |revision: Stated<'text, &str>| {
        let value = ObjectId::from_hex(revision.value.as_bytes()).ok()?;
        Some(Stated { value, at: revision.at })
    };
    match claim {
        Claim::Commit(commit) => vec![commit.id],
        Claim::Tree(tree) => vec![tree.id],
        Claim::Blob(blob) => vec![blob.id],
        Claim::Tag(tag) => [tag.id].into_iter().chain(tag.target).collect(),
        Claim::File(file) => [file.id].into_iter().chain(of_revision(file.revision)).collect(),
        Claim::Listing(listing) => Vec::from_iter(of_revision(listing.revision)),
        Claim::Ref(claim) => [claim.id].into_iter().chain(claim.peeled).collect(),
        Claim::Refs(refs) => {
            refs.iter().flat_map(|claim| [Some(claim.id), claim.peeled]).flatten().collect()
        }
        Claim::Range(range) => [range.head].into_iter().chain(range.base).collect(),
        _ => Vec::new(),
    }
}

/// Whether a server that is asked for one object answers with `own`, which `claim` is about.
fn stands_for(reader: &mut Reader<'_>, asked: ObjectId, own: ObjectId, claim: &Claim<'_>) -> bool {
    let mut peel = |id| match claim {
        Claim::Tree(_) | Claim::Listing(_) => reader.peel_to_tree(id).ok(),
        // Two tags of one commit are still two tags.
        Claim::Tag(_) | Claim::Blob(_) => None,
        _ => reader.peel(id).ok().map(|(id, _)| id),
    };
    asked == own || peel(asked).is_some_and(|asked| Some(asked) == peel(own))
}
