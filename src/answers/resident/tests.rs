use std::path::Path;
use std::time::Duration;

use proptest::prelude::*;

use super::*;

fn write(root: &Path, path: &str, text: &str) {
    std::fs::create_dir_all(root.join(paths::parent(path))).unwrap();
    std::fs::write(root.join(path), text).unwrap();
}

fn watching() -> (Session, tempfile::TempDir) {
    (Session::default().watching(|why| panic!("{why}")), tempfile::tempdir().unwrap())
}

/// All that an index says, with every id.
fn dump(index: &Index) -> Vec<String> {
    let mut lines: Vec<_> = index.others.iter().map(str::to_owned).collect();
    for (id, file) in index.files_with_ids() {
        let functions: Vec<_> = index.functions_of(id).map(|it| (it, index.file_of(it), index.name_of(it))).collect();
        let (path, links, facts) = (&file.path, &file.links, &file.facts);
        lines.push(format!("{path} {} {links:?} {functions:?} {facts:?}", file.is_runnable()));
    }
    lines.extend(index.names.iter().map(|(id, name)| format!("{id:?} {name} {:?}", index.names.find(name))));
    lines.push(format!("{:?}", index.diagnostics));
    lines
}

/// A path, and the names that its file is to define and to use. Without any, the file or its folder is removed.
fn edit() -> impl Strategy<Value = (String, Vec<String>)> {
    (r"(a/|a/b/|a-b/|tests/|)(a|b|test_a|a\.test)\.(py|js|txt)", prop::collection::vec(r"[p-v]|w\$x|é|\(", 0..4))
}

proptest! {
    #![proptest_config(crate::testing::seeded(25))]

    #[test]
    fn an_updated_index_is_a_fresh_one(rounds in prop::collection::vec(prop::collection::vec(edit(), 1..5), 12)) {
        let (session, folder) = watching();
        let root = folder.path();
        for edits in rounds {
            for (path, names) in edits {
                let define = |name: &String| match path.ends_with(".py") {
                    true => format!("def {name}():\n    pass\n"),
                    false => format!("function {name}() {{}}\n"),
                };
                if !names.is_empty() {
                    write(root, &path, &names.iter().map(define).collect::<String>());
                } else if std::fs::remove_file(root.join(&path)).is_err() && path.contains('/') {
                    _ = std::fs::remove_dir_all(root.join(paths::parent(&path)));
                }
            }
            let [kept, fresh] = [&session, &Session::default()].map(|it| it.model(root, Rules::Native).unwrap());
            prop_assert_eq!(dump(&kept.index), dump(&fresh.index));
        }
    }
}

#[test]
fn waiting_ends_for_a_listed_file_alone_and_loses_no_change() {
    let (session, folder) = watching();
    let root = folder.path();
    write(root, ".gitignore", "*.log\n");
    let files = || session.model(root, Rules::Native).unwrap().index.files.len();
    let has_changed = |milliseconds| session.wait_for_change(root, Some(Duration::from_millis(milliseconds))).unwrap();
    assert_eq!(files(), 0);
    write(root, "run.log", "");
    write(root, "node_modules/a.js", "");
    assert!(!has_changed(20));
    std::thread::scope(|scope| {
        scope.spawn(|| write(root, "new/a.py", ""));
        assert!(has_changed(20_000));
    });
    assert!(has_changed(0));
    assert_eq!(files(), 1);
    assert!(!has_changed(0));
}

#[test]
fn a_panic_or_a_cancelled_walk_loses_no_change() {
    let (session, folder) = watching();
    let resident = Resident::new(&dunce::canonicalize(folder.path()).unwrap());
    let files = |session: &Session| resident.model(session).map(|model| model.index.files.len()).ok();
    assert_eq!(files(&session), Some(0));

    write(&resident.root, "a.py", "");
    let lose_the_events = || {
        let state = resident.state();
        state.tree.as_ref().unwrap().watcher().changes();
        panic!("in the middle of an update");
    };
    assert!(std::thread::scope(|scope| scope.spawn(lose_the_events).join()).is_err());
    assert_eq!(files(&session), Some(1));

    write(&resident.root, ".gitignore", "");
    write(&resident.root, "b.py", "");
    let cancelled = session.for_one_call();
    cancelled.progress.cancel();
    assert_eq!(files(&cancelled), None);
    assert_eq!(files(&session), Some(2));
}

#[test]
fn a_model_is_kept_until_a_file_that_it_looked_at_changes_or_four_other_projects_are_asked_for() {
    let (session, folder) = watching();
    let root = &dunce::canonicalize(folder.path()).unwrap();
    let model = || session.model(root, Rules::Native).unwrap();
    let first = model();
    assert!(!crate::workspace::read::exists(&root.join("node_modules/a/package.json")));
    assert!(Arc::ptr_eq(&first, &model()));
    write(root, "node_modules/a/package.json", "{}");
    let second = model();
    assert!(!Arc::ptr_eq(&first, &second) && Arc::ptr_eq(&first.index, &second.index));

    for others in [3, 4] {
        for other in (0..others).map(|_| tempfile::tempdir().unwrap()) {
            session.model(other.path(), Rules::Native).unwrap();
        }
        assert_eq!(Arc::ptr_eq(&second, &model()), others == 3);
    }
}
