//! Puts findings in the terms of their cells, so that `actual` is what belongs in the cell.

use serde_json::Value;

use crate::check::{Subject, git_log};
use crate::finding::{Code, Finding};
use crate::repo::ObjectId;
use crate::table::cells;
use crate::table::columns::{Binding, Fact};
use crate::table::row::{Cell, Row};
use crate::text::quoted;

pub(super) fn restate(finding: &mut Finding, binding: &Binding, row: &Row, of: &Subject<'_, '_>) {
    let Subject { commit, text, .. } = *of;
    let said = binding.text(row).unwrap_or_default();
    let is_of_ids = matches!(finding.code, Code::WrongParents | Code::WrongTree | Code::WrongId);
    if is_of_ids && has_lost_zeros(finding) {
        finding.remedy = Some(cells::LOST_ZEROS.into());
    }
    match (binding.fact, finding.code) {
        // A headline that is to be cut has its own.
        (Fact::Subject, Code::WrongMessage)
            if finding
                .actual
                .as_ref()
                .is_none_or(|is| is.as_str() == text.message.as_deref().ok()) =>
        {
            let message = text.message.as_deref().unwrap_or_default();
            let subject = git_log::subject(message);
            if subject != message.trim() {
                let (said, is) = (quoted(said), quoted(&subject));
                finding.message = format!("the row says {said}, the commit's subject is {is}");
            }
            if git_log::is_message(said, message) {
                finding.remedy = Some("the cell has the whole message; map it as `message`".into());
            }
            finding.actual = Some(subject.into());
        }
        (Fact::Author | Fact::Committer, Code::WrongName | Code::WrongEmail) => {
            let person = if binding.fact == Fact::Author { &text.author } else { &text.committer };
            if let Some(person) = person
                && let (Ok(name), Ok(email)) = (&person.name, &person.email)
            {
                finding.claimed = Some(said.into());
                finding.actual = Some(format!("{name} <{email}>").into());
            }
        }
        (Fact::Parents, Code::WrongParents) => {
            let Some(cell) = binding.cell(row) else { return };
            let in_form = |ids: Vec<String>| match *cell {
                Cell::List(_) => Value::from(ids),
                Cell::Text(_) => Value::from(ids.join(" ")),
            };
            finding.claimed = Some(in_form(cells::ids(&cell)));
            finding.actual =
                Some(in_form(commit.parents.iter().map(ObjectId::to_string).collect()));
        }
        (Fact::Stat | Fact::Diff, Code::MissingChange | Code::WrongCount)
            if binding.is_printed
                && !binding.is_partial
                && (finding.code == Code::MissingChange || finding.path.is_none()) =>
        {
            let column = &binding.name;
            let advice =
                format!("if the log is limited to some paths, pass --column path={column}");
            finding.remedy = Some(advice.into());
        }
        (Fact::Diff, Code::WrongPatch) if binding.is_printed && finding.remedy.is_none() => {
            let advice =
                "if Git wrote it with -w, --word-diff or a textconv filter, save it without";
            finding.remedy = Some(advice.into());
        }
        (Fact::Mode | Fact::OldMode | Fact::Stat | Fact::Diff, Code::WrongMode) => {
            for value in [&mut finding.claimed, &mut finding.actual].into_iter().flatten() {
                if let Some(bits) = value.as_u64() {
                    *value = format!("{bits:06o}").into();
                }
            }
        }
        _ => {}
    }
}

/// Whether a claimed id is what a spreadsheet leaves of the true one, having read it as a number.
fn has_lost_zeros(finding: &Finding) -> bool {
    fn ids(value: Option<&Value>) -> impl Iterator<Item = &str> {
        let all = |value| Value::as_array(value).map_or(std::slice::from_ref(value), Vec::as_slice);
        value.into_iter().flat_map(all).filter_map(Value::as_str)
    }
    ids(finding.claimed.as_ref()).zip(ids(finding.actual.as_ref())).any(|(said, is)| {
        let is_number = !said.is_empty() && said.bytes().all(|byte| byte.is_ascii_digit());
        is_number && is.starts_with('0') && is.trim_start_matches('0').starts_with(said)
    })
}
