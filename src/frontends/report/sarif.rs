//! SARIF 2.1.0.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_128;

use super::findings::{Finding, Findings, Rule};
use crate::workspace::paths;

/// GitHub rejects a run with more results.
const MAX_RESULTS: usize = 25_000;

/// In a message, brackets would make a link and braces a placeholder.
fn plain(text: &str) -> String {
    text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")
}

/// Says so if SARIF cannot hold all the findings.
pub fn omission(findings: &Findings) -> Option<String> {
    let total = findings.items.len();
    (total > MAX_RESULTS).then(|| {
        format!(
            "only the {MAX_RESULTS} riskiest of {total} results are listed, as GitHub takes no more; \
             name a folder, or use --since"
        )
    })
}

/// `prefix` leads from the top of the repository to the project's root.
pub fn log(findings: &Findings, prefix: &str) -> Value {
    let rules = Rule::ALL.map(|rule| {
        let (id, title, cure) = (rule.id(), rule.title(), rule.cure());
        json!({"id": id, "shortDescription": {"text": title}, "fullDescription": {"text": cure}, "help": {"text": cure}})
    });
    // Namesakes are numbered in the order of their lines, which a change of their risk does not disturb.
    let mut items: Vec<_> = findings.items.iter().enumerate().collect();
    items.sort_by_key(|(_, finding)| (finding.file, finding.line));
    let (mut results, mut namesakes) = (Vec::new(), FxHashMap::<_, usize>::default());
    for (rank, finding) in items {
        let identity = format!("{}\0{}\0{}", finding.rule.id(), finding.file, finding.identity);
        let hash = xxh3_128(identity.as_bytes());
        let number = *namesakes.entry(hash).and_modify(|count| *count += 1).or_default();
        if rank < MAX_RESULTS {
            results.push(result(finding, prefix, format!("{hash:032x}:{number}")));
        }
    }
    let mut notifications: Vec<_> =
        findings.failures().map(|text| json!({"level": "error", "message": {"text": plain(text)}})).collect();
    notifications.extend(omission(findings).map(|text| json!({"level": "warning", "message": {"text": text}})));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "gapscan", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notifications}],
            "results": results,
        }],
    })
}

fn result(finding: &Finding, prefix: &str, fingerprint: String) -> Value {
    let Finding { rule, level, file, line, end_line, .. } = finding;
    let artifact = json!({"uri": paths::as_uri(&paths::join(prefix, file)), "uriBaseId": "%SRCROOT%"});
    let mut region = json!({"startLine": line});
    if let Some(end_line) = end_line {
        region["endLine"] = json!(end_line);
    }
    json!({
        "ruleId": rule.id(),
        "ruleIndex": *rule as usize,
        "level": level,
        "message": {"text": plain(&finding.text())},
        "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": region}}],
        "partialFingerprints": {"gapscan/v1": fingerprint},
    })
}
