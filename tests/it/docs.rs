//! Keeps docs/reference.md true to the binary. `RENEW_DOCS=1 cargo test reference` rewrites it.

use std::fmt::Write;
use std::path::Path;

use crate::mcp::Client;
use crate::project::Project;

const OF_EVERY_COMMAND: &str = "\nOptions of every command:";

fn commands(project: &Project, page: &mut String) {
    let help = |arguments: &[&str]| {
        let output = project.command(&[arguments, &["-h"]].concat()).env("COLUMNS", "118").output().unwrap();
        String::from_utf8(output.stdout)
            .unwrap()
            .lines()
            .map(|line| format!("{}\n", line.trim_end()))
            .collect::<String>()
    };
    let overview = help(&[]);
    writeln!(page, "## Commands\n\n```text\n{overview}```").unwrap();
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    for command in
        listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).filter(|it| !["", "help"].contains(it))
    {
        let own = help(&[command]);
        writeln!(page, "\n### {command}\n\n```text\n{}```", own.split(OF_EVERY_COMMAND).next().unwrap()).unwrap();
    }
}

#[tokio::test]
async fn the_reference_is_true() {
    let project = Project::new(&[]);
    let mut page = String::from(
        "# Reference\n\nEvery command and tool, as the binary describes it. A test keeps this page true.\n\n",
    );
    commands(&project, &mut page);
    page.push_str("\n## MCP tools\n\nArguments in bold are required.\n");
    for tool in Client::start(&project, &[]).await.0.list_all_tools().await.unwrap() {
        writeln!(page, "\n### {}\n\n{}\n", tool.name, tool.description.unwrap()).unwrap();
        for (name, schema) in tool.input_schema["properties"].as_object().unwrap() {
            let bold = if tool.input_schema["required"].as_array().unwrap().contains(&name.as_str().into()) {
                "**"
            } else {
                ""
            };
            let [kind, help] = ["type", "description"].map(|key| schema[key].as_str().unwrap());
            writeln!(page, "- {bold}`{name}`{bold} ({kind}): {help}").unwrap();
        }
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/reference.md");
    if std::env::var_os("RENEW_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "run `RENEW_DOCS=1 cargo test reference`");
}
