//! The repositories of hooks in `.pre-commit-config.yaml`.

use super::{Reader, Reference, has_top_key, registry};
use crate::clones::RepoUrl;
use crate::ecosystem::PinKind;
use crate::fields::{Table, no_claim, proven};
use crate::lock::yaml::Yaml;
use crate::lock::{Format, PROJECT, Source};
use crate::policy::Registry;

pub const HOOKS: PinKind = PinKind { registry: REGISTRY, formats: &[FORMAT] };

const REGISTRY: &Registry = &registry("pre-commit:");

const FORMAT: Format = Format {
    name: ".pre-commit-config.yaml",
    has_name: |name| [".pre-commit-config.yaml", ".pre-commit-config.yml"].contains(&name),
    recognizes: |lock| has_top_key(lock, "repos"),
    read: |lock, _| Reader::read(lock, REGISTRY, read_document),
    tables: &[TOP, REPOSITORY],
};

const TOP: &Table = &Table {
    name: "the file",
    proven: [proven("repos")],
    no_claim: &[no_claim(
        &[
            "ci",
            "default_install_hook_types",
            "default_language_version",
            "default_stages",
            "exclude",
            "fail_fast",
            "files",
            "minimum_pre_commit_version",
            "minimum_prek_version",
            "orphan",
        ],
        "it names no repository",
    )],
};

const REPOSITORY: &Table = &Table {
    name: "a repository",
    proven: [proven("repo"), proven("rev"), proven("sha")],
    no_claim: &[no_claim(
        &["hooks"],
        "they choose among its hooks; `additional_dependencies` are not locked",
    )],
};

fn read_document(reader: &mut Reader, top: &Yaml) {
    // pre-commit migrates a bare list, and `sha` for `rev`, from before its version 1.7.
    let repos = top.list().map(|_| top).or_else(|| {
        reader.fields(top, TOP).iter().find(|field| field.key == "repos").map(|field| &field.value)
    });
    let Some(repos) = repos else { return };
    for repo in reader.shaped(repos, repos.list(), "`repos`") {
        reader.fields(repo, REPOSITORY);
        read_repository(reader, repo);
    }
}

fn read_repository(reader: &mut Reader, repo: &Yaml) {
    let text = |key| repo.get(key).and_then(|field| Some((field, field.value.text()?)));
    match (text("repo"), text("rev").xor(text("sha"))) {
        (Some((field, name @ ("local" | "meta" | "builtin"))), _) => {
            reader.add(field.line, name, "", Source::Member);
        }
        (Some((_, address)), Some((field, revision))) => {
            // To Git, `OWNER/NAME` is a directory.
            let url = RepoUrl::parse_with_port(address).filter(|_| address.contains(':'));
            let name = url.as_ref().map_or(address, RepoUrl::path);
            let repository =
                if address.contains(':') { address.into() } else { format!("file:{address}") };
            let source = format!("{address}@{revision}");
            reader.add_reference(
                field,
                Reference { name, source, repository, directory: "", revision },
            );
        }
        _ => {
            reader.add_unreadable(repo.line, PROJECT, "a repository lacks its `repo` or its `rev`")
        }
    }
}
