//! A list of refs. Refs move, so only a tag or a peeled value can be proven false.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use crate::claim::{RefClaim, SingleRefClaim, Stated};
use crate::finding::{Code, Examined, Finding, Lack, Part, Remedy, Topic};
use crate::repo::{ObjectId, ObjectKind, RefTarget, Refs, last_part};
use crate::text::quoted;

pub(super) fn is_tag(full_name: &str) -> bool {
    full_name.starts_with("refs/tags/")
}

pub(super) fn ref_not_fetched(name: &str) -> Finding {
    let message = format!("the clone has no {}: it was not fetched, or was deleted", quoted(name));
    Finding::new(Code::RefNotFetched, message).hint(Remedy::FetchOrAllow(Code::RefNotFetched))
}

impl Checker<'_, '_> {
    pub(super) fn refs(&mut self, claims: &[RefClaim<'_>]) {
        let Some(refs) = self.clone_refs(Part::Whole) else { return };
        let prefix = removed_prefix(claims, refs);
        for claim in claims {
            let name = format!("{}{}", prefix.as_deref().unwrap_or_default(), claim.name.value);
            let first = self.findings.len();
            let is_confirmed = self.compare_ref(claim, &name, refs);
            self.check_peeled(claim, is_confirmed);
            for finding in &mut self.findings[first..] {
                finding.topic = Some(Box::new(Topic::Ref(claim.name.value.into())));
            }
        }
    }

    pub(super) fn single_ref(&mut self, claim: &SingleRefClaim<'_>) {
        let Some(refs) = self.clone_refs(Part::Whole) else { return };
        let &SingleRefClaim { name, mut id, kind, is_peeled, mut peeled } = claim;
        if is_peeled
            && let Some(tag) = refs.id(name.value)
            && self.reader.object(tag).is_ok_and(|object| object.kind == ObjectKind::Tag)
        {
            (peeled, id.value) = (Some(id), tag);
        }
        let claim = RefClaim { name, id, peeled, target: None };
        let is_confirmed = self.compare_ref(&claim, name.value, refs);
        self.check_peeled(&claim, is_confirmed);
        if let Some(kind) = kind
            && let Ok(object) = self.reader.object(id.value)
        {
            self.object_kind(kind, id.value, object.kind);
        }
    }

    /// Returns whether the clone has this ref at the claimed value.
    fn compare_ref(&mut self, claim: &RefClaim<'_>, name: &str, refs: &Refs) -> bool {
        let (at, unit) = (claim.name.at, self.rules.unit);
        let copies = copies_of(name, refs);
        let origin = self.reader.repo().origin();
        let values = copies.iter().filter_map(|copy| Some((copy, refs.id(copy)?)));
        // An unreadable copy may be the one that has the claimed value.
        if !values.clone().any(|(_, id)| id == claim.id.value)
            && let Some(error) = copies.iter().find_map(|copy| refs.try_id(copy).err())
        {
            self.report_error(&error, at);
            return false;
        }
        let Some((_, first_value)) = values.clone().next() else {
            let finding = ref_not_fetched(name).at(at).claimed(claim.id.value.to_string());
            self.report(match name.starts_with("refs/") {
                true => finding.lacking(Lack::of_ref(origin, name)),
                false => finding.lacking(Lack::of_branches_and_tags(origin)),
            });
            return false;
        };
        let differs = |code, at, claimed: String, actual: Option<String>| {
            let is = actual.as_deref().map_or("no target".into(), quoted);
            let [name, said] = [name, &claimed].map(quoted);
            let message = format!("the {unit} says {name} points to {said}, the clone has {is}");
            let remedy = (code == Code::RefMoved).then_some(Remedy::FetchIfNewer { unit });
            Finding { remedy, ..Finding::new(code, message).at(at).claimed(claimed).actual(actual) }
        };

        let targets: Vec<_> = values
            .filter(|&(_, id)| id == claim.id.value)
            .map(|(copy, _)| symbolic_target(refs, copy, name))
            .collect();
        if targets.is_empty() {
            let (said, is) = (claim.id.value.to_string(), first_value.to_string());
            let differs = |code| differs(code, claim.id.at, said, Some(is));
            let finding = if !is_tag(name) {
                // A dump whose commit is new to the clone is the newer of the two.
                let lack = Lack::of_ref(origin, claim.target.map_or(name, |target| target.value));
                differs(Code::RefMoved).lacking(lack.filter(|_| !self.reader.has(claim.id.value)))
            } else if let Err(error) = self.reader.object(first_value) {
                // No hash covers a ref, and one that leads nowhere is damaged.
                Finding::from(&error).at(claim.id.at)
            } else {
                differs(Code::WrongTag)
            };
            self.report(finding);
        } else if let Some(target) = claim
            .target
            .filter(|target| !targets.iter().any(|known| known.as_deref() == Some(target.value)))
        {
            // Not even for a tag is this a mismatch: a fetch makes a plain ref of a symbolic one.
            let known = targets.iter().flatten().next().cloned();
            self.report(differs(Code::RefMoved, target.at, target.value.into(), known));
        }
        !targets.is_empty()
    }

    fn check_peeled(&mut self, claim: &RefClaim<'_>, is_confirmed: bool) {
        let kind = match self.reader.object(claim.id.value) {
            Ok(object) => object.kind,
            // Otherwise the ref has its finding already.
            Err(_) if !is_confirmed => return,
            Err(error) => return self.report_error(&error, claim.id.at),
        };
        // What only another clone has says nothing of whose refs these are.
        if is_confirmed || self.reader.holds(claim.id.value) {
            self.examined = Examined::Yes;
        }
        // Gitiles leaves `peeled` out for a loose tag, so its absence claims nothing.
        let Some(Stated { value: claimed, at }) = claim.peeled else { return };
        let (unit, id) = (self.rules.unit, claim.id.value);
        let wrong = |what: String| Finding::new(Code::WrongPeeled, format!("the {unit} {what}"));
        let finding = match self.reader.peel(id) {
            Ok((actual, _)) if kind == ObjectKind::Tag && actual == claimed => return,
            Ok((actual, _)) if kind == ObjectKind::Tag => {
                wrong(format!("says the tag leads to {claimed}, it leads to {actual}"))
                    .actual(actual.to_string())
            }
            Ok(_) => wrong(format!("gives a peeled value, but {id} is a {kind}, not a tag")),
            Err(error) => (&error).into(),
        };
        self.report(finding.at(at).claimed(claimed.to_string()));
    }
}

/// The refs of the clone that may stand for the server's `name`, the likeliest first.
fn copies_of(name: &str, refs: &Refs) -> Vec<String> {
    let mut copies = match name.strip_prefix("refs/heads/") {
        Some("HEAD") => Vec::new(),
        Some(branch) => refs.tracking(branch),
        None if name == "HEAD" => refs.tracking(name),
        None => Vec::new(),
    };
    copies.push(name.into());
    // A fetch moves neither the local `HEAD` nor its branch.
    if name == "HEAD"
        && let Some(RefTarget::Symbolic(target)) = refs.target(name)
        && let Some(branch) = target.strip_prefix("refs/heads/")
    {
        copies.extend(refs.tracking(branch));
    }
    copies
}

/// What `copy`, the clone's ref for the server's `name`, is a symbolic ref to, in the server's terms.
fn symbolic_target(refs: &Refs, copy: &str, name: &str) -> Option<String> {
    match refs.target(copy)? {
        RefTarget::Symbolic(target) if copy == name => Some(target.clone()),
        RefTarget::Symbolic(target) => name_on_server(target),
        RefTarget::Object(_) if name == "HEAD" && !copy.ends_with("HEAD") => name_on_server(copy),
        RefTarget::Object(_) => None,
    }
}

fn name_on_server(tracking_ref: &str) -> Option<String> {
    let (_remote, branch) = tracking_ref.strip_prefix("refs/remotes/")?.split_once('/')?;
    (branch != "HEAD").then(|| format!("refs/heads/{branch}"))
}

/// Gitiles takes the requested prefix off each name, and does not say what it was. All names
/// share it, so this picks the one under which most values, and then most names, are found.
fn removed_prefix(claims: &[RefClaim<'_>], refs: &Refs) -> Option<String> {
    // A branch can be named like a full ref, but then stands among names that are not.
    let is_full = |name: &str| name.starts_with("refs/") || name == "HEAD";
    if claims.iter().all(|claim| is_full(claim.name.value)) {
        return None;
    }
    let values: FxHashMap<_, _> =
        claims.iter().map(|claim| (claim.name.value, claim.id.value)).collect();
    // Many refs can end alike, as `refs/pull/*/head` do, so try those with a claimed value first.
    let search = |by_value: bool| {
        let wanted: FxHashSet<_> =
            values.iter().map(|(name, &id)| (last_part(name), by_value.then_some(id))).collect();
        best_prefix(&values, wanted.into_iter().flat_map(|(last, id)| refs.ending_in(last, id)))
    };
    let explains_all = search(true).filter(|&(_, equal)| equal == values.len());
    explains_all.or_else(|| search(false)).map(|(prefix, _)| prefix)
}

/// The prefix under which `refs` fit the claimed `values` best, and how many are then equal.
fn best_prefix<'a>(
    values: &FxHashMap<&str, ObjectId>,
    refs: impl Iterator<Item = &'a (String, ObjectId)>,
) -> Option<(String, usize)> {
    let mut found: BTreeMap<String, FxHashMap<&str, bool>> = BTreeMap::new();
    for (name, id) in refs {
        for name in name_on_server(name).as_deref().into_iter().chain([name.as_str()]) {
            let cuts = name.match_indices('/').skip(1).map(|(slash, _)| slash + 1);
            for (prefix, rest) in cuts.chain([0]).map(|cut| name.split_at(cut)) {
                if let Some((claimed, value)) = values.get_key_value(rest) {
                    *found.entry(prefix.into()).or_default().entry(claimed).or_default() |=
                        value == id;
                }
            }
        }
    }
    // In a tie, a reading under which the ref may have moved raises no false alarm.
    let rank = |(prefix, names): &(String, FxHashMap<&str, bool>)| {
        (
            names.values().filter(|&&is_equal| is_equal).count(),
            names.len(),
            prefix == "refs/heads/",
            prefix.starts_with("refs/heads/"),
            !is_tag(prefix),
            prefix == "refs/tags/",
        )
    };
    let best = found.into_iter().max_by_key(rank)?;
    let equal = rank(&best).0;
    Some((best.0, equal))
}
