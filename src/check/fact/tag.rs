//! Whether a tag is on a commit.

use std::sync::OnceLock;

use crate::finding::{Code, Finding, Lack};
use crate::repo::{IdMap, ObjectId, Reader};
use crate::text::quoted;

/// The name of a tag on each commit that has one, once a finding needs that.
pub(super) type OwnTags = OnceLock<IdMap<ObjectId, String>>;

/// Checks that some clone with `commit` has the tag `name` on it.
pub(super) fn check_tag(
    own_tags: &OwnTags,
    readers: &mut [Reader<'_>],
    commit: ObjectId,
    name: &str,
) -> Option<Finding> {
    let name = name.strip_prefix("refs/tags/").unwrap_or(name);
    // Another project's tag of the same name says nothing.
    let has_holder = readers.iter().any(|reader| reader.holds(commit));
    let holders = readers.iter_mut().filter(|reader| !has_holder || reader.holds(commit));
    let findings: Option<Vec<_>> = holders.map(|reader| check_in(reader, commit, name)).collect();
    let mut finding = findings?.into_iter().min_by_key(|finding| finding.class)?.claimed(name);
    let own = own_tags.get_or_init(|| tags_by_commit(readers)).get(&commit);
    if let Some(own) = own {
        finding.message += &format!("; the commit has {}", quoted(own));
    }
    let is_wrong = finding.code == Code::WrongTag;
    Some(if is_wrong { finding.actual(own.cloned().unwrap_or_default()) } else { finding })
}

fn check_in(reader: &mut Reader<'_>, commit: ObjectId, name: &str) -> Option<Finding> {
    let full_name = format!("refs/tags/{name}");
    let tag = match reader.repo().refs().and_then(|refs| refs.try_id(&full_name)) {
        Ok(Some(tag)) => tag,
        Ok(None) => {
            let message = format!("the clone has no tag {}", quoted(name));
            let lack = Lack::of_ref(reader.repo().origin(), &full_name);
            return Some(Finding::new(Code::RefNotFetched, message).lacking(lack));
        }
        Err(error) => return Some((&error).into()),
    };
    match reader.peel(tag) {
        Ok((target, _)) if target == commit => None,
        Ok((target, _)) => {
            let message = format!("the tag {} is on {target}", quoted(name));
            Some(Finding::new(Code::WrongTag, message))
        }
        Err(error) => Some((&error).into()),
    }
}

/// The name of the first tag on each commit that has one. It only explains findings, so what cannot
/// be read is left out.
fn tags_by_commit(readers: &mut [Reader<'_>]) -> IdMap<ObjectId, String> {
    const TAGS: &str = "refs/tags/";
    let mut tags = IdMap::default();
    for reader in readers {
        let Ok(refs) = reader.repo().refs() else { continue };
        for (name, id) in refs.under(TAGS) {
            if let Ok((commit, _)) = reader.peel(id) {
                tags.entry(commit).or_insert_with(|| name[TAGS.len()..].to_owned());
            }
        }
    }
    tags
}
