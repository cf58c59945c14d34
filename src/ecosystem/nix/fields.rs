//! The fields of `flake.lock`.

use crate::fields::{NoClaim, Proven, Table, no_claim, proven};

pub const ALL: &[&Table] = &[TOP, ROOT, NODE, FORGE, GIT, OTHER];

const ONLY_IN_LOCKED: &str = "`original` has none, and Nix can do without";
const REV: Proven = proven("rev").optional("`original` need not name one");
const REF: Proven = proven("ref").except("a branch's name").optional("the default branch");
const DIR: Proven = proven("dir").or_none();
const NAR_HASH: Proven = proven("narHash").optional(ONLY_IN_LOCKED);
const LAST_MODIFIED: Proven = proven("lastModified").optional(ONLY_IN_LOCKED);
const INPUTS: NoClaim = no_claim(&["inputs"], "they lead only to nodes, and each node is checked");

pub const TOP: &Table = &Table {
    name: "the lock file",
    proven: [proven("version"), proven("root"), proven("nodes")],
    no_claim: &[],
};

pub const ROOT: &Table = &Table { name: "the root node", proven: [], no_claim: &[INPUTS] };

pub const NODE: &Table = &Table {
    name: "a node",
    proven: [proven("locked"), proven("original")],
    no_claim: &[
        INPUTS,
        no_claim(&["flake"], "it does not change what is fetched"),
        no_claim(&["parent"], "it says which flake a relative path is in"),
    ],
};

pub const FORGE: &Table = &Table {
    name: "a `github`, `gitlab` or `sourcehut` input",
    proven: [
        proven("type"),
        proven("host").or_none(),
        proven("owner"),
        proven("repo"),
        REV,
        REF,
        DIR,
        NAR_HASH,
        LAST_MODIFIED,
    ],
    no_claim: &[],
};

pub const GIT: &Table = &Table {
    name: "a `git` input",
    proven: [
        proven("type"),
        proven("url"),
        REV,
        REF,
        DIR,
        proven("submodules").or_none(),
        NAR_HASH,
        LAST_MODIFIED,
        proven("revCount").optional("a shallow input has none"),
    ],
    no_claim: &[
        no_claim(&["shallow", "allRefs", "name"], "it does not change the content"),
        no_claim(&["lfs", "exportIgnore"], "if it changes the content, the hash is unverifiable"),
        no_claim(
            &["verifyCommit", "keytype", "publicKey", "publicKeys"],
            "it can only make Nix refuse the commit",
        ),
    ],
};

pub const OTHER: &Table = &Table {
    name: "any other input",
    proven: [proven("type"), proven("path"), REV, REF],
    no_claim: &[
        no_claim(&["id"], "the user's registry says what it stands for"),
        no_claim(
            &["url", "dir", "name", "unpack", "narHash", "lastModified", "revCount"],
            "such an input is an `unpinned-source`, whose accept line has its URL and its hash",
        ),
    ],
};
