//! Releases with a wheel for each platform.

use super::{Project, changes, failures};

/// `python VERSION` publishes a release. `wheel TAG SCRIPT` builds a wheel of it, which the script
/// may change, and `requirements FILE` locks all those.
pub const PRELUDE: &str = r#"
    python() {
        put repo/lamp/__init__.py 'ON = 1'
        put repo/pyproject.toml '[build-system]' 'build-backend = "setuptools.build_meta"' '[project]' 'name = "lamp"' "version = \"$1\""
        publish $1; version=$1
    }
    wheel() (
        rm -rf wheel; mkdir wheel; cp -r package/lamp wheel; cd wheel; info=lamp-$version.dist-info
        put $info/WHEEL 'Wheel-Version: 1.0' "Tag: $1"
        put $info/METADATA 'Metadata-Version: 2.1' 'Name: lamp' "Version: $version" "Project-URL: Source, $url"
        printf '\0%s' "${1%%_*}" >lamp/_fast.so; put lamp-$version.data/scripts/lamp run
        eval "${2-}"
        for file in $(find * -type f); do
            echo "$file,sha256=$(base64_of sha256sum $file | tr +/ -_ | tr -d =),$(($(wc -c <$file)))"
        done >../RECORD
        echo $info/RECORD,, >>../RECORD; mv ../RECORD $info
        rm -f ../files/lamp-$version-$1.whl; zip -qrD ../files/lamp-$version-$1.whl *
    )
    requirements() { echo "lamp==$version" $(sha256sum files/lamp-$version-* | sed 's/ .*//; s/^/--hash=sha256:/') >$1; }
    linux=cp312-cp312-manylinux_2_17_x86_64 mac=cp312-cp312-macosx_10_9_x86_64 windows=cp312-cp312-win_amd64
"#;

const OLD: &str = "python 1.2; wheel $linux; wheel $mac; wheel $windows; requirements old.txt";

#[test]
fn each_wheel_is_held_to_its_predecessor_for_the_same_platform() {
    let project = Project::after(&format!(
        "{OLD}; python 1.3; wheel $linux; wheel ${{mac/10_9/10_13}}; wheel $windows; requirements new.txt"
    ));
    project.run("gate --since old.txt new.txt").exits(0);
    let rebuilt = |script: &str| {
        project.run(&format!(
            "version=1.3; {script}; requirements new.txt; gate --since old.txt new.txt"
        ))
    };

    let run = rebuilt(r#"wheel $windows "printf '\0%s' ${linux%%_*} >lamp/_fast.so""#);
    assert_eq!(failures(&run), ["extra-file lamp/_fast.so"]);
    assert_eq!(changes(&run), ["binary lamp/_fast.so"]);

    let run = rebuilt("wheel $windows; wheel ${linux/x86_64/aarch64}");
    assert_eq!(
        failures(&run),
        ["extra-file lamp-1.3.data/scripts/lamp", "extra-file lamp/_fast.so"]
    );
    let new_platform = "lamp-1.3-cp312-cp312-manylinux_2_17_aarch64.whl";
    assert_eq!(run.json()["packages"][0]["review"]["without_predecessor"][0], new_platform);
}

#[test]
fn one_line_covers_every_locked_file_but_not_what_python_runs_unasked() {
    let project = Project::after(OLD);
    project.run("gate --write-accept known old.txt").exits(1);
    assert_eq!(project.lines().len(), 1);
    project.run("gate --accept known old.txt").exits(0);
    // This machine need not have the wheel for the line to lapse.
    let run = project.run("sed \"s/$/ --hash=sha256:$(printf %064d 1)/\" old.txt >more.txt; gate --accept known more.txt");
    assert_eq!(failures(&run.exits(1)).len(), 7);

    project.run("version=1.2; wheel $mac 'put start.pth import'; requirements old.txt; gate --write-accept known old.txt").exits(1);
    assert!(
        project.lines()[1].starts_with("pypi:lamp extra-file start.pth none.."),
        "{:?}",
        project.lines()
    );
}
