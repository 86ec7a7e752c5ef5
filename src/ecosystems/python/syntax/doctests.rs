//! The examples that doctest runs.

pub fn has_examples(text: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), b">>> ").is_some()
}

/// The examples of a page, each on the line where it stands.
pub fn code_of(page: &str) -> String {
    let mut code = String::new();
    let mut is_in_example = false;
    for line in page.lines().map(str::trim_start) {
        let statement = line.strip_prefix(">>> ").or(line.strip_prefix("... ").filter(|_| is_in_example));
        is_in_example = statement.is_some() || (is_in_example && line == "...");
        code.extend([statement.unwrap_or_default(), "\n"]);
    }
    code
}
