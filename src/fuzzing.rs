//! The body of the fuzz target that needs private types. Tests build it too, so it cannot go stale.

use std::sync::LazyLock;

use gix::bstr::ByteSlice;

use crate::check::{self, Quota, Rigor};
use crate::dumps::dialect;
use crate::dumps::json::{self, Reading};
use crate::export::{self, Style};
use crate::jgit::DEFAULT_RENAME_LIMIT;
use crate::repo::{Edit, ObjectId, ObjectKind, Reader, Repository};

const SEPARATOR: &str = "\n--\n";

static EDGE: LazyLock<Repository> = LazyLock::new(|| {
    Repository::open(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/edge/repo.git"))
        .expect("the fixture is a clone")
});

/// Makes a commit of `data`, and asserts that its export verifies. Returns whether it has one.
///
/// The parts of `data` are the commit after its `tree` line, a delta, two blobs, two subtrees, the
/// parent's tree and the commit's. In a tree, twenty times a digit is the id of that earlier object.
pub fn objects(data: &[u8]) -> bool {
    use ObjectKind::{Blob, Commit, Tree};
    let mut parts = data.split_str(SEPARATOR);
    let mut part = || parts.next().unwrap_or_default();
    let (headers, delta) = (part(), part());
    crate::repo::try_delta(data, delta);

    let mut reader = EDGE.reader(1);
    let mut ids: Vec<ObjectId> = Vec::new();
    for kind in [Blob, Blob, Tree, Tree, Tree, Tree] {
        let with_id =
            |data: Vec<u8>, (digit, id): (u8, &ObjectId)| data.replace([digit; 20], id.as_slice());
        ids.push(reader.add_in_memory(kind, (b'0'..).zip(&ids).fold(part().to_vec(), with_id)));
    }
    let (old, new) = (ids[4], ids[5]);
    let parent = reader.add_in_memory(Commit, format!("tree {old}\n\n").into());
    let start = format!("tree {new}\nparent {parent}\n");
    let commit = reader.add_in_memory(Commit, [start.as_bytes(), headers].concat());
    replay(&mut reader, old, new);

    let Ok(dump) = export::dump(&mut reader, commit, None, DEFAULT_RENAME_LIMIT, Style::Indented)
    else {
        return false;
    };
    let json = json::parse(&dump, usize::MAX).ok().expect("an export is JSON");
    let (reading, filing) = (Reading::new(|_| false), check::Filing::Name(""));
    let origin = dialect::Origin { filing, url: None, is_alone: true, find_commit: &mut |_| None };
    let document =
        dialect::read(reading.root(&json), origin, None).expect("an export is a document");
    let rigor = Rigor { deep: false, strict: Some(DEFAULT_RENAME_LIMIT), time_zone: None };
    let findings = check::check(
        std::slice::from_mut(&mut reader),
        &rigor,
        &Quota::default(),
        document.rules,
        &document.claims,
    )
    .findings;
    let is_refuted = findings.iter().any(|finding| finding.class == crate::Class::Mismatch);
    assert!(!is_refuted, "{}\n{findings:#?}", dump.as_bstr());
    true
}

fn replay(reader: &mut Reader<'_>, old: ObjectId, new: ObjectId) {
    let mut files = Vec::new();
    let _ = reader.walk_differences(old, new, |found| {
        for (node, is_in_new) in [(found.old, false), (found.new, true)] {
            let file = node.filter(|node| !node.is_tree());
            files.extend(file.map(|node| (found.path.to_vec(), node, is_in_new)));
        }
        true
    });
    let edits = files.iter().map(|(path, node, is_in_new)| Edit {
        path,
        node: *node,
        is_in_new: *is_in_new,
    });
    // A reader declines its first replays.
    (0..100).for_each(|_| drop(reader.replay(old, old, std::iter::empty())));
    // Nothing is built towards a tree that is at hand.
    reader.replay(old, ObjectId::null(old.kind()), edits);
}

#[test]
fn the_target_gets_as_far_as_checking_an_export() {
    let tree = |name: &str| format!("100644 {name}\0{}", "0".repeat(20));
    let parts = ["author A <a> 1 +0000\n\nMove", "", "text", "", "", "", &tree("a"), &tree("b")];
    assert!(objects(parts.join(SEPARATOR).as_bytes()));
}
