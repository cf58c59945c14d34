//! Whether a tag is on a commit.

use crate::finding::{Code, Finding, Lack};
use crate::repo::{ObjectId, Reader};
use crate::text::quoted;

/// Checks that some clone with `commit` has the tag `name` on it.
pub(crate) fn check_tag(
    readers: &mut [Reader<'_>],
    commit: ObjectId,
    name: &str,
) -> Option<Finding> {
    let name = name.strip_prefix("refs/tags/").unwrap_or(name);
    // Another project's tag of the same name says nothing.
    let has_holder = readers.iter().any(|reader| reader.holds(commit));
    let holders = readers.iter_mut().filter(|reader| !has_holder || reader.holds(commit));
    let findings: Option<Vec<_>> = holders.map(|reader| check_in(reader, commit, name)).collect();
    findings?.into_iter().min_by_key(|finding| finding.class).map(|finding| finding.claimed(name))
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
            Some(Finding::new(Code::WrongTag, message).actual(target.to_string()))
        }
        Err(error) => Some((&error).into()),
    }
}
