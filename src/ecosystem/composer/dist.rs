//! The addresses at which forges serve the archive of a commit.

use crate::clones::RepoUrl;
use crate::ecosystem::names::is_word;

/// The repository and the revision of the zip file at `url`, if that is such an address.
pub fn archive_at(url: &str) -> Option<(RepoUrl, &str)> {
    let parts = Vec::from_iter(url.strip_prefix("https://")?.split('/'));
    let (host, names, revision) = match parts[..] {
        ["api.github.com", "repos", owner, name, "zipball", revision]
        | ["codeload.github.com", owner, name, "legacy.zip" | "zip", revision]
        | ["github.com", owner, name, "zipball", revision] => {
            ("github.com", vec![owner, name], revision)
        }
        [host @ "bitbucket.org", owner, name, "get", file]
        | [host @ ("github.com" | "codeberg.org"), owner, name, "archive", file]
        | [host @ "codeberg.org", "api", "v1", "repos", owner, name, "archive", file] => {
            (host, vec![owner, name], file.strip_suffix(".zip")?)
        }
        [host @ "gitlab.com", "api", "v4", "projects", project, "repository", file] => {
            (host, project.split("%2F").collect(), file.strip_prefix("archive.zip?sha=")?)
        }
        _ => return None,
    };
    // A project's number on GitLab says nothing of its name.
    let names = Vec::from_iter(names.iter().map(|name| name.replace("%2E", ".")));
    let is_plain = names.len() > 1 && names.iter().all(|name| is_word(name));
    let repository = RepoUrl::parse(&format!("https://{host}/{}.git", names.join("/")))?;
    (is_plain && is_word(revision)).then_some((repository, revision))
}
