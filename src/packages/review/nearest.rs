//! Lists how a package differs from the commit of another release.

use super::changes::kind_of;
use super::outlined::node;
use super::text::gains;
use super::{Reviewing, Subject};
use crate::finding::{Code, Finding};
use crate::git::diff::line_count;
use crate::report::{Change, ChangeKind};
use crate::source::display;

pub fn list_difference(
    subject: &Subject,
    finding: Finding,
    with_diff: bool,
    reviewing: &mut Reviewing,
) {
    let package = subject.package;
    if let (Some(value), Some(fingerprint)) = (finding.value_of_key(), &finding.fingerprint) {
        let key = &fingerprint.subject;
        let feature = package.outline.features.iter().find(|feature| feature.key == *key);
        let kind = feature.map_or(ChangeKind::Manifest, |feature| feature.kind);
        let change = Change::new(kind, key, finding.actual.is_none());
        return reviewing.list(Change { value: Some(value), ..change }, None);
    }
    let is_about_content =
        matches!(finding.code, Code::ExtraFile | Code::ChangedContent | Code::WrongKind);
    let Some(path) = package.path_of(&finding).filter(|_| is_about_content) else { return };
    let file = package.contents.files[path];
    let mut change =
        Change::new(kind_of(package, path, file), display(path), finding.code == Code::ExtraFile);
    if let Some(diff) = &finding.diff {
        let side = |sign| {
            String::from_iter(
                diff.split_inclusive('\n').skip(2).filter(|line| line.starts_with(sign)),
            )
        };
        let [added, removed] = ['+', '-'].map(side).map(String::into_bytes);
        change.lines = Some([line_count(&added), line_count(&removed)]);
        if change.kind != ChangeKind::Data {
            change.gains = gains(&removed, &added);
        }
    }
    (change.diff, change.file) =
        (finding.diff.filter(|_| with_diff), subject.name.map(String::from));
    reviewing.list(change, node(file).map(|node| node.id));
}
