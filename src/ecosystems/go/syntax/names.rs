//! What Go's tools and its standard library make of a function's name.

/// The methods of the interfaces that the standard library and the commonest others call on what they are handed.
#[rustfmt::skip]
const CALLED_BY_LIBRARIES: &[&str] = &[
    // Printing, errors and logs.
    "String", "GoString", "Format", "Error", "Unwrap", "Is", "As", "Timeout", "Temporary",
    "LogValue", "Enabled", "Handle", "WithAttrs", "WithGroup", "Level",
    // Sorting and heaps.
    "Len", "Less", "Swap", "Push", "Pop",
    // Streams and files.
    "Read", "Write", "Close", "Seek", "Flush", "ReadAt", "WriteAt", "ReadFrom", "WriteTo", "ReadByte", "WriteByte",
    "ReadRune", "WriteString", "Open", "Stat", "ReadDir", "Name", "Size", "Mode", "IsDir", "Info",
    // Networks and contexts.
    "ServeHTTP", "RoundTrip", "Header", "WriteHeader", "Accept", "Addr", "Deadline", "Done", "Err",
    // Flags, databases, syntax trees and comparisons.
    "Set", "Type", "IsBoolFlag", "Scan", "Value", "Visit", "Equal", "IsZero",
];

pub fn is_called_by_libraries(method: &str) -> bool {
    let is_codec = ["Marshal", "Unmarshal", "GobEncode", "GobDecode"].iter().any(|start| method.starts_with(start));
    is_codec || CALLED_BY_LIBRARIES.contains(&method)
}

pub fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

/// What `go test` takes a function of a test file for.
#[derive(Clone, Copy, PartialEq)]
pub enum TestFunction {
    /// A test, or a fuzz test, which is run on its seeds.
    Test,
    /// It is run if a comment in it gives its output.
    Example,
    /// It is run only on request.
    Benchmark,
    /// `TestMain`, which runs around all the others.
    Main,
}

impl TestFunction {
    pub fn named(name: &str) -> Option<Self> {
        let starts = |start: &str| name.strip_prefix(start).is_some_and(|rest| !rest.starts_with(char::is_lowercase));
        let kinds =
            [("Test", Self::Test), ("Fuzz", Self::Test), ("Example", Self::Example), ("Benchmark", Self::Benchmark)];
        if name == "TestMain" { Some(Self::Main) } else { kinds.iter().find(|it| starts(it.0)).map(|it| it.1) }
    }
}

/// Whether a comment in an example starts its expected output.
pub fn gives_output(comment: &str) -> bool {
    let words = comment[2..].trim_start().as_bytes();
    let starts = |start: &&str| words.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start.as_bytes()));
    ["output:", "unordered output:"].iter().any(starts)
}
