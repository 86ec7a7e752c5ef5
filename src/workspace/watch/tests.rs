//! Against the real kernel. `notify` works on Linux too, so the backend of the other systems is tested there as well.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::recursive::Recursive;
use super::{Backend, Changes, Native};

struct Tree {
    /// Holds the root, and room beside it.
    top: tempfile::TempDir,
    root: PathBuf,
    backend: Box<dyn Backend>,
}

impl Tree {
    /// A root with `a/b/old.txt`, whose folders are watched.
    fn watched_by<B: Backend + 'static>(start: fn(&Path) -> Result<B, String>) -> Self {
        let top = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(top.path()).unwrap().join("above/root");
        fs::create_dir_all(root.join("a/b")).unwrap();
        fs::write(root.join("a/b/old.txt"), "old").unwrap();
        let tree = Self { top, backend: Box::new(start(&root).unwrap()), root };
        tree.add(&["a", "a/b"]);
        tree.backend.changes();
        tree
    }

    fn both() -> [Self; 2] {
        [Self::watched_by(Native::new), Self::watched_by(Recursive::new)]
    }

    fn add(&self, folders: &[&str]) {
        folders.iter().for_each(|folder| self.backend.add_folder(&self.root.join(folder)).unwrap());
    }

    fn write(&self, path: &str) {
        fs::write(self.root.join(path), "new").unwrap();
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.root.join(from), self.root.join(to)).unwrap();
    }

    #[track_caller]
    fn expect(&self, paths: &[&str]) {
        assert_eq!(self.backend.changes(), Changes::Paths(paths.iter().map(|path| self.root.join(path)).collect()));
    }
}

#[test]
fn a_write_is_seen_by_the_very_next_call_and_by_no_other() {
    for tree in Tree::both() {
        for _ in 0..200 {
            tree.write("a/b/old.txt");
            tree.expect(&["a/b/old.txt"]);
            tree.expect(&[]);
        }
    }
}

#[test]
fn a_save_by_rename_tells_of_both_ends() {
    for tree in Tree::both() {
        tree.write("a/draft");
        tree.expect(&["a/draft"]);
        tree.rename("a/draft", "a/b/old.txt");
        tree.expect(&["a/b/old.txt", "a/draft"]);
    }
}

#[test]
fn attributes_and_removals_count_but_reading_does_not() {
    for tree in Tree::both() {
        let file = tree.root.join("a/b/old.txt");
        fs::read(&file).unwrap();
        assert_eq!(fs::read_dir(tree.root.join("a")).unwrap().count(), 1);
        tree.expect(&[]);
        fs::set_permissions(&file, file.metadata().unwrap().permissions()).unwrap();
        tree.expect(&["a/b/old.txt"]);
        fs::remove_file(&file).unwrap();
        tree.expect(&["a/b/old.txt"]);
    }
}

#[test]
fn a_folder_outside_the_root_can_be_watched() {
    for tree in Tree::both() {
        let outside = tree.top.path().join("outside");
        fs::create_dir(&outside).unwrap();
        tree.backend.add_folder(&outside).unwrap();
        fs::write(outside.join("HEAD"), "").unwrap();
        assert_eq!(tree.backend.changes(), Changes::Paths(vec![outside.join("HEAD")]));
        tree.expect(&[]);
    }
}

#[test]
fn a_root_that_is_moved_or_deleted_is_unknown() {
    let ways: [fn(&Tree) -> std::io::Result<()>; 3] = [
        |tree| fs::rename(&tree.root, tree.top.path().join("elsewhere")),
        |tree| fs::rename(tree.top.path().join("above"), tree.top.path().join("elsewhere")),
        |tree| fs::remove_dir_all(&tree.root),
    ];
    for take_away in ways {
        for tree in Tree::both() {
            take_away(&tree).unwrap();
            assert_eq!(tree.backend.changes(), Changes::Unknown);
            fs::create_dir_all(&tree.root).unwrap();
            assert_eq!(tree.backend.changes(), Changes::Unknown);
        }
    }
}

#[test]
fn waiting_ends_with_a_change_and_leaves_it_to_be_asked_for() {
    for tree in Tree::both() {
        assert!(!tree.backend.wait(Some(Duration::from_millis(5))));
        std::thread::scope(|scope| {
            let waiter = scope.spawn(|| tree.backend.wait(None));
            tree.write("new.txt");
            assert!(waiter.join().unwrap());
        });
        tree.expect(&["new.txt"]);
    }
}

#[test]
fn too_many_paths_are_not_kept() {
    let mut pending = super::pending::Pending::default();
    (0..20_000).for_each(|number| pending.add(number.to_string().into()));
    assert_eq!(pending.take(), Changes::Unknown);
    assert!(pending.is_empty());
}

#[cfg(target_os = "linux")]
mod a_watch_for_each_folder {
    use super::*;

    #[test]
    fn only_added_folders_are_watched_and_a_missing_one_is_no_error() {
        let tree = Tree::watched_by(Native::new);
        fs::create_dir(tree.root.join("ignored")).unwrap();
        tree.add(&["gone", "a/b/old.txt"]);
        tree.write("ignored/file");
        tree.expect(&["ignored"]);
        assert!(Native::new(&tree.root.join("gone")).is_err());
    }

    #[test]
    fn a_moved_folder_is_told_of_under_its_new_name_only() {
        let tree = Tree::watched_by(Native::new);
        tree.rename("a", "z");
        tree.expect(&["a", "z"]);
        tree.add(&["z", "z/b"]);
        tree.write("z/b/old.txt");
        tree.expect(&["z/b/old.txt"]);

        tree.rename("z", "../out");
        tree.write("../out/b/old.txt");
        tree.expect(&["z"]);
    }

    #[test]
    fn a_move_is_told_of_even_if_the_new_name_was_added_first() {
        let tree = Tree::watched_by(Native::new);
        tree.rename("a", "z");
        tree.add(&["z", "z/b"]);
        tree.expect(&["a", "z"]);
        tree.add(&["z", "z/b"]);
        tree.write("z/b/old.txt");
        tree.expect(&["z/b/old.txt"]);
    }

    #[test]
    fn a_folder_that_is_made_again_is_watched_again() {
        let tree = Tree::watched_by(Native::new);
        fs::remove_dir_all(tree.root.join("a/b")).unwrap();
        fs::create_dir(tree.root.join("a/b")).unwrap();
        // The old folder's events are still in the queue, and must not end the new watch.
        tree.add(&["a/b"]);
        tree.expect(&["a/b"]);
        tree.write("a/b/new.txt");
        tree.expect(&["a/b/new.txt"]);
    }

    #[test]
    fn an_overflow_is_unknown_and_watching_goes_on() {
        let tree = Tree::watched_by(Native::new);
        let room = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
        // The kernel joins an event with the one before it if they are the same, so two files take turns.
        let files = ["one", "two"].map(|name| fs::File::create(tree.root.join(name)).unwrap());
        for turn in 0..=room.trim().parse::<usize>().unwrap() {
            std::io::Write::write_all(&mut &files[turn % 2], b".").unwrap();
        }
        tree.rename("a", "z");
        assert_eq!(tree.backend.changes(), Changes::Unknown);
        tree.add(&["z", "z/b"]);
        tree.write("z/b/old.txt");
        tree.expect(&["z/b/old.txt"]);
    }
}
