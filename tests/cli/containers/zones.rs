//! Times without a zone, where the server's zone data may differ from ours.

use serde_json::json;

use crate::support::*;

#[test]
fn a_time_that_other_zone_data_explains_is_no_mismatch() {
    let scratch = Scratch::new();
    scratch.sh("git init -q --bare --template= r");
    // Those that do not exit with 1 are what Java 17 prints, with the zone data 2025a.
    for (seconds, zone, claimed, statuses) in [
        (750_000_000, "WET", "Thu Oct 07 14:20:00 1993", &[0][..]),
        (-1_000_000_000, "Europe/Amsterdam", "Sun Apr 24 23:13:20 1938", &[0, 3]),
        (1_798_000_000, "America/Vancouver", "Tue Dec 22 20:26:40 2026", &[3]),
        (1_798_000_000, "America/Vancouver", "Tue Dec 22 19:26:40 2026", &[1]),
        (1_798_000_000, "America/Los_Angeles", "Tue Dec 22 21:26:40 2026", &[1]),
        (750_000_000, "WET", "Thu Oct 07 14:21:00 1993", &[1]),
        (0, "UTC", "Thu Jan 01 01:00:00 1970", &[1]),
    ] {
        let tree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
        scratch.write("raw", format!("tree {tree}\nauthor A <a> {seconds} +0000\n\nm"));
        let dump = json!({
            "commit": scratch.sh("git -C r hash-object -wt commit --literally ../raw"), "tree": tree,
            "parents": [], "author": {"name": "A", "email": "a", "time": claimed},
            "message": "m", "tree_diff": [],
        });
        scratch.write("dump", dump.to_string());
        let run = scratch.run(&["dumps", "--repo", "r", "--time-zone", zone, "dump"]);
        assert!(statuses.contains(&run.status), "{claimed} in {zone}: {}", run.stdout);
    }
}
