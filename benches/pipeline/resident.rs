//! What a running server does for one question about a file: when nothing has changed, and straight after a change.

use std::path::Path;
use std::time::Duration;

use gapscan::workloads::Server;

use crate::Run;
use crate::repository::Repository;

pub fn idle(repository: Repository) -> Run {
    asking_after(&repository, |_, _| {})
}

pub fn body_edited(repository: Repository) -> Run {
    let (path, text) = repository.sources[0].clone();
    let versions = [text.replacen("'nothing found'", "len(items)", 1), text];
    asking_after(&repository, move |root, round| {
        std::fs::write(root.join(&path), &versions[round % 2]).expect("a writable file");
    })
}

/// A test file comes, and the one of the round before goes, so that the project does not grow.
pub fn new_file(repository: Repository) -> Run {
    let (path, text) = repository.tests[0].clone();
    asking_after(&repository, move |root, round| {
        let [new, old] = [round, round + 1].map(|turn| root.join(path.replace(".py", &format!("_{}.py", turn % 2))));
        _ = std::fs::remove_file(old);
        std::fs::write(new, &text).expect("a writable file");
    })
}

fn asking_after(repository: &Repository, change: impl Fn(&Path, usize) + 'static) -> Run {
    let (folder, server, path) = (repository.write(), Server::start(), repository.sources[0].0.clone());
    // A file that has only just been written is looked at again and again.
    std::thread::sleep(Duration::from_millis(200));
    server.gaps(folder.path(), &path).expect("an answer");
    let mut round = 0;
    Box::new(move || {
        change(folder.path(), round);
        round += 1;
        server.gaps(folder.path(), &path).expect("an answer")
    })
}
