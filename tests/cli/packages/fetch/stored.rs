//! What the release d260067 wrote still opens, and still holds.

use serde_json::Value;

use super::Project;

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/stored/d260067");

/// A project with that release's inputs and its directory of clones.
fn with_stored(script: &str) -> crate::support::Run {
    Project::new().run(&format!(
        "ln -s \"$EDGE/..\" fixtures; FIXTURES=fixtures PROGRAM=git-crosscheck stored='{STORED}'
        . \"$stored/cases.sh\"; tar xf \"$stored/clones.tar.gz\"
        {script}"
    ))
}

fn stored(file: &str) -> String {
    std::fs::read_to_string(format!("{STORED}/{file}")).unwrap()
}

/// The pointer of each field of `old` that `new` lacks, or has with another type.
fn lost_fields(old: &Value, new: Option<&Value>, pointer: &str) -> Vec<String> {
    let Some(new) = new.filter(|new| std::mem::discriminant(old) == std::mem::discriminant(*new))
    else {
        return vec![pointer.into()];
    };
    let fields = old.as_object().into_iter().flatten();
    let fields = fields.map(|(key, old)| (key.clone(), old, new.get(key)));
    let items = old.as_array().into_iter().flatten().enumerate();
    let items = items.map(|(at, old)| (at.to_string(), old, new.get(at)));
    fields
        .chain(items)
        .flat_map(|(key, old, new)| lost_fields(old, new, &format!("{pointer}/{key}")))
        .collect()
}

#[test]
fn its_reports_have_lost_no_field() {
    for command in ["dumps", "table", "source", "packages"] {
        let old: Value = serde_json::from_str(&stored(&format!("{command}.json"))).unwrap();
        let new = with_stored(&format!("check {command} --format json")).json();
        assert_eq!(
            (&new["version"], &new["verdict"]),
            (&old["version"], &old["verdict"]),
            "{command}"
        );
        assert_eq!(lost_fields(&old, Some(&new), ""), [""; 0], "{command}");
    }
}

#[test]
fn its_accept_files_pass_what_they_recorded_and_lose_no_line() {
    for command in ["dumps", "table", "source", "packages"] {
        let run = with_stored(&format!(
            "cp \"$stored/{command}.accept\" known
            check {command} --format json --accept known --write-accept known --deny stale-accept
            sed '2s/ PIN / FINGERPRINT /' \"$stored/{command}.accept\" | diff - known >&2"
        ));
        assert!(run.exits(0).count("accepted") > 0, "{command}");
    }
}

#[test]
fn its_clones_are_used_as_they_are_and_updated_in_place() {
    let check = "check packages --format json --accept \"$stored/packages.accept\"";
    with_stored(&format!("rm -r forge; {check}")).exits(0);
    let run = with_stored(&format!("{check} --fetch")).exits(0);
    assert_eq!(
        [run.stderr.matches("updating").count(), run.stderr.lines().count()],
        [3, 3],
        "{run:?}"
    );
}
