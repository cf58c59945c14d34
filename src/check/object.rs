//! A blob's content, an annotated tag, and the signature of a tag or a commit.

use gix::bstr::ByteSlice;
use sha2::{Digest, Sha256};

use super::Checker;
use crate::claim::{BlobClaim, MessageClaim, PersonClaim, SignatureClaim, Stated, TagClaim};
use crate::finding::{Code, Examined, Finding};
use crate::jgit::{Person, UnsupportedEncoding};
use crate::repo::{Object, ObjectError, ObjectId, ObjectKind};
use crate::text::{counted, hex, quoted};

impl Checker<'_, '_> {
    pub(super) fn blob(&mut self, claim: &BlobClaim<'_>) {
        let (id, unit) = (claim.id.value, self.rules.unit);
        let has_id = |content: &[u8]| {
            gix::objs::compute_hash(id.kind(), ObjectKind::Blob, content).is_ok_and(|it| it == id)
        };
        let proven = claim.content.as_ref().filter(|content| has_id(&content.value));
        let mut stored = None;
        if proven.is_none() || !claim.is_placed {
            match self.reader.blob(id) {
                Ok(blob) => (stored, self.examined) = (Some(blob.data), Examined::Yes),
                Err(error) => self.report_subject(&error, claim.id.at),
            }
        }
        let mut converted = None;
        if let (Some(content), None) = (&claim.content, proven) {
            let is_other_text = |blob: &[u8]| !blob.is_utf8();
            if claim.may_be_converted
                && content.value.is_utf8()
                && stored.as_deref().is_none_or(is_other_text)
            {
                converted = Some(&content.value[..]);
                let message =
                    format!("the file is not UTF-8, and {} converts such text", self.rules.server);
                let finding = Finding::new(Code::UnprovenValue, message).at(content.at);
                self.report_all(stored.is_some().then_some(finding));
            } else {
                let message = format!("the content in the {unit} is not that of blob {id}");
                self.report(Finding::new(Code::WrongContent, message).at(content.at));
            }
        }
        let Some(blob) = proven.map(|it| &it.value[..]).or(stored.as_deref()) else { return };
        if let Some(size) = claim.size {
            self.size(size, blob.len());
        }
        let content = converted.unwrap_or(blob);
        if let Some(Stated { value: claimed, at }) = claim.sha256 {
            let actual = hex(&Sha256::digest(content));
            if !actual.eq_ignore_ascii_case(claimed) {
                let message =
                    format!("the {unit} says SHA-256 {}, the blob has {actual}", quoted(claimed));
                self.refute(Code::WrongContent, Stated { value: claimed, at }, actual, message);
            }
        }
    }

    pub(super) fn size(&mut self, claim: Stated<'_, u64>, actual: usize) {
        if claim.value != actual as u64 {
            let (unit, bytes) = (self.rules.unit, counted(actual, "byte"));
            let message = format!("the {unit} says size {}, the clone has {bytes}", claim.value);
            self.refute(Code::WrongSize, claim, actual, message);
        }
    }

    pub(super) fn object_kind(
        &mut self,
        claim: Stated<'_, ObjectKind>,
        id: ObjectId,
        actual: ObjectKind,
    ) {
        if claim.value != actual {
            let error = ObjectError::WrongKind { id, expected: claim.value, actual };
            self.report_subject(&error, claim.at);
        }
    }

    pub(super) fn tag(&mut self, claim: &TagClaim<'_>) {
        let Some(Object { kind, data, .. }) = self.subject(claim.id) else { return };
        let id = claim.id.value;
        if kind != ObjectKind::Tag {
            return self.object_kind(Stated { value: ObjectKind::Tag, at: claim.id.at }, id, kind);
        }
        let (headers, body) = data.split_once_str("\n\n").unwrap_or((&data, b""));
        // Each header with all that follows it, which is how a person is read.
        let from = |name: &str| {
            let mut starts = [0].into_iter().chain(headers.find_iter("\n").map(|end| end + 1));
            starts.find_map(|start| data[start..].strip_prefix(name.as_bytes()))
        };
        let header = |name| from(name).and_then(|rest| rest.lines().next()).unwrap_or_default();
        let (Ok(target), Ok(target_kind)) =
            (ObjectId::from_hex(header("object ")), ObjectKind::from_bytes(header("type ")))
        else {
            return self.report_subject(&ObjectError::Malformed { id, kind }, claim.id.at);
        };

        self.examined = Examined::Yes;
        self.tag_target(claim, target, target_kind);
        if let Some(name) = claim.name {
            self.stored_text(Code::WrongName, name, header("tag "));
        }
        if let Some(tagger) = &claim.tagger {
            self.tagger(tagger, from("tagger "));
        }
        if let Some(Stated { value: MessageClaim { text, is_made_of }, at }) = claim.message {
            let (message, _) = split_tag(body);
            if ![message, body].iter().any(|it| is_made_of(text, &it.to_str_lossy())) {
                self.stored_text(Code::WrongMessage, Stated { value: text, at }, message);
            }
        }
    }

    fn tag_target(&mut self, claim: &TagClaim<'_>, mut id: ObjectId, mut kind: ObjectKind) {
        let Some(Stated { value: claimed, at }) = claim.target else { return };
        if claim.may_be_peeled && claimed != id && kind == ObjectKind::Tag {
            match self.reader.peel(id) {
                Ok((peeled, _)) if peeled != claimed => {}
                Ok(peeled) => {
                    let finding =
                        self.known_false("says that a tag of a tag points to the commit", at);
                    self.report(finding.claimed(claimed.to_string()).actual(id.to_string()));
                    (id, kind) = peeled;
                }
                Err(error) => return self.report_error(&error, at),
            }
        }
        if claimed != id {
            let unit = self.rules.unit;
            let message = format!("the {unit} says the tag points to {claimed}, it points to {id}");
            let said = Stated { value: claimed.to_string(), at };
            self.refute(Code::WrongTag, said, id.to_string(), message);
        } else if let Some(claimed) = claim.target_kind {
            self.object_kind(claimed, id, kind);
        }
    }

    fn tagger(&mut self, claim: &Stated<'_, PersonClaim<'_>>, stored: Option<&[u8]>) {
        let person = stored.and_then(|it| Person::parse(it, None, |it, _| Ok(it.to_str_lossy())));
        let Some(person) = person else {
            let message = format!("the {} has a tagger, the tag has none", self.rules.unit);
            return self.report(Finding::new(Code::WrongPerson, message).at(claim.at));
        };
        let PersonClaim { name, email, time, .. } = &claim.value;
        for (code, claimed, actual) in
            [(Code::WrongName, name, person.name), (Code::WrongEmail, email, person.email)]
        {
            if let Some(claimed) = *claimed {
                self.stored_text(code, claimed, actual.unwrap_or_default().as_bytes());
            }
        }
        if let Some(time) = time {
            self.time(&time.value, person.time, time.at);
        }
    }

    pub(super) fn signature(&mut self, claim: &SignatureClaim<'_>) {
        let own = claim.id.value;
        let target = claim.may_be_of_target.then(|| self.reader.peel_to_commit(own).ok()).flatten();
        self.first_that_holds([own].into_iter().chain(target), |this, id| {
            this.signature_of(id, claim);
            if id != own {
                let habit = "gives a tag the verification of its commit";
                this.report(this.known_false(habit, claim.signature.at));
            }
        });
    }

    fn signature_of(&mut self, id: ObjectId, claim: &SignatureClaim<'_>) {
        let Some(Object { kind, data, .. }) = self.subject(Stated { value: id, ..claim.id }) else {
            return;
        };
        let first = self.findings.len();
        let (payload, signature) = match (kind, split_tag(&data)) {
            (ObjectKind::Commit, _) => {
                let (payload, mut signature) = split_commit(&data, id.kind());
                // Forgejo and older versions of Gitea keep the line end of the header.
                if signature != claim.signature.value.as_bytes() {
                    signature.pop();
                }
                (payload, signature)
            }
            // Servers differ on the line end after a tag's signature.
            (_, (payload, signature)) if !claim.signature.value.ends_with('\n') => {
                (payload.into(), signature.trim_ascii_end().into())
            }
            (_, (payload, signature)) => (payload.into(), signature.into()),
        };
        let payload = if signature.is_empty() { Vec::new() } else { payload };
        self.stored_text(Code::WrongSignature, claim.signature, &signature);
        self.stored_text(Code::WrongSignature, claim.payload, &payload);
        for finding in &mut self.findings[first..] {
            finding.commit = (kind == ObjectKind::Commit).then_some(id);
        }
    }

    fn subject(&mut self, id: Stated<'_, ObjectId>) -> Option<Object> {
        self.reader.object(id.value).map_err(|error| self.report_subject(&error, id.at)).ok()
    }

    /// Compares a text with stored bytes. There is no telling how a server converts what is not UTF-8.
    fn stored_text(&mut self, code: Code, claim: Stated<'_, &str>, stored: &[u8]) {
        let actual = stored.to_str_lossy();
        if actual == claim.value {
            return;
        }
        let is_converted = actual.contains(char::REPLACEMENT_CHARACTER)
            && actual.chars().filter(char::is_ascii).eq(claim.value.chars().filter(char::is_ascii));
        let finding = if is_converted {
            Finding::from(&UnsupportedEncoding("an unknown encoding".into())).claimed(claim.value)
        } else {
            self.text_differs(code, claim.value, "the clone has", &actual)
        };
        self.report(finding.at(claim.at));
    }
}

/// What is signed, and the signature, which starts on the last line that can start one.
fn split_tag(text: &[u8]) -> (&[u8], &[u8]) {
    const KINDS: [&str; 4] = ["PGP SIGNATURE", "PGP MESSAGE", "SSH SIGNATURE", "SIGNED MESSAGE"];
    const OPENING: &str = "-----BEGIN ";
    let starts_signature = |&at: &usize| {
        (at == 0 || text[at - 1] == b'\n')
            && KINDS.iter().any(|kind| text[at + OPENING.len()..].starts_with_str(kind))
    };
    text.split_at(text.rfind_iter(OPENING).find(starts_signature).unwrap_or(text.len()))
}

/// What is signed, and the signature, which is a header that continues on indented lines.
fn split_commit(text: &[u8], hash_kind: gix::hash::Kind) -> (Vec<u8>, Vec<u8>) {
    let own_header = if hash_kind == gix::hash::Kind::Sha1 { "gpgsig " } else { "gpgsig-sha256 " };
    let (headers, message) = text.split_at(text.find("\n\n").map_or(text.len(), |end| end + 1));
    let (mut payload, mut signature, mut header) = (Vec::new(), Vec::new(), &headers[..0]);
    for line in headers.lines_with_terminator() {
        if !line.starts_with(b" ") {
            header = line;
        }
        if header.starts_with_str(own_header) {
            signature.extend(line.split_once_str(" ").map_or(line, |(_, value)| value));
        } else if !header.starts_with(b"gpgsig") {
            payload.extend(line);
        }
    }
    payload.extend(message);
    (payload, signature)
}
