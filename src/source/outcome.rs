//! What becomes of each path of the archive and of the tree, and the sum of that for one form.

use super::content::Proof;
use super::difference::{Difference, How, Sides};
use super::form::Form;

/// The one outcome of a path. There is no default.
pub enum Outcome {
    /// A file or a symlink is what the form makes of the commit's.
    Proven(Proof),
    /// The form leaves it out, and so does the archive.
    Ignored,
    /// A directory or an empty submodule. Only what lies in it is a claim.
    Directory,
    /// A submodule with files in it, which get their outcomes against its own commit.
    FilledSubmodule,
    /// The `.git` of an input directory.
    Skipped,
    /// In at least one way. There is a proof if the content is right all the same.
    Differs(Vec<How>, Option<Proof>),
    /// Missing or not its blob, and a `.gitattributes` that could explain it cannot be read.
    /// With the ways in which it differs whatever that says.
    Unexplained(Vec<How>),
    /// A hazard, or in a part of the archive that could not be read.
    Unread,
}

impl Outcome {
    pub fn differs(how: How) -> Self {
        Self::Differs(vec![how], None)
    }
}

/// The outcomes of all paths under one form.
pub struct Attempt<'a> {
    pub form: Form,
    /// How many files and symlinks have proven content.
    pub proven: usize,
    pub differences: Vec<Difference<'a>>,
    pub explained: Vec<(&'static str, &'a [u8])>,
    pub unexplained: Vec<&'a [u8]>,
    /// The places in the listing of the submodules that have files in the archive.
    pub filled: Vec<usize>,
    pub skipped: usize,
    pub unread: usize,
    /// Whether the result hangs on a `.gitattributes` that could not be read.
    pub lacks_attributes: bool,
    certain: usize,
}

impl<'a> Attempt<'a> {
    pub fn new(form: Form) -> Self {
        Self {
            form,
            proven: 0,
            differences: Vec::new(),
            explained: Vec::new(),
            unexplained: Vec::new(),
            filled: Vec::new(),
            skipped: 0,
            unread: 0,
            lacks_attributes: false,
            certain: 0,
        }
    }

    /// The numbers of certain and of undecided differences.
    pub fn distance(&self) -> (usize, usize) {
        (self.certain, self.differences.len() - self.certain + usize::from(self.lacks_attributes))
    }

    pub fn record(&mut self, sides: Sides<'a>, outcome: Outcome) {
        match outcome {
            Outcome::Proven(proof) => self.add_proof(sides.path, &proof),
            Outcome::Ignored => self.explained.push(("export-ignore", sides.path)),
            Outcome::Directory => {}
            Outcome::FilledSubmodule => self.filled.extend(sides.listed),
            Outcome::Skipped => self.skipped += 1,
            Outcome::Differs(ways, proof) => {
                if let Some(proof) = proof {
                    self.add_proof(sides.path, &proof);
                }
                self.add_differences(sides, ways);
            }
            Outcome::Unexplained(ways) => {
                self.lacks_attributes = true;
                self.unexplained.push(sides.path);
                self.add_differences(sides, ways);
            }
            Outcome::Unread => self.unread += 1,
        }
    }

    fn add_differences(&mut self, sides: Sides<'a>, ways: Vec<How>) {
        for how in ways {
            self.certain += usize::from(!matches!(how, How::Undecided(_)));
            self.differences.push(Difference { sides, how });
        }
    }

    fn add_proof(&mut self, path: &'a [u8], proof: &Proof) {
        self.proven += 1;
        self.explained.extend(proof.conversions().iter().map(|&reason| (reason, path)));
    }
}
