//! What looks like a failed download or a stale file, and must survive all the same.

use crate::support::*;

#[test]
fn text_that_no_server_sent_is_copied_as_it_is() {
    let scratch = Scratch::with_three_commits();
    for (extension, content) in [
        ("txt", "echo 'Not found in the release branch, backport by hand'"),
        ("txt", "echo '500 lines of login code'"),
        ("json", r#"echo '{"error":"off by one","reviewer":"me"}'"#),
        ("json", r"head -c 150 good/$c2.json; printf '\nmy note\n'"),
        ("json", r"head -n 3 good/$c2.json; echo 'my note'; tail -n +4 good/$c2.json"),
        ("json", "echo 'Not Found'; gzip <good/$c3.json"),
    ] {
        let script = format!(
            "rm -rf in out; mkdir in; {{ {content}; }} >in/$c2.{extension}
            dumps --repo r in --repair-to out"
        );
        scratch.on_commits(&script).exits(2);
        scratch.sh("diff -r in out");
    }
}

#[test]
fn force_replaces_neither_the_bundle_nor_the_accept_file() {
    for (make, flags) in [
        ("git -C r bundle create -q ../out/precious main", "--repo out/precious"),
        ("echo 'git-crosscheck accept 1' >out/precious", "--repo r --accept out/precious"),
    ] {
        let scratch = Scratch::with_three_commits();
        scratch.sh(&format!("mkdir out; {make}; cp out/precious before; echo old >good/precious"));
        let script = format!("dumps {flags} good --exclude precious --repair-to out --force");
        scratch.on_commits(&script).exits(2);
        scratch.sh("cmp before out/precious");
    }
}

#[test]
fn no_output_replaces_an_object_of_an_alternate() {
    let scratch = Scratch::with_three_commits();
    scratch.sh("cp -r r/.git/objects pool; git init -q --bare c; echo $PWD/pool >c/objects/info/alternates");
    scratch.on_commits("dumps --repo c good -o pool/${c1:0:2}/${c1:2}").exits(2);
    let repair = "mkdir good/${c1:0:2}; echo old >good/${c1:0:2}/${c1:2}
        dumps --repo c good --include '*.json' --repair-to pool --force";
    scratch.on_commits(repair).exits(2);
    scratch.on_commits("git -C c cat-file -p $c1").exits(0);
}

#[test]
fn an_excluded_link_that_dangles_is_kept_as_its_target() {
    let scratch = Scratch::with_three_commits();
    scratch.sh("ln -s ../../elsewhere good/latest; tar cf a.tar good");
    scratch.on_commits("dumps --repo r a.tar --exclude latest --repair-to out").exits(0);
    assert_eq!(scratch.read("out/good/latest"), "../../elsewhere");
}
