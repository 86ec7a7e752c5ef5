//! Comments that make a compiler or a runner load a module.

use oxc_ast::ast::Program;

/// Tools read these only at the top of a file.
const MAX_COMMENTS: usize = 8;

/// The modules that the comments may mean.
pub fn modules(program: &Program) -> Vec<String> {
    let mut modules = Vec::new();
    for comment in program.comments.iter().take(MAX_COMMENTS) {
        let text = comment.content_span().source_text(program.source_text);
        for at in memchr::memchr_iter(b'@', text.as_bytes()) {
            let mut words = text[at + 1..].split_whitespace();
            let (Some(pragma), Some(name)) = (words.next(), words.next()) else { continue };
            match pragma {
                "jsxImportSource" => modules.extend(jsx_runtimes(name)),
                "jest-environment" | "vitest-environment" => {
                    // A path starts at the runner's root, which a leading slash stands for.
                    let from_root = name.trim_start_matches("<rootDir>").trim_start_matches("./");
                    match from_root == name {
                        true => modules.push(format!("{pragma}-{name}")),
                        false => modules.push(format!("/{}", from_root.trim_start_matches('/'))),
                    }
                    modules.push(name.into());
                }
                _ => {}
            }
        }
    }
    modules
}

/// What compiled JSX imports from its import source.
pub fn jsx_runtimes(source: &str) -> [String; 2] {
    [format!("{source}/jsx-runtime"), format!("{source}/jsx-dev-runtime")]
}
