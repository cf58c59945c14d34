//! Honest repositories at less usual addresses, and with SHA-256 ids.

use super::Project;

impl Project {
    /// Makes `lamp.tgz`, which names `url`, and its repository at `served` in the forge.
    fn publish(&self, url: &str, served: &str, flags: &str) {
        self.sh(&format!(
            r#"rm -rf package c known; git init -q {flags} package; cd package; echo 1 >index.js
            echo '{{"name": "lamp", "version": "1.0.0", "repository": "{url}"}}' >package.json
            git add .; git commit -qm one; git tag v1.0.0; git clone -q --bare . ../forge/{served}; cd ..
            tar czf lamp.tgz package/*"#
        ));
    }
}

#[test]
fn a_package_passes_and_so_does_the_repository_line_that_is_written_for_it() {
    let project = Project::new();
    for (url, served, flags) in [
        ("https://example.org/a/tools/src.git", "example.org/a/tools/src.git", ""),
        ("https://example.org/a/b/src/lamp.git", "example.org/a/b/src/lamp.git", ""),
        ("https://www.example.org/c/lamp", "www.example.org/c/lamp", ""),
        ("https://www.example.org/d/lamp", "example.org/d/lamp", ""),
        ("https://example.org/E/Lamp", "example.org/E/Lamp", ""),
        ("https://example.org/f/lamp", "example.org/f/lamp", "--object-format=sha256"),
    ] {
        project.publish(url, served, flags);
        assert_eq!(project.fetch("--write-accept known lamp.tgz").status, 0, "{url}");
        assert_eq!(project.run("gate --clones c --accept known lamp.tgz").status, 0, "{url}");
        project.sh("echo 2 >package/index.js; tar czf lamp.tgz package/*");
        assert_eq!(project.fetch("--accept known lamp.tgz").codes(), ["changed-content"], "{url}");
    }
}

#[test]
fn another_port_takes_a_repository_line() {
    let project = Project::new();
    let url = "https://example.org:8443/glow/lamp";
    project.publish(url, "example.org:8443/glow/lamp", "");
    assert_eq!(project.fetch("--write-accept known lamp.tgz").exits(3).codes(), ["no-repository"]);
    assert!(!project.0.path("c").exists() && !project.0.read("known").contains("8443"));
    project.sh(&format!("echo npm:lamp repository {url} >>known"));
    project.fetch("--accept known lamp.tgz").exits(0);
    project.sh("sed -i s/:8443// known");
    let run = project.run("gate --clones c --accept known lamp.tgz");
    assert_eq!(run.codes(), ["wrong-repository", "no-clone"]);
}
