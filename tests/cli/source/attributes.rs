//! `.gitattributes` and `working-tree-encoding` mean what they mean to `git archive`.

use super::Scene;

/// Commits the files as they are. `git add` would refuse or convert them.
const COMMIT_AS_IS: &str = "export GIT_ATTR_SOURCE=$(git mktree </dev/null)";

fn scene_with(files: &str) -> Scene {
    let scene = Scene::new("");
    std::fs::write(scene.path("files.sh"), files).unwrap();
    scene.sh(&format!("repo '. ../files.sh; {COMMIT_AS_IS}'"));
    scene.sh("unpack");
    scene
}

#[test]
fn only_the_lines_that_git_reads_can_leave_a_file_out() {
    // Each with whether Git obeys the line on README.
    for (write, is_obeyed) in [
        (r"printf '\xef\xbb\xbfREADME export-ignore\n'", false),
        (r"printf '\xff\xfeREADME export-ignore\n'", false),
        (r"printf '\xef\xbb\xbf\nREADME export-ignore\n'", true),
        (r"printf '%-2047s\n' 'README export-ignore'", true),
        (r"printf '%-2047s\r\n' 'README export-ignore'", false),
        (r"printf '%2048s\n' 'README export-ignore'", false),
        (r"printf '%2048s\nREADME export-ignore' x", true),
        (r"printf '# \0\nREADME export-ignore\n'", false),
        (r"printf 'README export-ignore\0 -export-ignore\n'", true),
        (r#"echo '"README\000x" export-ignore'"#, true),
        (r#"echo 'README export-ignore'; echo '"README\000" -export-ignore'"#, false),
        (r#"echo '"[attr] gone" export-ignore'; echo README gone"#, true),
        (r#": >' '; echo '" " export-ignore'"#, false),
    ] {
        let scene = scene_with(&format!("({write}) >.gitattributes"));
        assert_eq!(scene.path("p/README").exists(), !is_obeyed, "{write}");
        scene.check("--rev v1 p").fails(0, &[]);
        if !is_obeyed {
            scene.sh("rm p/README");
            scene.check("--rev v1 p").fails(1, &["missing-file README"]);
        }
    }
}

#[test]
fn an_attribute_file_of_100_mib_is_not_read() {
    let scene =
        scene_with("echo README export-ignore >.gitattributes; truncate -s 100M .gitattributes");
    scene.sh("rm p/README");
    scene.check("--rev v1 p").fails(1, &["missing-file README"]);
}

#[test]
fn encodings_have_the_tables_of_iconv() {
    let scene = scene_with(
        "for pair in CP437=für CP850=Øre ISO-8859-9=dağ WINDOWS-1252=5€ KOI8-R=да SHIFT-JIS=日本 \
             CP932=① EUC-KR=한 GBK=汉 BIG5=漢 ISO-2022-JP=日本 UTF-16=é UTF-32LE=é; do
             echo ${pair#*=} >${pair%=*}; echo ${pair%=*} working-tree-encoding=${pair%=*}
         done >.gitattributes",
    );
    let checked = scene.check("--rev v1 p");
    let converted =
        &checked.passes_as("git-archive")["source"]["explained"]["working-tree-encoding"];
    assert_eq!(converted.as_array().unwrap().len(), 13);
    scene.sh(r"printf 'f\x84r\n' >p/CP437");
    scene.check("--rev v1 p").fails(1, &["changed-content CP437"]);
}

#[test]
fn a_character_that_iconv_lacks_leaves_the_file_unconverted() {
    // The web reads each first name as the second, which has the character.
    for (name, kindred, text) in
        [("ISO-8859-9", "CP1254", "€"), ("SHIFT-JIS", "CP932", "①"), ("GB2312", "GBK", "漢")]
    {
        let scene = scene_with(&format!(
            "echo {text} >a; printf 'a working-tree-encoding={name}\nrun export-ignore' >.gitattributes"
        ));
        scene.check("--rev v1 p").passes_as("git-archive");
        scene.sh(&format!("iconv -f UTF-8 -t {kindred} r/a >p/a"));
        scene.check("--rev v1 p").fails(1, &["changed-content a"]);
    }
}
