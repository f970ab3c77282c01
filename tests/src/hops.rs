//! Searches from many starts share their work, and must still give what whole searches give.

use clewdb::Database;
use serde_json::json;

#[test]
fn skipping_covered_nodes_changes_no_row() {
    let folder = tempfile::tempdir().unwrap();
    let db = Database::open(folder.path()).unwrap();
    let nodes = String::from_iter((0..60).map(|at| format!("PUT NODE '{at}' TYPE t{};", at % 3)));
    let edges =
        String::from_iter((0..75).map(|at| format!("PUT EDGE '{}' to '{}';", at * 7 % 60, at * at % 41)));
    db.query(&format!("BEGIN; {nodes} {edges} COMMIT"), &[]).unwrap();
    for starts in ["TYPE t0", "LIMIT 2", ""] {
        for walk in ["HOPS 2", "HOPS 4 OUT", "HOPS 2..3", "HOPS 3 TYPE t1", "HOPS 2..2 IN", "HOPS 9"] {
            let rows =
                |more| json!(db.query(&format!("NODES {starts} | NEIGHBORS {walk} {more}"), &[]).unwrap());
            assert_eq!(rows(""), rows("| WHERE reached > 0"), "{starts} {walk}");
        }
    }
}
