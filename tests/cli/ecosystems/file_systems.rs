//! Packages from a checkout that has no modes, or no symlinks.

use git_crosscheck::Input;

use super::{check, failures};
use crate::support::Scratch;

/// The failures of a crate that is packed from a checkout after `edit`.
fn packed_after(edit: &str) -> String {
    let scratch = Scratch::new();
    scratch.sh(&format!(
        r#"git init -q r; cd r; mkdir -p a/src; echo terms | tee LICENSE >blocked.txt; touch a/src/lib.rs a/Cargo.lock
        printf '[package]\nname = "a"\nversion = "1.0.0"\n' >a/Cargo.toml; ln -s ../LICENSE ../blocked.txt a
        git add -A; git commit -qm a; git tag v1.0.0
        cp -RL a ../a-1.0.0; cd ../a-1.0.0; cp Cargo.toml Cargo.toml.orig; {edit}
        cd ..; tar -czf a-1.0.0.crate a-1.0.0"#
    ));
    let input = Input::Path(scratch.path("a-1.0.0.crate"));
    failures(&check(&scratch.path("r"), input, |_| {})).join(", ")
}

#[test]
fn modes_say_nothing_where_every_file_is_executable() {
    let all = "chmod -R 755 .; chmod 644 Cargo.toml Cargo.lock";
    assert_eq!(packed_after(all), "");
    assert_eq!(packed_after(&format!("{all}; echo 1 >src/lib.rs")), "changed-content a/src/lib.rs");
    assert_eq!(packed_after("chmod +x src/lib.rs"), "wrong-executable-bit a/src/lib.rs");
}

#[test]
fn only_a_document_may_be_the_text_of_its_link() {
    assert_eq!(packed_after("printf ../LICENSE >LICENSE"), "");
    assert_eq!(packed_after("printf ../OTHER >LICENSE"), "changed-content a/LICENSE");
    assert_eq!(packed_after("printf ../blocked.txt >blocked.txt"), "wrong-kind a/blocked.txt");
}
