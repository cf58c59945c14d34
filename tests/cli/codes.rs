//! Every code comes out of a real run, with its class and that class's exit status.

use git_crosscheck::{Class, Code};

use crate::support::*;

/// `edit RESPONSE SED FLAGS` checks a changed copy of a real response, and `text` any other text.
/// `tree SCRIPT FLAGS` checks the files of `v1`, in `p`, after the script has changed them.
/// `lose REVISION RESPONSE FLAGS` checks a response against a clone that has all but one object.
/// `lamp SCRIPT FLAGS` checks a real crate after the script has changed its files.
/// `locked LOCK SED FLAGS` checks a changed copy of a real lock file, and `lantern SED` one of Cargo's.
/// `new` goes into a new repository, and `dump_of ID` checks a dump that names that commit there.
const PRELUDE: &str = r#"
    repo=$EDGE/repo.git
    id() { git --no-replace-objects -C $repo rev-parse "$1"; }
    dumps() { git-crosscheck dumps --format json --repo $repo "$@"; }
    archive() { git-crosscheck source --format json --repo $repo "$@"; }
    table() { printf "$1" >t.csv; git-crosscheck table --format json --repo $repo t.csv "${@:2}"; }
    edit() { sed -E "$2" $EDGE/$1.json >x.json; dumps x.json "${@:3}"; }
    text() { printf %s "$1" >x.json; dumps x.json; }
    unpack() { mkdir p; tar xf $EDGE/archive/gitiles-v1.tar -C p; }
    tree() { unpack; (cd p; eval "$1"); archive --rev v1 p "${@:2}"; }
    lose() {
        cp -r $repo c; rm -f c/objects/pack/*
        git -C $repo cat-file --batch-all-objects --batch-check='%(objectname)' | grep -v $(id $1) |
            git -C $repo pack-objects -q --window=0 $PWD/c/objects/pack/pack >/dev/null
        repo=c; dumps $EDGE/$2.json "${@:3}"
    }
    locks=$EDGE/../locks
    locked() { cp -r $locks/cargo/{Cargo.toml,member} .; sed -E "$2" $locks/$1 >x; git-crosscheck packages --format json x "${@:3}"; }
    lantern() { locked cargo/Cargo.lock "$1" --from $locks/files "${@:2}"; }
    recording() { printf 'git-crosscheck accept 1\n%s repository a/b\n' $1 >known; lantern '' --accept known; }
    forge() { grep -F -m1 "$2\": " $EDGE/../forges/$1.json | sed -E "s/^/{/; s/,?$/}/; ${3-}" >x.json; dumps x.json; }
    gitlab_diff() {
        printf '[{"diff": "%s", "old_path": "f", "new_path": "%s", "new_file": false, "renamed_file": %s, "deleted_file": false}]' "$@" >$(id @).json
        dumps $(id @).json
    }
    orphans() {
        git -C $repo log -1 $modify --format='[{"id": "%H", "short_id": "%h", "parent_ids": [], "message": "%s",
            "author_name": "%an", "author_email": "%ae", "authored_date": "%aI",
            "committer_name": "%cn", "committer_email": "%ce", "committed_date": "%cI"}]'
    }
    new() { git init -q --template= r; cd r; repo=.; }
    commit() { git add -A; git commit -qm "$1" --allow-empty; git tag $1; }
    put() { git hash-object -w --literally --stdin -t $1; }
    dump_of() { edit commits/root "s/(\"commit\": ).*/\1\"$1\",/"; }
    lamp() {
        git clone -q $EDGE/../packages/cargo/repo.bundle r; repo=r
        tar xf $EDGE/../packages/cargo/lamp-1.2.0.today.crate; mv lamp-1.2.0 p
        (cd p; eval "$1"); archive p "${@:2}"
    }
    other=$(printf %040d 1) root=$(sed -En 's/.*"commit": "(.*)".*/\1/p' $EDGE/commits/root.json)
    modify=ccea3f3e6d4b204fb9e0dcb6168aad71b820a682
"#;

/// A script for each code but those of [`ELSEWHERE`].
#[rustfmt::skip]
const CASES: &[(&str, &str)] = &[
    ("wrong-ancestry", r#"table "sha,fix\n$modify,$modify" --column lacks=fix"#),
    ("bad-row", r#"table "sha\n$modify\n$modify,x""#),
    ("bad-column", r#"table "id\n$modify""#),
    ("unmapped-column", r#"table "sha,date\n$modify,2020""#),
    ("ambiguous-id", r#"new; for n in $(seq 900); do printf 'commit refs/heads/main\ncommitter a <a> %s +0000\ndata 0\n' $n; done | git fast-import --quiet
        table "sha\n$(git rev-list main | cut -c-4 | sort | uniq -d)""#),
    ("wrong-commit", "dump_of $modify"),
    ("wrong-object-type", "dump_of $(id v1^{tree})"),
    ("wrong-tree", r#"edit commits/modify "s/13f54c4a[0-9a-f]*/$other/""#),
    ("wrong-parents", r#"edit commits/modify "s/5e495440[0-9a-f]*/$other/""#),
    ("dropped-parents", "dumps $EDGE/log/follow.json"),
    ("wrong-person", r#"edit commits/modify '/"author"/,/}/d'"#),
    ("wrong-name", "edit commits/modify s/Tobin/Robin/"),
    ("wrong-email", "edit commits/modify s/tobin@/robin@/"),
    ("wrong-time", "edit commits/modify s/07:51/07:52/"),
    ("wrong-message", r#"edit commits/modify '/"message"/s/modify/other/'"#),
    ("wrong-type", r#"edit commits/modify '/"type"/s/modify/add/'"#),
    ("wrong-path", "edit commits/modify /new_path/s/lantern/lamp/"),
    ("wrong-id", "edit commits/modify s/d9fc73e7/00000000/"),
    ("wrong-mode", "edit commits/modify /new_mode/s/33188/33261/"),
    ("wrong-placeholder", "edit commits/add s,/dev/null,nothing,"),
    ("wrong-score", "edit commits/exact-rename '/score/s/100/99/'"),
    ("missing-change", r#"edit commits/modify '/^    \{/,/^    }/d'"#),
    ("invented-change", r#"text "$(sed /tree_diff/Q $EDGE/commits/merge.json; sed -n '/tree_diff/,$p' $EDGE/commits/add.json)""#),
    ("repeated-change", r#"edit commits/add '/^    \{/,/^    }/H; /^    }/{G; s/}/},/}'"#),
    ("impossible-rename", r#"edit commits/add '/"type"/s/add"/rename", "score": 100/; s,/dev/null,gone,; /old_mode/s/0/33188/'"#),
    ("unpaired-rename", r#"edit commits/exact-rename '/"type"/s/rename/delete/; s/"score": 100/"x": 0/
        /old_path/a "new_id": "'${other/1/0}'", "new_mode": 0, "new_path": "/dev/null"}, {"type": "add",
        /new_path/a "old_id": "'${other/1/0}'", "old_mode": 0, "old_path": "/dev/null",'"#),
    ("wrong-order", r#"edit tree/long '5,11{H;d}; 18G' --strict"#),
    ("wrong-pairing", "dumps --strict --rename-limit 200 $EDGE/commits/limit-400-adds.json"),
    ("missing-entry", "edit tree/long 5,11d"),
    ("invented-entry", "edit tree/long '5,11H; 11G'"),
    ("wrong-size", "edit tree/long /size/s/424/425/"),
    ("wrong-target", "edit tree/long /target/s/manual/draft/"),
    ("wrong-tag", r#"edit refs/tags "s/$modify/$root/""#),
    ("wrong-peeled", "edit refs/one s/f8feebf0/00000000/"),
    ("misfiled", "cp $EDGE/commits/root.json $modify.json; dumps $modify.json"),
    ("not-covered", "dumps --covers $modify $EDGE/commits/root.json"),
    ("only-in-log", "dumps --covers $root $EDGE/log/reverse.json $EDGE/log/page-last.json"),
    ("extra-file", "tree 'touch new'"),
    ("missing-file", "tree 'rm src/lantern.c'"),
    ("changed-content", "tree 'echo >>src/lantern.c'"),
    ("wrong-executable-bit", "tree 'chmod +x src/lantern.c'"),
    ("wrong-kind", "tree 'rm src/lantern.c; ln -s x src/lantern.c'"),
    ("wrong-link-target", "tree 'ln -sfn draft.txt docs/latest'"),
    ("wrong-embedded-commit", "archive --rev light $EDGE/archive/git-archive-v1.zip"),
    ("wrong-package", "lamp : --path plain"),
    ("wrong-version", "lamp 'sed -i s/1.2.0/1.3.0/ Cargo.toml'"),
    ("changed-manifest", "lamp 'sed -i s/2018/2021/ Cargo.toml'"),
    ("changed-metadata", "lamp 'sed -i s/crates/other/ .cargo_vcs_info.json'"),
    ("changed-lock", "lamp 'sed -i s/1.0.15/1.0.14/ Cargo.lock'"),
    ("unsafe-path", "unpack; touch p/x; archive --rev v1 <(tar cP --transform s,^p/x,../x, p)"),
    ("repeated-name", "unpack; archive --rev v1 <(tar c --hard-dereference p p/src/lantern.c)"),
    ("outside-top-directory", "unpack; touch x; archive --rev v1 <(tar c p x)"),
    ("respelled-name", r"tree 'mv src/lantern.c src\\lantern.c'"),
    ("packaging-leftover", "unpack; archive --rev v1 <(tar c p p/src/lantern.c)"),
    ("wrong-form", "tree : --form crate"),
    ("special-file", "tree 'mkfifo fifo'"),
    ("setuid-bit", "tree 'chmod u+s src/lantern.c'"),
    ("hidden-data", "archive --rev v1 <(cat $EDGE/archive/gitiles-v1.tar; echo more)"),
    ("ambiguous-member", "unpack; archive --rev v1 <(tar c --format pax --pax-option size=0 p)"),

    ("unreadable", "dumps absent.json"),
    ("corrupt-archive", "archive --rev v1 <(head -c 500 $EDGE/archive/gitiles-v1.tgz)"),
    ("unread-commit", "git -C $repo log -1 --parents $modify >t; git-crosscheck table --format json --repo $repo t"),
    ("unread-remainder", "dumps --allow limit-exceeded --max-document-size 100 $EDGE/commits/root.json"),
    ("limit-exceeded", "dumps --max-document-size 100 $EDGE/commits/root.json"),
    ("empty-file", "text ''"),
    ("broken-json", "edit commits/modify 's/33188,/33188;/'"),
    ("cut-off", "edit commits/modify 10q"),
    ("html-page", "text '<html><title>Sign in</title></html>'"),
    ("server-error", "text 'Too Many Requests'"),
    ("text-format", "dumps $EDGE/text/commit.txt"),
    ("github-response", r#"text '{"sha": "'$root'", "commit": {}}'"#),
    ("unknown-document", "text 'These are our dumps.'"),
    ("missing-key", "edit commits/modify /old_mode/d"),
    ("repeated-key", "edit commits/modify /old_mode/p"),
    ("bad-value", "edit commits/modify s/d9fc73e7//"),
    ("bad-revision", "dumps --covers typo $EDGE/commits/root.json"),
    ("no-revision", "archive - <$EDGE/archive/gitiles-v1.tar"),
    ("no-such-directory", "tree : --path typo"),
    ("ambiguous-accept", "sed /old_mode/d $EDGE/commits/add.json >x; dumps --write-accept known x >/dev/null || :
        cp x $root; cp x $modify; dumps --accept known $root $modify"),
    ("nothing-checked", "mkdir empty; dumps empty"),

    ("missing-commit", "dump_of $other"),
    ("missing-parent", "lose $modify^ commits/modify"),
    ("missing-tree", "lose $modify:src commits/modify"),
    ("missing-blob", "lose $modify:src/lantern.c commits/modify --deep"),
    ("missing-object", "lose refs/tags/v1 refs/one"),
    ("damaged-object", "new; commit a; mkdir -p .git/objects/00
        cp .git/objects/$(id a | sed 's,..,&/,') .git/objects/00/${other:2}; dump_of $other"),
    ("malformed-object", "new; dump_of $(echo junk | put commit)"),
    ("object-too-large", r#"new; tree=$(printf "100644 blob $(echo | put blob)\tf" | git mktree)
        for _ in {1..3}; do tree=$(printf "040000 tree $tree\t%04000d\n" {1..100} | git mktree); done
        archive --rev $(git commit-tree -m wide $tree) $EDGE/archive/gitiles-v1.tar"#),
    ("unreadable-refs", "cp -r $repo c; repo=c; : >c/refs/tags/v1; dumps $EDGE/refs/one.json"),
    ("wrong-patch", "forge github/commits $root s/Lantern/Lamp/"),
    ("wrong-count", r#"forge github/commits $root 's/"total": /&1/'"#),
    ("wrong-content", "forge gitea/files blobs/$(id v1:README.md) s/IyBM/IyBN/"),
    ("wrong-signature", "forge github/commits $(id v1^^2) s/=AAAA/=BBBB/"),
    ("wrong-range", r#"forge github/pushes hooks/push 's/"forced": false/"forced": true/'"#),
    ("unproven-count", r#"forge gitea/commits $modify 's/"stats":.*/"stats":{"total":8,"additions":4,"deletions":4}}}/'"#),
    ("unproven-patch", r"new; echo >f; commit a; printf '\351\n' >f; commit b; gitlab_diff '@@ -1 +1 @@\n-\n+é\n' f false"),
    ("unproven-rename", "new; seq 10 99 >f; commit a; rm f; seq 90 170 >g; commit b; gitlab_diff '' g true"),
    ("unknown-page-size", "forge gitlab/pages page=1 s/per_page/x/"),
    ("no-commit-named", "forge gitlab/diffs $root/diff s/$root/main/"),
    ("partial-list", "forge gitlab/pages page=1"),
    ("note-differs", r#"edit commits/note '/"notes"/s/: "/: "Not /'"#),
    ("note-not-fetched", "git clone -q --bare $repo c; repo=c; dumps $EDGE/commits/note.json"),
    ("no-tree-diff", "edit commits/modify '/tree_diff/,/^  ]/d; /message/s/,$//'"),
    ("ref-moved", r#"text '{"refs/heads/main": {"value": "'$root'"}}'"#),
    ("ref-not-fetched", "edit refs/one s/v1/v9/"),
    ("unknown-time-zone", "dumps $EDGE/commits-los-angeles/root.json"),
    ("unsupported-encoding", r#"new; tree=$(git mktree </dev/null)
        id=$(printf "tree $tree\nencoding ISO-2022-CN\n\n\351" | put commit)
        text '{"commit": "'$id'", "tree": "'$tree'", "parents": [], "message": "é", "tree_diff": []}'"#),
    ("unsupported-document", "dumps $EDGE/blame/source.json"),
    ("range-cut-short", "lose $root commits/modify --covers $modify --allow not-covered"),
    ("unreachable-commit", "new; touch f; commit a
        archive <(git archive $(git commit-tree -m fork a^{tree}))"),
    ("unproven-expansion", "new; echo 'v export-subst' >.gitattributes; echo '$Format:%ar$' >v
        commit a; archive <(git archive a)"),
    ("unproven-lock", "lamp 'rm .cargo_vcs_info.json; cd ../r; git rm -q Cargo.lock; commit a' --rev a"),
    ("unproven-metadata", "new; cp -R $EDGE/../packages/python/projects/legacy/* .
        sed -i 's/install_requires=/&read() + /' setup.py*; commit v1.2.3
        archive $EDGE/../packages/python/dist/demo_legacy-*.whl"),
    ("submodule-not-checked", "new; touch f; git add f; git update-index --add --cacheinfo 160000,$other,lib
        git commit -qm a; mkdir lib; touch lib/x; archive --rev main <(tar c f lib)"),

    ("wrong-checksum", "lantern '/^checksum/y/1234/2341/'"),
    ("not-the-locked-package", "lantern s/lantern/lamp/"),
    ("wrong-repository", "recording cargo:lantern"),
    ("unknown-input", "lantern 1i["),
    ("package-not-found", "locked cargo/Cargo.lock ''"),
    ("files-not-found", "locked python/uv.lock '' --from $locks/files/*.whl"),
    ("wrong-entry", r#"locked npm/package-lock.json '/"integrity"/i "bin": "index.js",' --from $locks/files"#),
    ("unlocked-dependency", r#"locked npm/package-lock.json '/"alias":/i "wax": "1",'"#),
    ("unsupported-lock-file", "git init -q; touch mix.lock; git add mix.lock; git-crosscheck packages --format json"),
    ("unknown-field", "lantern '/^checksum/i build = true'"),
    ("no-checksum", "lantern /^checksum/d"),
    ("unreadable-entry", "lantern s/1.1.0/one/"),
    ("unpinned-source", "lantern s/registry[+]/git+/"),
    ("no-repository", r#"mkdir package; echo '{"name": "a", "version": "1.0.0"}' >package/package.json
        tar czf a.tgz package/*; git-crosscheck packages --format json a.tgz"#),
    ("no-code", r#"mkdir package; echo '{"name": "a", "version": "1.0.0"}' >package/package.json; touch package/index.d.ts
        tar czf a.tgz package/*; git-crosscheck packages --format json a.tgz"#),
    ("unpinned-repository", "recording cargo:lamp"),
    ("no-clone", "lantern ''"),

    ("empty-column", r#"table "sha,author_name\n$modify,\n$modify,""#),
    ("tag-elsewhere", r#"new; echo '{"name": "a", "version": "1.0.0"}' >package.json; commit v1.0.0; commit later
        git archive --prefix=package/ 'HEAD^{tree}' >a.tar; archive --rev HEAD a.tar"#),
    ("unproven-omission", r#"new; printf '[build-system]\nbuild-backend="rare"\n[project]\nname="a"\nversion="1"\n' >pyproject.toml
        touch data; commit v1; mkdir a-1; cp pyproject.toml a-1; printf 'Name: a\nVersion: 1\n' >a-1/PKG-INFO; archive a-1"#),
    ("unproven-value", r#"orphans >x.json; dumps x.json"#),
    ("known-false-value", r#"mkdir merge_requests; orphans >merge_requests/x.json; dumps merge_requests/x.json"#),
    ("unknown-key", r#"edit commits/modify '/"message"/i "fetched": 1,'"#),
    ("empty-answer", "dumps $EDGE/log/empty.json $EDGE/commits/root.json"),
    ("subdirectory-listing", "dumps $EDGE/tree/recursive-subdirectory.json"),
    ("filed-under-abbreviation", "cp $EDGE/commits/root.json ${modify::8}.json; dumps ${modify::8}.json"),
    ("untagged-commit", "archive <(git -C $repo archive $root)"),
    ("dirty-work-tree", r#"lamp "sed -i '/sha1/i \"dirty\": true,' .cargo_vcs_info.json""#),
    ("stale-accept", r"printf 'git-crosscheck accept 1\nextra-file x\n' >known; tree : --accept known"),
];

/// The codes that no quick run produces.
///
/// - No test produces `hash-collision` from a run, since that takes the outcome of a SHA-1 attack.
///   A unit test in `src/source/archive/scan.rs` starts from the hasher's refusal instead.
/// - `too-many-findings` has the slow test below, which runs with `--ignored`.
const ELSEWHERE: [Code; 3] = [Code::Cancelled, Code::HashCollision, Code::TooManyFindings];

#[track_caller]
fn assert_produces(code: Code, script: &str) {
    let run = Scratch::new().try_sh(&format!("{PRELUDE}\n{script}"));
    let found: Vec<_> = run.codes().into_iter().zip(run.each("class")).collect();
    assert!(found.contains(&(code.to_string(), code.class().to_string())), "{code}: {found:?}");
    let status = match code.class() {
        Class::Mismatch => 1,
        Class::Invalid => 2,
        Class::Unverifiable => 3,
        Class::Warning => 0,
    };
    assert_eq!(run.status, status, "{code}: {found:?}");
}

#[test]
fn every_code_is_produced() {
    assert_eq!(CASES.len() + ELSEWHERE.len(), Code::ALL.len(), "each code needs one case");
    for &code in Code::ALL.iter().filter(|code| !ELSEWHERE.contains(code)) {
        let case = CASES.iter().find(|(name, _)| *name == code.name());
        assert_produces(code, case.unwrap_or_else(|| panic!("{code} has no case")).1);
    }
}

#[test]
#[ignore = "slow: makes 1.1 million findings"]
fn too_many_findings_is_produced() {
    let junk = "{}\n".repeat(1_100_001);
    let report = check_bytes(EDGE_REPO, junk, |_| {});
    assert_eq!(report.findings.last().unwrap().code, Code::TooManyFindings);
    assert_eq!(report.verdict, git_crosscheck::Verdict::Invalid);
}
