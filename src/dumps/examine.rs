//! Takes one piece of input through parsing, checking, locating and judging.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::DumpsOptions;
use super::coverage::Sighting;
use super::dialect::{self, Document};
use super::feed::{Body, Leaf, LeafId, Piece, holds_nothing};
use super::json::{self, Json, Position, Reading, SyntaxError};
use super::pin::Identity;
use super::repair::{Damage, Spot};
use super::split::{self, Fragment};
use crate::check::{self, Checked, Filing, MAX_FINDINGS, Quota, Rigor};
use crate::finding::{Class, Code, Finding};
use crate::policy::{Judge, Judged};
use crate::repo::ObjectId;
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
                Checked::unread((**finding).clone()),
                None,
            )),
            Body::Part(fragment) => outcomes.push(self.fragment(readers, leaf, fragment)),
            Body::Whole(file) => {
                // One clean document is the usual case, and needs no splitting.
                let (envelope, text) = split::strip_envelope(file);
                if text.starts_with(b"{")
                    && !split::opens_collection(text)
                    && let parsed @ Ok(_) = Json::parse(text, self.options.max_document_size)
                {
                    return outcomes.push(self.document(
                        readers,
                        &whole_file(Position::START.after(envelope)),
                        text,
                        parsed,
                    ));
                }
                let before = outcomes.len();
                split::split(
                    split::decoded(file.as_slice()),
                    self.options.max_document_size,
                    |fragment| {
                        outcomes.push(self.fragment(readers, leaf, &fragment));
                        self.may_go_on()
                    },
                );
                if outcomes.len() == before {
                    let place = whole_file(Position::START);
                    outcomes.push(self.conclude(
                        readers,
                        &place,
                        &[],
                        None,
                        Checked::unread(holds_nothing()),
                        None,
                    ));
                }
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
                return self.conclude(readers, &place, &[], None, Checked::unread(finding), None);
            }
        };
        match Json::parse(text, self.options.max_document_size) {
            Ok(Json::String(response)) => {
                place.wrapper_len = Some(text.len());
                let (_, text) = split::strip_envelope(response.as_bytes());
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
        let (mut checked, dump_of, fallback) = match &parsed {
            Err(error) => (Checked::unread(error.finding.clone()), None, error.offset),
            Ok(json) => {
                let (checked, dump_of) = self.check(readers, json, place.filing());
                (checked, dump_of, 0)
            }
        };
        json::locate(&mut checked.findings, text, place.start, fallback);
        self.conclude(readers, place, text, parsed.as_ref().ok(), checked, dump_of)
    }

    /// Also returns the commit that the document is the dump of.
    fn check(
        &self,
        readers: &mut [Reader<'_>],
        json: &Json<'_>,
        filing: Option<Filing<'_>>,
    ) -> (Checked, Option<ObjectId>) {
        let (dialect, reading) = (dialect::of(json), Reading::default());
        let Document { claims, dump_of, omission } = match dialect.read(reading.root(json)) {
            Ok(document) => document,
            Err(finding) => {
                let mut checked = Checked::unread(*finding);
                if checked.examined == Examined::Empty {
                    checked.findings.extend(reading.warnings(dialect.rules().server));
                }
                return (checked, None);
            }
        };
        let mut checked = check::check(readers, &self.rigor, &self.quota, dialect.rules(), &claims);
        checked.findings.extend(omission);
        checked
            .findings
            .extend(filing.zip(dump_of).and_then(|(filing, id)| filing.check(readers, id)));
        if self.quota.is_spent() && !checked.findings.iter().any(Finding::fails) {
            // Its findings may have been dropped, so it must not count as verified.
            checked = Checked::unread(too_many_findings());
        }
        checked.findings.extend(reading.warnings(dialect.rules().server));
        (checked, dump_of.map(|id| id.value))
    }

    fn conclude(
        &self,
        readers: &mut [Reader<'_>],
        place: &Place<'_>,
        text: &[u8],
        json: Option<&Json<'_>>,
        mut checked: Checked,
        dump_of: Option<ObjectId>,
    ) -> Outcome {
        if !checked.findings.is_empty() {
            stamp(readers, &mut checked, dump_of, place, text, json);
        }
        let Checked { mut findings, examined, commits, .. } = checked;
        let mut allowed =
            findings.iter().filter(|finding| self.judge.class_of(finding) == Class::Warning);
        let remainder = allowed.find_map(|finding| split::left_unread(finding, text));
        findings.extend(remainder);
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

/// Says on each finding which file it is in, and pins it to the document's content.
fn stamp(
    readers: &mut [Reader<'_>],
    checked: &mut Checked,
    dump_of: Option<ObjectId>,
    place: &Place<'_>,
    text: &[u8],
    json: Option<&Json<'_>>,
) {
    let key: Option<Arc<str>> = place.key.map(Arc::from);
    for finding in &mut checked.findings {
        (finding.input, finding.member, finding.key) =
            (Some(place.leaf.input.clone()), place.leaf.member.clone(), key.clone());
        if place.wrapper_len.is_some() {
            (finding.line, finding.column) = (Some(place.start.line), Some(place.start.column));
        }
    }
    // A file that was not read has no content to pin, but an empty one does.
    if text.is_empty() && checked.findings[0].code != Code::EmptyFile {
        return;
    }
    let file = place.file();
    let filing = place.key.map_or(Filing::Name(file), Filing::Key);
    let filed_under = match checked.examined {
        Examined::Yes if place.filing().is_none() => None,
        Examined::Yes => filing.other_commit(readers, dump_of).map(|(id, _)| id.to_string()),
        Examined::No | Examined::Empty => filing.any_other_id(readers, dump_of),
    };
    let name = place.key.or(file.rsplit(std::path::is_separator).next()).unwrap_or(file);
    Identity { digest: json::digest(json, text), name, filed_under }.pin_all(&mut checked.findings);
}
