//! Whether an entry of pnpm, Yarn or Bun is from the repository, the URL or the archive asked for.
//!
//! Unlike npm, they install the entry whatever its source, and each has its own spelling of that.

use crate::clones::RepoUrl;
use crate::lock::{Checksum, joined, normalized};

/// `spec` is of a dependency on `name`, which the directory `from` has.
pub fn is_origin(name: &str, spec: &str, from: &str, source: &str) -> bool {
    // pnpm downloads these by their names.
    if spec.starts_with("runtime:") {
        return source.starts_with(&format!("{name}@runtime:"));
    }
    let ((wanted, revision), (locked, fragment)) = (requested(spec), split(source));
    if let Some(path) = path_in(locked) {
        let is_at = |base| path_in(wanted).map(|own| normalized(&joined(base, own)));
        return [from, ""].map(is_at).contains(&Some(normalized(path)));
    }
    let (locked, commits) = match archived_commit(locked) {
        Some(_) if wanted == locked => return true,
        Some((repository, commit)) => (repository, vec![commit]),
        // Bun has the commit again after a comma, and checks that one out. For GitHub it is the
        // end of the archive's name.
        None => {
            let commits = fragment.split(',').filter_map(|part| part.rsplit('-').next());
            (address(locked), commits.collect())
        }
    };
    // pnpm takes a directory beside the revision, in either order.
    let revision = revision.rsplit('&').find(|part| !part.contains(':')).unwrap_or_default();
    // Bun shortens a commit of GitHub.
    let is_wanted =
        |commit: &&str| commit.len() >= 7 && revision.to_ascii_lowercase().starts_with(*commit);
    address(wanted) == locked && (!is_commit(revision) || commits.iter().all(is_wanted))
}

/// Whether two specs ask for one revision of one repository, or for one file.
pub fn is_same_request(first: &str, second: &str) -> bool {
    let [first, second] = [first, second].map(requested);
    address(first.0) == address(second.0) && first.1 == second.1
}

/// The address that `spec` asks for, and what it says of the revision.
pub fn requested(spec: &str) -> (&str, &str) {
    let (url, fragment) = spec.split_once('#').unwrap_or((spec, ""));
    let page = url.split_once("/tree/").filter(|_| url.starts_with("https://github.com/"));
    page.unwrap_or((url, fragment))
}

pub fn is_commit(revision: &str) -> bool {
    revision.len() >= 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The address and what follows `#`, without the checksum that Bun has after a comma.
fn split(source: &str) -> (&str, &str) {
    let is_checksum = |text: &str| Checksum::from_integrity(text).is_some();
    let source = match source.rsplit_once(',') {
        Some((rest, last)) if last.is_empty() || is_checksum(last) => rest,
        _ => source,
    };
    source.split_once('#').unwrap_or((source, ""))
}

fn path_in(source: &str) -> Option<&str> {
    let is_archive = [".tgz", ".tar", ".tar.gz"].iter().any(|suffix| source.ends_with(suffix));
    source.strip_prefix("file:").or((is_archive && !source.contains(':')).then_some(source))
}

/// One spelling for a repository. The URL of a file stays as it is, but for its scheme.
fn address(url: &str) -> String {
    let url = url.trim_start_matches("git+");
    let url = match url.strip_prefix("sourcehut:") {
        Some(path) => &format!("https://git.sr.ht/{path}"),
        None => url,
    };
    // GitLab's groups nest, and its pages follow a dash.
    let is_in_group = url.starts_with("https://gitlab.com/") && !url.contains("/-/");
    let is_of_file = url.starts_with("http")
        && !url.ends_with(".git")
        && url.split('/').count() > 5
        && !is_in_group;
    let Some(repository) = RepoUrl::parse(url).filter(|_| !is_of_file && !url.contains('?')) else {
        return url.split_once("://").map_or(url, |(_, rest)| rest).into();
    };
    let address = repository.to_string().to_ascii_lowercase();
    match address.rsplit_once('/') {
        // A gist is the same with its owner's name and without.
        Some((_, id)) if repository.host() == "gist.github.com" => format!("gist:{id}"),
        _ => address,
    }
}

/// The repository and the commit, if `url` is just where a forge serves the one at the other.
pub fn archived_commit(url: &str) -> Option<(String, &str)> {
    let (host, path) = url.strip_prefix("https://")?.split_once('/')?;
    let (host, repository, commit) = match host {
        "codeload.github.com" => match path.split_once("/tar.gz/")? {
            (repository, commit) if repository.starts_with("gist/") => {
                ("gist.github.com", repository, commit)
            }
            (repository, commit) => ("github.com", repository, commit),
        },
        "bitbucket.org" => {
            let (repository, file) = path.split_once("/get/")?;
            (host, repository, file.strip_suffix(".tar.gz")?)
        }
        "gitlab.com" => match path.split_once("/repository/archive.tar.gz?") {
            Some((repository, query)) => {
                let commit = query.strip_prefix("ref=").or(query.strip_prefix("sha="))?;
                (host, repository.trim_start_matches("api/v4/projects/"), commit)
            }
            None => {
                let (repository, rest) = path.split_once("/-/archive/")?;
                let (commit, file) = rest.split_once('/')?;
                let name = repository.rsplit('/').next()?;
                (file == format!("{name}-{commit}.tar.gz")).then_some((host, repository, commit))?
            }
        },
        _ => return None,
    };
    let repository = format!("https://{host}/{}.git", repository.replace("%2F", "/"));
    (is_commit(commit) && RepoUrl::is_bare(&repository)).then(|| (address(&repository), commit))
}

#[cfg(test)]
mod tests {
    const COMMIT: &str = "46f132a379e5f6b7b9b423a7dea7509aabc0ff37";
    const OTHER: &str = "87010b19dd06285a8b15c8e6fbfe911a2fe9355b";

    fn is_origin(spec: &str, source: &str) -> bool {
        let checksum = format!("sha512-{}==", "A".repeat(86));
        let [spec, source] = [spec, source]
            .map(|text| text.replace('C', COMMIT).replace('D', OTHER).replace("SUM", &checksum));
        super::is_origin("node", &spec, "m", &source)
    }

    /// The sources are as pnpm 8 to 12, Yarn 1.22 and Bun 1.5 spell them.
    #[test]
    fn each_spelling_of_a_source_meets_only_its_own_spec() {
        let kinds: &[(&[&str], &[&str])] = &[
            (
                &[
                    "a/b",
                    "github:a/b#main",
                    "github:a/b#semver:^1&path:/c",
                    "https://github.com/A/b",
                    "https://github.com/a/b/tree/v1",
                    "git@github.com:a/b.git#C",
                ],
                &[
                    "https://codeload.github.com/a/b/tar.gz/C",
                    "git+ssh://git@github.com/a/b.git#C",
                    "git+ssh://git@github.com:a/b.git#C,C",
                    "git@github.com:a/b.git#C",
                    "github:a/b#46f132a,a-b-46f132a,SUM",
                ],
            ),
            (
                &["gitlab:a/b#C"],
                &[
                    "https://gitlab.com/a/b/repository/archive.tar.gz?ref=C",
                    "https://gitlab.com/api/v4/projects/a%2Fb/repository/archive.tar.gz?sha=C",
                    "https://gitlab.com/a/b/-/archive/C/b-C.tar.gz",
                    "git+ssh://git@gitlab.com/a/b#C,C",
                ],
            ),
            (
                &["gitlab:a/b/c", "https://gitlab.com/a/b/c", "git+https://gitlab.com/a/b/c.git"],
                &[
                    "https://gitlab.com/api/v4/projects/a/b%2Fc/repository/archive.tar.gz?sha=C",
                    "git+https://gitlab.com/a/b/c#C,C",
                ],
            ),
            (
                &["bitbucket:a/b"],
                &["https://bitbucket.org/a/b/get/C.tar.gz", "git+ssh://git@bitbucket.org/a/b#C,C"],
            ),
            (
                &["gist:0123abcd", "gist:a/0123abcd"],
                &[
                    "https://codeload.github.com/gist/0123abcd/tar.gz/C",
                    "https://gist.github.com/0123abcd.git#C",
                    "git+ssh://git@gist.github.com/0123abcd#C,C",
                ],
            ),
            (&["sourcehut:~a/b"], &["git+ssh://git@git.sr.ht/~a/b#C,C"]),
            (
                &["git+https://example.org/a/b.git#v1", "example.org:a/b.git"],
                &[
                    "https://example.org/a/b.git#C",
                    "git+git://example.org/a/b.git#C,C",
                    "git+ssh://example.org:a/b.git#C,C",
                ],
            ),
            (&["github:a/b#D", "a/b#path:/c&D", "https://github.com/a/b/tree/D"], &[]),
            (
                &["https://github.com/a/b/releases/download/1/b.tgz"],
                &["https://github.com/a/b/releases/download/1/b.tgz,SUM"],
            ),
            (&["file:./b.tgz"], &["file:m/b.tgz", "file:./m/b.tgz#C", "./b.tgz,SUM"]),
            (&["runtime:^22"], &["node@runtime:22.0.0"]),
        ];
        for (specs, own) in kinds {
            for source in kinds.iter().flat_map(|(_, sources)| *sources) {
                for spec in *specs {
                    assert_eq!(is_origin(spec, source), own.contains(source), "{spec} {source}");
                }
            }
        }
    }

    #[test]
    fn a_source_that_only_mentions_the_commit_is_another() {
        for (spec, source) in [
            ("gitlab:a/b#C", "git+ssh://git@gitlab.com/a/b#C,D"),
            (
                "gitlab:a/b#C",
                "https://gitlab.com/a/b/-/archive/C/../../../../c/d/-/archive/D/d.tar.gz",
            ),
            ("a/b#C", "https://codeload.github.com/a/b/tar.gz/C/../../../../c/d/tar.gz/D"),
            ("a/b#C", "github:a/b#46f132a,a-b-87010b1"),
            ("bitbucket:a/b#C", "https://bitbucket.org/a/b/get/C.x.tar.gz"),
        ] {
            assert!(!is_origin(spec, source), "{source}");
        }
    }
}
