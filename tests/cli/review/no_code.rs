//! Packages with only declarations and documents.

use super::{Project, failures};

/// `types VERSION` leaves such a package in `package`. No commit has it.
const TYPES: &str = r#"
    name=@types/wick
    types() {
        rm -rf package; put package/index.d.ts "// $1"; put package/README.md Types; put package/LICENSE MIT
        manifest $1 >package/package.json
    }
"#;

#[test]
fn it_fails_by_default_and_needs_no_clone_once_it_is_waived() {
    let project = Project::after(&format!(
        "release 1.2.0; rm -r package/dist; lock lamp; {TYPES} url=$url-types; types 1.0.0; lock old; types 1.0.1; lock new"
    ));
    assert_eq!(failures(&project.run("gate lamp old").exits(3)), ["no-code"]);
    project.run("gate --write-accept known lamp old").exits(3);
    assert_eq!(project.lines(), ["npm:@types/wick no-code holds declarations"]);
    for waiver in ["--allow no-code", "--accept known", "--write-accept known"] {
        let run = project.run(&format!("git-crosscheck packages --format json --fetch --clones own --from files {waiver} lamp new"));
        assert_eq!(run.exits(0).count("waived"), 1, "{waiver}");
        assert_eq!(project.run("cd own/example.org/glow; ls -d *.git").stdout, "lamp.git\n");
        project.run(&format!("gate --since old {waiver} new")).exits(0);
    }
    assert_eq!(failures(&project.run("gate --allow no-code new")), ["nothing-checked"]);
}

#[test]
fn one_that_is_proven_or_accepted_as_before_has_no_such_finding() {
    let project = Project::after(&format!(
        "{TYPES} types 1.0.0; cp package/* repo; publish 1.0.0; lock good; put package/more.d.ts ''; lock more"
    ));
    assert_eq!(project.run("gate good").exits(0).count("verified"), 1);
    assert_eq!(failures(&project.run("gate more")), ["extra-file more.d.ts", "no-code"]);
    project.run("put known 'git-crosscheck accept 1' 'npm:@types/wick extra-file more.d.ts'; gate --accept known more").exits(0);
}

#[test]
fn only_what_is_known_to_be_harmless_is_no_code() {
    let project = Project::after("release 1.2.0; rm -r package/dist; pack lamp.tgz");
    let passes = |fields: &str, edit: &str| {
        let script =
            format!("{TYPES} fields='{fields}'; types 1.0.0; (cd package; {edit}); pack new.tgz");
        project.run(&format!("{script}; gate --allow no-code lamp.tgz new.tgz")).status == 0
    };
    assert!(passes(
        r#""main": "", "scripts": {}, "types": "index.d.ts", "dependencies": {"a": "~1"},
        "exports": {".": {"types@<5": {"default": "./index.d.ts"}, "types": "./index.d.ts"}, "./package.json": "./package.json"},"#,
        "put ts5/a.d.mts ''"
    ));
    for fields in [
        r#""main": "README.md","#,
        r#""main": "README.md", "main": "","#,
        r#""browser": "LICENSE","#,
        r#""bin": "index.d.ts","#,
        r#""directories": {"bin": "."},"#,
        r#""scripts": {"install": "id"},"#,
        r#""gypfile": true,"#,
        r#""exports": {"require": "./LICENSE"},"#,
        r#""exports": {"types": "./LICENSE?.d.ts"},"#,
        r#""exports": "./index.d.ts","#,
        r#""exports": {".": {"types": "./index.d.ts", "default": ["./index.d.ts"]}},"#,
        r#""dependencies": {"a": "evil/a"},"#,
        r#""unheard-of": 1,"#,
    ] {
        assert!(!passes(fields, ":"), "{fields}");
    }
    for edit in [
        "put index.js x",
        "put index x",
        "put index.json {}",
        "put index.ts x",
        "put binding.gyp {}",
        "put a/package.json {}",
        "put node_modules/a/index.d.ts x",
        "put index.js:.md x",
        "ln -s LICENSE a.md",
        "rm index.d.ts",
    ] {
        assert!(!passes("", edit), "{edit}");
    }
}
