//! Whether an entry of pnpm, Yarn or Bun is from the repository, the URL or the archive asked for.
//!
//! Unlike npm, they install the entry whatever its source, and each has its own spelling of that.

use crate::clones::RepoUrl;
use crate::lock::{joined, normalized};

/// `spec` is of a dependency on `name`, which the directory `from` has.
pub fn is_origin(name: &str, spec: &str, from: &str, source: &str) -> bool {
    // pnpm downloads these by their names.
    if spec.starts_with("runtime:") {
        return source.starts_with(&format!("{name}@runtime:"));
    }
    let ((wanted, revision), (locked, _)) = (split(spec), split(source));
    if let Some(path) = path_in(locked) {
        let is_at = |base| path_in(wanted).map(|own| normalized(&joined(base, own)));
        return [from, ""].map(is_at).contains(&Some(normalized(path)));
    }
    let (locked, commit) = match archived_commit(locked) {
        Some(_) if wanted == locked => return true,
        Some((repository, commit)) => (repository, commit),
        None => (address(locked), split(source).1),
    };
    let is_commit = revision.len() >= 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    // Bun shortens a commit of GitHub.
    let has_commit = commit.len() >= 7 && revision.to_ascii_lowercase().starts_with(commit);
    address(wanted) == locked && (!is_commit || has_commit)
}

/// The address and the revision. Bun's checksums follow a comma, and pnpm's directory an ampersand.
fn split(source: &str) -> (&str, &str) {
    let source = source.split_once(",sha").map_or(source, |(source, _)| source);
    let (url, rest) = source.split_once('#').unwrap_or((source, ""));
    (url, rest.split([',', '&']).next().unwrap_or_default())
}

fn path_in(source: &str) -> Option<&str> {
    let is_archive = [".tgz", ".tar", ".tar.gz"].iter().any(|suffix| source.ends_with(suffix));
    source.strip_prefix("file:").or((is_archive && !source.contains(':')).then_some(source))
}

/// One spelling for a repository. The URL of a file stays as it is, but for its scheme.
fn address(url: &str) -> String {
    let url = url.trim_start_matches("git+");
    let is_of_file =
        url.starts_with("http") && !url.ends_with(".git") && url.split('/').count() > 5;
    match RepoUrl::parse(url).filter(|_| !is_of_file && !url.contains('?')) {
        Some(repository) => repository.to_string().to_ascii_lowercase(),
        None => url.split_once("://").map_or(url, |(_, rest)| rest).into(),
    }
}

/// The repository and the commit, if `url` is where a forge serves the one at the other.
fn archived_commit(url: &str) -> Option<(String, &str)> {
    let (host, path) = url.strip_prefix("https://")?.split_once('/')?;
    let (host, (repository, rest)) = match host {
        "codeload.github.com" => ("github.com", path.split_once("/tar.gz/")?),
        "bitbucket.org" => (host, path.split_once("/get/")?),
        "gitlab.com" => {
            let path = path.trim_start_matches("api/v4/projects/");
            let ends = ["/-/archive/", "/repository/archive.tar.gz?"];
            (host, ends.iter().find_map(|end| path.split_once(end))?)
        }
        _ => return None,
    };
    let commit = rest.split(['/', '.', '=']).find(|part| part.len() >= 40)?;
    Some((address(&format!("https://{host}/{}.git", repository.replace("%2F", "/"))), commit))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_spelling_of_a_source_meets_only_its_own_spec() {
        let commit = "46f132a379e5f6b7b9b423a7dea7509aabc0ff37";
        let kinds: [(&[&str], &[&str]); 8] = [
            (
                &["a/b", "github:a/b#main", "https://github.com/A/b", "git@github.com:a/b.git#C"],
                &[
                    "https://codeload.github.com/a/b/tar.gz/C",
                    "git+ssh://git@github.com/a/b.git#C",
                    "github:a/b#46f132a,a-b-46f132a,sha512-AA",
                ],
            ),
            (
                &["gitlab:a/b#C"],
                &[
                    "https://gitlab.com/a/b/repository/archive.tar.gz?ref=C",
                    "https://gitlab.com/api/v4/projects/a%2Fb/repository/archive.tar.gz?sha=C",
                    "https://gitlab.com/a/b/-/archive/C/b-C.tar.gz",
                ],
            ),
            (&["bitbucket:a/b"], &["https://bitbucket.org/a/b/get/C.tar.gz"]),
            (
                &["git+https://example.org/a/b.git#v1"],
                &["https://example.org/a/b.git#C", "git+https://example.org/a/b.git#C,C"],
            ),
            (&["github:a/b#0000000000000000000000000000000000000000"], &[]),
            (
                &["https://github.com/a/b/releases/download/1/b.tgz"],
                &["https://github.com/a/b/releases/download/1/b.tgz,sha512-AA"],
            ),
            (&["file:./b.tgz"], &["file:m/b.tgz", "file:./m/b.tgz#C", "./b.tgz,sha512-AA"]),
            (&["runtime:^22"], &["node@runtime:22.0.0"]),
        ];
        for (specs, own) in kinds {
            for (spec, source) in kinds
                .iter()
                .flat_map(|(_, sources)| *sources)
                .flat_map(|source| specs.iter().map(move |spec| (spec, source)))
            {
                let [wanted, locked] = [spec, source].map(|text| text.replace('C', commit));
                let found = super::is_origin("node", &wanted, "m", &locked);
                assert_eq!(found, own.contains(source), "{spec} {source}");
            }
        }
    }
}
