//! Each `uses:` of a GitHub workflow, or of an action that is made of steps.

use std::path::Path;

use super::{Reader, Reference, has_top_key, registry};
use crate::ecosystem::PinKind;
use crate::ecosystem::names::is_word;
use crate::fields::{Table, no_claim, proven};
use crate::lock::yaml::{Field, Yaml};
use crate::lock::{Format, Source};
use crate::policy::Registry;

pub const ACTIONS: PinKind = PinKind { registry: REGISTRY, formats: &[FORMAT] };

const REGISTRY: &Registry = &registry("action:");

const FORMAT: Format = Format {
    name: "GitHub workflows and actions",
    has_name: |name| ["action.yml", "action.yaml"].contains(&name),
    recognizes: |lock| has_top_key(lock, "jobs") || has_top_key(lock, "runs"),
    read: |lock, _| Reader::read(lock, REGISTRY, read_document),
    tables: &[WORKFLOW, JOB, RUNS, STEP],
};

const NAMES_NO_COMMIT: &str = "it names no action";

const WORKFLOW: &Table = &Table {
    name: "a workflow",
    proven: [proven("jobs")],
    no_claim: &[no_claim(
        &[
            "name",
            "run-name",
            "description",
            "on",
            "permissions",
            "env",
            "defaults",
            "concurrency",
            "cache-mode",
        ],
        NAMES_NO_COMMIT,
    )],
};

const JOB: &Table = &Table {
    name: "a job",
    proven: [proven("uses"), proven("steps")],
    no_claim: &[
        no_claim(
            &[
                "name",
                "needs",
                "if",
                "permissions",
                "runs-on",
                "environment",
                "concurrency",
                "outputs",
                "env",
                "defaults",
                "timeout-minutes",
                "cancel-timeout-minutes",
                "strategy",
                "continue-on-error",
                "with",
                "secrets",
                "snapshot",
                "cache-mode",
            ],
            NAMES_NO_COMMIT,
        ),
        no_claim(&["container", "services"], "an image is not in Git"),
    ],
};

const RUNS: &Table = &Table {
    name: "an action's `runs`",
    proven: [proven("steps")],
    no_claim: &[
        no_claim(
            &[
                "using",
                "main",
                "pre",
                "pre-if",
                "post",
                "post-if",
                "entrypoint",
                "pre-entrypoint",
                "post-entrypoint",
                "args",
                "env",
            ],
            NAMES_NO_COMMIT,
        ),
        no_claim(&["image"], "an image is not in Git"),
    ],
};

const STEP: &Table = &Table {
    name: "a step",
    proven: [proven("uses"), proven("parallel")],
    no_claim: &[
        no_claim(
            &[
                "id",
                "name",
                "description",
                "if",
                "shell",
                "working-directory",
                "env",
                "continue-on-error",
                "timeout-minutes",
                "background",
                "wait",
                "wait-all",
                "cancel",
            ],
            NAMES_NO_COMMIT,
        ),
        no_claim(&["run", "with"], "what a script or an action downloads is its own affair"),
    ],
};

/// Whether GitHub runs the file at `path` as a workflow, if that is from a repository's root.
pub fn is_workflow(path: &Path) -> bool {
    let is_yaml =
        |end: &std::ffi::OsStr| ["yml", "yaml"].iter().any(|own| end.eq_ignore_ascii_case(own));
    path.extension().is_some_and(is_yaml)
        && path.parent().is_some_and(|directory| directory.ends_with(".github/workflows"))
}

/// Other tools have an `action.yml` too. GitHub runs nothing of one without `jobs` or `runs`.
fn read_document(reader: &mut Reader, top: &Yaml) {
    for Field { key, line, value } in top.fields().unwrap_or_default() {
        match &**key {
            "jobs" => {
                reader.fields(top, WORKFLOW);
                for job in reader.shaped(value, value.fields(), "`jobs`") {
                    read_part(reader, &job.value, JOB);
                }
            }
            "runs" => read_part(reader, value, RUNS),
            _ if ["jobs", "runs", "<<"].contains(&&*key.to_lowercase()) => {
                reader.add_unreadable(*line, key, "it may stand for `jobs` or `runs`");
            }
            _ => {}
        }
    }
}

fn read_part(reader: &mut Reader, part: &Yaml, table: &Table) {
    for field in reader.fields(part, table) {
        match &*field.key {
            "uses" => read_uses(reader, field),
            "steps" | "parallel" => {
                for step in reader.shaped(&field.value, field.value.list(), "a list of steps") {
                    read_part(reader, step, STEP);
                }
            }
            _ => {}
        }
    }
}

fn read_uses(reader: &mut Reader, field: &Field) {
    let text = field.value.text().unwrap_or_default().trim();
    if ["./", ".\\", "$/"].iter().any(|here| text.starts_with(here)) {
        return reader.add(field.line, text, "", Source::Member);
    } else if text.starts_with("docker://") {
        return reader.add(field.line, text, "", Source::Floating(text.into()));
    }
    let (path, revision) = text.split_once('@').unwrap_or_default();
    // That could lead to another action than the one that is checked.
    let climbs = path.split(['/', '\\']).any(|part| part == "..");
    match Vec::from_iter(path.splitn(3, '/'))[..] {
        [owner, repository, ref rest @ ..]
            if is_word(owner) && is_word(repository) && !revision.is_empty() && !climbs =>
        {
            let name = &format!("{owner}/{repository}");
            let directory = rest.first().map_or("", |directory| directory.trim_matches('/'));
            let repository = format!("https://github.com/{name}");
            reader.add_reference(
                field,
                Reference { name, source: text.into(), repository, directory, revision },
            );
        }
        _ => reader.add_unreadable(field.line, text, "it is not OWNER/REPO[/PATH]@REF"),
    }
}
