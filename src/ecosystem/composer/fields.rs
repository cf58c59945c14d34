//! The fields of `composer.lock`.

use crate::fields::{Proven, Table, no_claim, proven};

pub const ALL: &[&Table] = &[TOP, PACKAGE, SOURCE, DIST];

pub const TOP: &Table = &Table {
    name: "the lock file",
    proven: [proven("packages"), proven("packages-dev").or_none()],
    no_claim: &[
        no_claim(&["_readme", "hash", "content-hash"], "Composer only warns if it is stale"),
        no_claim(
            &[
                "aliases",
                "aliases-dev",
                "minimum-stability",
                "stability-flags",
                "prefer-stable",
                "prefer-lowest",
                "platform",
                "platform-dev",
                "platform-overrides",
                "plugin-api-version",
            ],
            "it can only make Composer refuse the listed packages",
        ),
    ],
};

/// The fields that repeat the package's `composer.json`, and that Composer obeys in place of that.
pub const REPEATED: [&str; 10] = [
    "type",
    "autoload",
    "include-path",
    "target-dir",
    "bin",
    "extra",
    "require",
    "conflict",
    "provide",
    "replace",
];

const fn repeated(at: usize) -> Proven {
    proven(REPEATED[at]).or_none()
}

pub const PACKAGE: &Table = &Table {
    name: "a package",
    proven: [
        proven("name"),
        proven("version").except("a branch's name"),
        proven("source").optional("`dist` names the commit"),
        proven("dist").optional("`source` names the commit"),
        proven("time").optional("not every repository gives one"),
        proven("transport-options").except("`symlink` and `relative`").or_none(),
        repeated(0),
        repeated(1),
        repeated(2),
        repeated(3),
        repeated(4),
        repeated(5),
        repeated(6),
        repeated(7),
        repeated(8),
        repeated(9),
    ],
    no_claim: &[
        no_claim(
            &["require-dev", "autoload-dev", "scripts", "archive"],
            "Composer obeys it only for the project itself",
        ),
        no_claim(&["notification-url"], "Composer reports its installs there, and takes nothing"),
        no_claim(&["installation-source"], "it chooses between `source` and `dist`"),
        no_claim(
            &[
                "description",
                "homepage",
                "keywords",
                "license",
                "authors",
                "support",
                "funding",
                "suggest",
                "abandoned",
                "default-branch",
                "php-ext",
            ],
            "Composer installs the same with any value",
        ),
    ],
};

pub const SOURCE: &Table = &Table {
    name: "a package's `source`",
    proven: [proven("type"), proven("url"), proven("reference")],
    no_claim: &[],
};

pub const DIST: &Table = &Table {
    name: "a package's `dist`",
    proven: [proven("type"), proven("url"), proven("reference")],
    no_claim: &[no_claim(&["shasum"], "it can only make Composer refuse the archive")],
};
