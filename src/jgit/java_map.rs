//! The order of a Java `HashMap` keyed by object id, which settles JGit's ties.

use crate::claim::Side;
use crate::repo::{IdMap, ObjectId};

/// Groups files by id. The groups come as Java yields them, and each keeps its own order.
pub(super) fn group_by_id<'a>(files: impl Iterator<Item = Side<'a>>) -> Vec<Vec<Side<'a>>> {
    const SMALL_TABLE: usize = 64;
    const CROWDED_BUCKET: usize = 8;

    let mut groups: Vec<Vec<Side<'a>>> = Vec::new();
    let mut group_of = IdMap::default();
    let mut table_size = 16;
    for file in files {
        let id = file.node.id;
        let at = *group_of.entry(id).or_insert(groups.len());
        if let Some(group) = groups.get_mut(at) {
            group.push(file);
            continue;
        }
        groups.push(vec![file]);
        let sharing_its_bucket =
            |other: &&ObjectId| bucket(**other, table_size) == bucket(id, table_size);
        if table_size < SMALL_TABLE
            && group_of.keys().filter(sharing_its_bucket).count() > CROWDED_BUCKET
        {
            table_size *= 2;
        }
        if groups.len() > table_size / 4 * 3 {
            table_size *= 2;
        }
    }
    groups.sort_by_key(|group| bucket(group[0].node.id, table_size));
    groups
}

fn bucket(id: ObjectId, table_size: usize) -> usize {
    let hash = id.as_slice().first_chunk().map_or(0, |&first| u32::from_be_bytes(first));
    (hash ^ (hash >> 16)) as usize & (table_size - 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repo::{Mode, Node};

    /// The order of four hashes, which shows the table's size, once `crowd` more share one bucket.
    fn order_beside(crowd: u32) -> Vec<u8> {
        let hashes = [5, 20, 35, 66].into_iter().chain((1..=crowd).map(|n| n << 8));
        let groups = group_by_id(hashes.map(|hash| {
            let mut id = [0; 20];
            id[..4].copy_from_slice(&hash.to_be_bytes());
            Side { path: "", node: Node { mode: Mode::FILE, id: id.into() } }
        }));
        groups.iter().map(|group| group[0].node.id.as_slice()[3]).filter(|&low| low != 0).collect()
    }

    // The orders are those of Java 17's `HashMap`.
    #[test]
    fn each_id_past_the_eighth_in_a_bucket_doubles_a_small_table() {
        assert_eq!(order_beside(8), [66, 35, 20, 5]);
        assert_eq!(order_beside(9), [66, 35, 5, 20]);
        assert_eq!(order_beside(10), [66, 5, 20, 35]);
    }

    #[test]
    fn a_crowded_bucket_leaves_a_table_of_64_as_it_is() {
        assert_eq!(order_beside(11), [66, 5, 20, 35]);
    }
}
