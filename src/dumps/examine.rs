//! Takes one piece of input through parsing, checking, locating and judging.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::DumpsOptions;
use super::coverage::Sighting;
use super::feed::{Body, Leaf, LeafId, Piece};
use super::repair::{Damage, Spot};
use crate::check::{self, Checked, Filing, MAX_FINDINGS, Quota, Rigor};
use crate::document::{self, Document, Fragment, Json, Position, SyntaxError};
use crate::finding::{Class, Code, Finding};
use crate::policy::{Judge, Judged};
use crate::repo::Reader;
use crate::report::Examined;
use crate::sync::lock;
use crate::text::grouped;

/// Where a document stands among all of the input.
type Order = (LeafId, u64);

/// All that is kept of a document.
pub(super) struct Outcome {
    pub order: Order,
    pub findings: Judged,
    pub examined: Examined,
    pub commits: Vec<Sighting>,
    pub damage: Option<Box<Damage>>,
}

pub(super) struct Examiner<'a> {
    rigor: Rigor,
    judge: &'a Judge<'a>,
    options: &'a DumpsOptions,
    notes_damage: bool,
    quota: Quota,
    /// The first document so far with each warning of an unknown key.
    warned_at: Mutex<FxHashMap<String, Order>>,
}

/// Where a document stands.
struct Place<'a> {
    leaf: &'a Leaf,
    key: Option<&'a str>,
    start: Position,
    is_alone: bool,
    /// The length of the JSON string that holds the document, if one does.
    wrapper_len: Option<usize>,
}

impl Place<'_> {
    /// The path of the member, or else of the file on disk.
    fn file(&self) -> &str {
        self.leaf.member.as_deref().unwrap_or(&self.leaf.input)
    }

    fn filing(&self) -> Option<Filing<'_>> {
        self.key.map(Filing::Key).or(self.is_alone.then_some(Filing::Name(self.file())))
    }
}

type Parsed<'text> = Result<Json<'text>, Box<SyntaxError>>;

impl<'a> Examiner<'a> {
    pub fn new(options: &'a DumpsOptions, judge: &'a Judge<'a>, notes_damage: bool) -> Self {
        let rigor = Rigor {
            deep: options.deep,
            strict: options.strict.then_some(options.rename_limit),
            time_zone: options.time_zone.clone(),
        };
        Self {
            rigor,
            options,
            judge,
            notes_damage,
            quota: Quota::default(),
            warned_at: Mutex::default(),
        }
    }

    pub fn may_go_on(&self) -> ControlFlow<()> {
        if self.quota.is_spent() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Whether an earlier document has this warning, which a run gives once. Documents are checked
    /// out of order, so a `false` is final only after the last of them.
    pub fn is_repeated_warning(&self, finding: &Finding, order: Order) -> bool {
        if finding.code != Code::UnknownKey || finding.fails() {
            return false;
        }
        let mut warned_at = lock(&self.warned_at);
        let first = warned_at.entry(finding.message.clone()).or_insert(order);
        *first = order.min(*first);
        *first < order
    }

    pub fn examine(&self, readers: &mut [Reader<'_>], piece: &Piece, outcomes: &mut Vec<Outcome>) {
        if self.may_go_on().is_break() {
            return;
        }
        let leaf = &piece.leaf;
        let whole_file =
            |start| Place { leaf, key: None, start, is_alone: true, wrapper_len: None };
        match &piece.body {
            Body::Failure(finding) => outcomes.push(self.conclude(
                readers,
                &whole_file(Position::START),
                &[],
                None,
                unread((**finding).clone()),
            )),
            Body::Part(fragment) => outcomes.push(self.fragment(readers, leaf, fragment)),
            Body::Whole(file) => {
                // One clean document is the usual case, and needs no splitting.
                let (envelope, text) = document::strip_envelope(file);
                if text.starts_with(b"{")
                    && !document::opens_collection(text)
                    && let parsed @ Ok(_) = Json::parse(text, self.options.max_document_size)
                {
                    return outcomes.push(self.document(
                        readers,
                        &whole_file(Position::START.after(envelope)),
                        text,
                        parsed,
                    ));
                }
                document::split(
                    document::decoded(file.as_slice()),
                    self.options.max_document_size,
                    |fragment| {
                        outcomes.push(self.fragment(readers, leaf, &fragment));
                        self.may_go_on()
                    },
                );
            }
        }
    }

    fn fragment(&self, readers: &mut [Reader<'_>], leaf: &Leaf, fragment: &Fragment) -> Outcome {
        let &Fragment { start, ref key, is_alone, ref text } = fragment;
        let mut place = Place { leaf, key: key.as_deref(), start, is_alone, wrapper_len: None };
        let text = match text {
            Ok(text) => text,
            Err(finding) => {
                let finding = Finding {
                    line: Some(start.line),
                    column: Some(start.column),
                    ..(**finding).clone()
                };
                return self.conclude(readers, &place, &[], None, unread(finding));
            }
        };
        match Json::parse(text, self.options.max_document_size) {
            Ok(Json::String(response)) => {
                place.wrapper_len = Some(text.len());
                let (_, text) = document::strip_envelope(response.as_bytes());
                self.document(
                    readers,
                    &place,
                    text,
                    Json::parse(text, self.options.max_document_size),
                )
            }
            parsed => self.document(readers, &place, text, parsed),
        }
    }

    fn document(
        &self,
        readers: &mut [Reader<'_>],
        place: &Place<'_>,
        text: &[u8],
        parsed: Parsed<'_>,
    ) -> Outcome {
        let (mut checked, fallback) = match parsed.as_ref().map(Document::read) {
            Err(error) => (unread(error.finding.clone()), error.offset),
            Ok(Err(finding)) => (unread(*finding), 0),
            Ok(Ok((document, warnings))) => {
                let mut checked = self.check_in_best_clone(readers, &document, place.filing());
                checked.findings.extend(warnings);
                (checked, 0)
            }
        };
        document::locate(&mut checked.findings, text, place.start, fallback);
        self.conclude(readers, place, text, parsed.as_ref().ok(), checked)
    }

    /// The first clone that proves the document, or else the one that knows most about it.
    fn check_in_best_clone(
        &self,
        readers: &mut [Reader<'_>],
        document: &Document<'_>,
        filing: Option<Filing<'_>>,
    ) -> Checked {
        let goes_by_names = matches!(document, Document::Refs(_) | Document::File(_));
        let rank = |checked: &Checked| {
            let is_unknown = checked.examined == Examined::No;
            let worst = checked.findings.iter().map(|finding| finding.class).min();
            // Another project's tag of the same name refutes nothing.
            let is_namesake = goes_by_names && is_unknown && worst == Some(Class::Mismatch);
            (is_unknown, is_namesake, worst, checked.findings.len())
        };
        let mut best: Option<Checked> = None;
        let mut lacks = Vec::new();
        for reader in readers {
            let checked = check::check(reader, &self.rigor, &self.quota, document, filing);
            if self.quota.is_spent() && !checked.findings.iter().any(Finding::fails) {
                // Its findings may have been dropped, so it must not count as verified.
                return unread(too_many_findings());
            }
            if !checked.findings.iter().any(Finding::fails) {
                return checked;
            }
            if checked.examined == Examined::No {
                lacks.extend(checked.findings.iter().flat_map(|finding| finding.lacks.clone()));
            }
            best = best.filter(|best| rank(best) <= rank(&checked)).or(Some(checked));
        }
        // A document that no clone knows may be any one's to fetch.
        if let Some(Checked { findings, examined: Examined::No, .. }) = &mut best
            && let Some(finding) = findings.iter_mut().find(|finding| !finding.lacks.is_empty())
        {
            finding.lacks = lacks;
        }
        best.unwrap_or_else(|| {
            unread(Finding::new(Code::NothingChecked, "nothing was checked: there is no clone"))
        })
    }

    fn conclude(
        &self,
        readers: &mut [Reader<'_>],
        place: &Place<'_>,
        text: &[u8],
        json: Option<&Json<'_>>,
        checked: Checked,
    ) -> Outcome {
        let Checked { mut findings, examined, commits } = checked;
        if !findings.is_empty() {
            stamp(&mut findings, place, text, json);
        }
        let order = (place.leaf.id, place.start.offset);
        let mut findings = self.judge.judge(findings);
        if !findings.is_empty() {
            findings.standing.retain(|finding| !self.is_repeated_warning(finding, order));
            findings.standing.shrink_to_fit();
            self.quota.hold(findings.standing.iter().chain(&findings.accepted));
        }

        let failing = || findings.standing.iter().filter(|finding| finding.fails());
        let mut failures: FxHashMap<Option<&str>, Class> = FxHashMap::default();
        for finding in failing() {
            let worst = failures.entry(finding.commit.as_deref()).or_insert(finding.class);
            *worst = finding.class.min(*worst);
        }
        let failure_of = |id: String| {
            [None, Some(&*id)].iter().filter_map(|commit| failures.get(commit).copied()).min()
        };
        let commits = commits
            .into_iter()
            .filter(|_| !self.options.covers.is_empty())
            .map(|commit| Sighting {
                failure: if failures.is_empty() { None } else { failure_of(commit.id.to_string()) },
                commit,
            })
            .collect();

        let damage = (self.notes_damage && !failures.is_empty()).then(|| {
            let spot = Spot {
                leaf: place.leaf.id,
                range: place.start.offset
                    ..place.start.offset + place.wrapper_len.unwrap_or(text.len()) as u64,
                is_whole_file: place.is_alone && place.key.is_none(),
                is_wrapped: place.wrapper_len.is_some(),
                is_indented: text.contains(&b'\n'),
            };
            Damage::assess(readers, spot, place.filing(), text, json, failing()).map(Box::new)
        });
        Outcome { order, damage: damage.flatten(), findings, examined, commits }
    }
}

pub(super) fn too_many_findings() -> Finding {
    let message = format!("the run stopped at the limit of {} findings", grouped(MAX_FINDINGS));
    Finding::new(Code::TooManyFindings, message)
}

fn unread(finding: Finding) -> Checked {
    Checked { findings: vec![finding], examined: Examined::No, commits: Vec::new() }
}

/// Whether tomorrow's failed download could have the very content of today's. Only its name
/// then keeps an accept file from passing both.
fn is_alike_everywhere(code: Code) -> bool {
    use Code::{CutOff, EmptyAnswer, EmptyFile, HtmlPage, ServerError, UnknownDocument};
    matches!(code, EmptyFile | CutOff | HtmlPage | ServerError | UnknownDocument | EmptyAnswer)
}

/// Says on each finding which file it is in, and pins it to the document's content.
fn stamp(findings: &mut [Finding], place: &Place<'_>, text: &[u8], json: Option<&Json<'_>>) {
    let key: Option<Arc<str>> = place.key.map(Arc::from);
    // A file that was not read has no content to pin, but an empty one does.
    let digest = (!text.is_empty() || findings[0].code == Code::EmptyFile)
        .then(|| document::digest(json, text));
    let file = place.file();
    let name = place.key.or(file.rsplit(std::path::is_separator).next()).unwrap_or(file);
    for finding in findings {
        (finding.input, finding.member, finding.key) =
            (Some(place.leaf.input.clone()), place.leaf.member.clone(), key.clone());
        if place.wrapper_len.is_some() {
            (finding.line, finding.column) = (Some(place.start.line), Some(place.start.column));
        }
        if let Some(digest) = &digest {
            let commit = finding.commit.as_deref().map(|id| format!("{id:.12}"));
            let place = commit.unwrap_or_default() + finding.pointer.as_deref().unwrap_or_default();
            let subject = match (place.is_empty(), &finding.path) {
                (true, _) if is_alike_everywhere(finding.code) => name.into(),
                (true, _) => "document".into(),
                (false, None) => place,
                (false, Some(path)) => format!("{place}:{path}"),
            };
            finding.pin(subject, digest);
        }
    }
}
