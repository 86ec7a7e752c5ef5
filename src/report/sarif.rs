//! SARIF 2.1.0.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_128;

use super::findings::{Finding, Findings, Rule};
use crate::paths;

/// In a message, brackets would make a link and braces a placeholder.
fn plain(text: &str) -> String {
    text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")
}

pub fn log(findings: &Findings) -> Value {
    let rules = Rule::ALL.map(Rule::describe).map(|[id, title, cure]| {
        json!({"id": id, "shortDescription": {"text": title}, "fullDescription": {"text": cure}, "help": {"text": cure}})
    });
    // Namesakes are numbered in the order of their lines, which a change of their risk does not disturb.
    let mut items: Vec<_> = findings.items.iter().collect();
    items.sort_by_key(|finding| (finding.file, finding.line));
    let mut namesakes = FxHashMap::<_, usize>::default();
    let result = |Finding { rule, level, file, line, subject, message, identity }: &Finding| {
        let identity = format!("{}\0{file}\0{identity}", rule.describe()[0]);
        let number = *namesakes.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
        let artifact = json!({"uri": paths::as_uri(file), "uriBaseId": "%SRCROOT%"});
        json!({
            "ruleId": rule.describe()[0],
            "ruleIndex": *rule as usize,
            "level": level,
            "message": {"text": plain(&format!("{subject}: {message}"))},
            "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line}}}],
            "partialFingerprints": {"gapscan/v1": format!("{:032x}:{number}", xxh3_128(identity.as_bytes()))},
        })
    };
    let failed = findings.remarks.iter().filter(|(_, is_failure)| *is_failure);
    let notifications: Vec<_> =
        failed.map(|(text, _)| json!({"level": "error", "message": {"text": plain(text)}})).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "gapscan", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notifications}],
            "results": items.into_iter().map(result).collect::<Vec<_>>(),
        }],
    })
}
