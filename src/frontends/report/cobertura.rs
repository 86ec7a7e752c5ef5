//! Coverage as Cobertura XML, with a package for each folder and a class for each file.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use super::text::page::printable;
use crate::answers::coverage::{Coverage, FileCoverage};
use crate::workspace::paths;

/// The format requires figures for branches, which gapscan does not measure.
const NO_BRANCHES: &str = r#"branch-rate="0" complexity="0""#;

fn escaped(text: &str) -> String {
    quick_xml::escape::escape(printable(text)).into_owned()
}

fn line_rate(ran: usize, total: usize) -> String {
    format!(r#"line-rate="{}""#, crate::answers::share(ran, total, 10_000.0))
}

pub fn report(coverage: &Coverage, root: &Path) -> String {
    let Coverage { ran, total, .. } = *coverage;
    let (version, timestamp) = (env!("CARGO_PKG_VERSION"), jiff::Timestamp::now().as_millisecond());
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    _ = write!(
        xml,
        r#"<coverage {} lines-covered="{ran}" lines-valid="{total}" {NO_BRANCHES} "#,
        line_rate(ran, total)
    );
    _ = writeln!(xml, r#"branches-covered="0" branches-valid="0" version="{version}" timestamp="{timestamp}">"#);
    _ = writeln!(xml, "  <sources><source>{}</source></sources>\n  <packages>", escaped(&root.to_string_lossy()));
    let mut by_folder = BTreeMap::<_, Vec<_>>::new();
    for file in &coverage.files {
        by_folder.entry(paths::parent(file.file)).or_default().push(file);
    }
    for (folder, files) in by_folder {
        let rate = line_rate(files.iter().map(|file| file.ran).sum(), files.iter().map(|file| file.total).sum());
        let name = if folder.is_empty() { ".".into() } else { escaped(&folder.replace('/', ".")) };
        _ = writeln!(xml, "    <package name=\"{name}\" {rate} {NO_BRANCHES}>\n      <classes>");
        for file in files {
            write_class(&mut xml, file);
        }
        xml += "      </classes>\n    </package>\n";
    }
    xml + "  </packages>\n</coverage>\n"
}

fn write_class(xml: &mut String, file: &FileCoverage) {
    let (name, path) = (escaped(paths::file_name(file.file)), escaped(file.file));
    let rate = line_rate(file.ran, file.total);
    _ = writeln!(xml, r#"        <class name="{name}" filename="{path}" {rate} {NO_BRANCHES}>"#);
    *xml += "          <methods/>\n          <lines>\n";
    for line in &file.lines {
        _ = writeln!(xml, r#"            <line number="{}" hits="{}"/>"#, line.number, u8::from(line.ran));
    }
    *xml += "          </lines>\n        </class>\n";
}
