//! What the lines of `go.sum` say of the commit of one version.

use super::files::{hash_of_files, hash_of_go_mod};
use super::module::Module;
use super::version::{Pseudo, spelled};
use crate::ecosystem::content::Computed;
use crate::finding::{Code, Finding};
use crate::pins::{CommitClaim, Pinned};
use crate::text::quoted;

const TAG_MOVED: &str = "either go.sum was edited, or the tag was moved after a proxy stored the \
    module: compare the proxy's copy with this commit, or take another version";
const NOT_THE_COMMIT: &str = "a proxy's copy may differ from the commit: remove the line, and run \
    `GOPROXY=direct go mod tidy` with an empty module cache";
const NAME_IT_ANEW: &str = "run `go get MODULE@COMMIT`, which writes the commit's own version";

/// A hash, and the line that has it.
pub type Sum = (String, usize);

#[derive(Debug)]
pub struct Sums {
    pub module: Module,
    /// As it is written.
    pub version: String,
    pub pseudo: Option<Pseudo>,
    pub of_files: Vec<Sum>,
    pub of_go_mod: Vec<Sum>,
}

impl CommitClaim for Sums {
    fn prove(&self, pinned: &mut Pinned) -> Vec<Finding> {
        let found = match self.module.find(pinned) {
            Ok(found) => found,
            Err(finding) => return vec![*finding],
        };
        let mut findings = Vec::new();
        if let Some(pseudo) = &self.pseudo {
            findings.extend(wrong_time(pseudo, pinned));
            let base = pseudo.base.as_ref().map(|base| format!("{}{base}", found.prefix));
            findings.extend(base.and_then(|base| prove_base(&base, pinned).err()).map(|one| *one));
        }
        if !self.of_files.is_empty() {
            match hash_of_files(pinned, &found, &format!("{}@{}/", self.module.path, self.version))
            {
                Ok(computed) => {
                    findings.extend(self.wrong(&self.of_files, &computed, "files", pinned))
                }
                Err(obstacles) => findings.extend(obstacles),
            }
        }
        let computed = hash_of_go_mod(&found, &self.module.path);
        findings.extend(self.wrong(&self.of_go_mod, &computed, "go.mod", pinned));
        findings
    }
}

impl Sums {
    fn wrong(
        &self,
        sums: &[Sum],
        computed: &Computed,
        what: &str,
        pinned: &Pinned,
    ) -> Vec<Finding> {
        let what =
            format!("the module's {what} in commit {}", pinned.commit.id.to_hex_with_len(12));
        let hint = if self.pseudo.is_some() { NOT_THE_COMMIT } else { TAG_MOVED };
        let refute = |(hash, line): &Sum| {
            computed.clone().refute(hash, &what, hint).in_file(None, Some(*line))
        };
        sums.iter().filter(|(hash, _)| *hash != computed.hash).map(refute).collect()
    }
}

fn wrong_time(pseudo: &Pseudo, pinned: &Pinned) -> Option<Finding> {
    let (_, committed) = pinned.times();
    (committed != Some(pseudo.time)).then(|| {
        let [claimed, actual] = [Some(pseudo.time), committed]
            .map(|time| time.and_then(spelled).unwrap_or("unreadable".into()));
        let message = format!("its version has the time {claimed}, but the commit's is {actual}");
        Finding::new(Code::WrongTime, message).claimed(claimed).actual(actual).hint(NAME_IT_ANEW)
    })
}

/// The tag `base` must be on an earlier ancestor, or else the version would outrank true releases.
fn prove_base(base: &str, pinned: &mut Pinned) -> Result<(), Box<Finding>> {
    let wrong = |why: &str| {
        let message = format!("its version says that it follows {}, but {why}", quoted(base));
        Box::new(Finding::new(Code::WrongAncestry, message).claimed(base).hint(NAME_IT_ANEW))
    };
    let exact = pinned.commit_of_tag(base)?;
    if exact == Some(pinned.commit.id) {
        return Err(wrong("that tag is on the commit itself"));
    }
    // A tag such as `v1.2.3+build` is no version of its own, but serves as a base.
    let refs = pinned.reader.repo().refs().map_err(|error| Finding::from(&error))?;
    let mut commits = Vec::from_iter(exact);
    for (name, _) in refs.under(&format!("refs/tags/{base}+")) {
        commits.extend(pinned.commit_of_tag(&name["refs/tags/".len()..])?);
    }
    for &commit in &commits {
        if pinned.descends_from(commit)? {
            return Ok(());
        }
    }
    if commits.is_empty() {
        let message = format!("the clone has no tag {}, which its version follows", quoted(base));
        return Err(Finding::new(Code::RefNotFetched, message)
            .claimed(base)
            .hint(NAME_IT_ANEW)
            .into());
    }
    Err(wrong("that tag is on no ancestor of the commit"))
}
