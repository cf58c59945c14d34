#!/usr/bin/env bash
# Prints src/ecosystem/npm/lock/pnpm/forgotten.txt: each package to which pnpm adds dependencies by itself, and their names.
# Usage: pnpm-extensions.sh DIR, where DIR has @yarnpkg/extensions installed. pnpm takes them from there.
set -euo pipefail
cd "$1"
node - <<'END'
const added = {};
for (const [selector, extension] of require('@yarnpkg/extensions').packageExtensions) {
  const names = (added[selector.slice(0, selector.indexOf('@', 1))] ??= new Set());
  for (const group of Object.values(extension)) Object.keys(group).forEach(name => names.add(name));
}
for (const name of Object.keys(added).sort()) console.log(name, ...[...added[name]].sort());
END
