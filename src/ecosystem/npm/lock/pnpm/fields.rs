//! Every key of `pnpm-lock.yaml`.

use super::super::node::LEAVES_OUT;
use crate::fields::{Table, no_claim, proven};

const COMPARED: &str = "pnpm refuses the lock file unless the project says the same";

pub const TOP: &Table = &Table {
    name: "the lock file",
    proven: [
        proven("lockfileVersion"),
        proven("importers"),
        proven("packages"),
        proven("patchedDependencies"),
        proven("pnpmfileChecksum"),
    ],
    no_claim: &[
        no_claim(
            &["settings", "overrides", "packageExtensionsChecksum", "ignoredOptionalDependencies"],
            COMPARED,
        ),
        no_claim(&["catalogs"], "those of `pnpm-workspace.yaml` decide"),
        no_claim(&["time"], "it only guides the choice of new versions"),
    ],
};

pub const TOP_9: &Table =
    &Table { name: "version 9", proven: [proven("snapshots")], no_claim: &[] };

pub const TOP_6: &Table = &Table {
    name: "version 6",
    proven: [],
    no_claim: &[no_claim(&["neverBuiltDependencies", "onlyBuiltDependencies"], COMPARED)],
};

pub const IMPORTER: &Table = &Table {
    name: "an importer",
    proven: [proven("dependencies"), proven("devDependencies"), proven("optionalDependencies")],
    no_claim: &[no_claim(&["dependenciesMeta", "publishDirectory"], COMPARED)],
};

/// pnpm 11 locks itself and its plugins in a document before the project's.
pub const TOOLS: &Table = &Table {
    name: "the importer of pnpm's own tools",
    proven: [proven("configDependencies"), proven("packageManagerDependencies")],
    no_claim: &[],
};

pub const DEPENDENCY: &Table = &Table {
    name: "an importer's dependency",
    proven: [proven("version")],
    no_claim: &[no_claim(&["specifier"], "the manifest decides, where there is one")],
};

pub const PACKAGE: &Table = &Table {
    name: "a package",
    proven: [
        proven("resolution"),
        proven("name"),
        proven("version"),
        proven("hasBin").except("where no command stands behind it"),
        proven("os").except(RARE_MACHINES),
        proven("cpu").except(RARE_MACHINES),
    ],
    no_claim: &[
        no_claim(&["engines", "libc"], "it only decides whether a checked package is installed"),
        no_claim(
            &["peerDependencies", "peerDependenciesMeta", "bundledDependencies"],
            "each dependency is held to the package's own manifest",
        ),
        no_claim(&["deprecated"], "it is only shown"),
    ],
};

pub const RARE_MACHINES: &str = "for machines that Bun has no name for";

pub const PACKAGE_6: &Table = &Table {
    name: "a package of version 6",
    proven: [proven("requiresBuild").except("where no script stands behind it")],
    no_claim: &[
        no_claim(&["dev"], LEAVES_OUT),
        no_claim(&["patched"], "`patchedDependencies` decides"),
    ],
};

pub const NOT_FROM_REGISTRY: &Table = &Table {
    name: "a package that is not from a registry",
    proven: [proven("id"), proven("prepare")],
    no_claim: &[],
};

pub const SNAPSHOT: &Table = &Table {
    name: "a snapshot",
    proven: [proven("dependencies"), proven("optionalDependencies")],
    no_claim: &[
        no_claim(&["optional"], LEAVES_OUT),
        no_claim(&["transitivePeerDependencies"], "nothing is linked for it"),
    ],
};
