//! The server, end to end, with a real MCP client.

use rmcp::ServiceExt;
use rmcp::model::{CallToolRequest, CallToolRequestParams, CallToolResult, ClientRequest};
use rmcp::service::{PeerRequestOptions, RequestHandle, RoleClient, RunningService};
use rmcp::transport::TokioChildProcess;
use serde_json::{Value, json};

use crate::project::{Project, fixture};

pub struct Client(pub RunningService<RoleClient, ()>);

impl Client {
    pub async fn start(project: &Project, arguments: &[&str]) -> Self {
        let command = tokio::process::Command::from(project.command(&[&["mcp"], arguments].concat()));
        Self(().serve(TokioChildProcess::new(command).unwrap()).await.unwrap())
    }

    pub async fn call(&self, tool: &'static str, arguments: Value) -> CallToolResult {
        let request = CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        self.0.call_tool(request).await.unwrap()
    }

    /// Starts a call that can be cancelled.
    pub async fn begin(&self, tool: &'static str, arguments: Value) -> RequestHandle<RoleClient> {
        let request = CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(request));
        self.0.send_cancellable_request(request, PeerRequestOptions::no_options()).await.unwrap()
    }

    pub async fn json(&self, tool: &'static str, arguments: Value) -> Value {
        let result = self.call(tool, arguments).await;
        assert_ne!(result.is_error, Some(true), "{}", text(&result, 0));
        serde_json::from_str(text(&result, 0)).unwrap()
    }
}

pub fn text(result: &CallToolResult, block: usize) -> &str {
    &result.content[block].as_text().unwrap().text
}

#[tokio::test]
async fn tools_are_listed_with_plain_schemas() {
    let project = Project::new(&[]);
    let client = Client::start(&project, &[]).await;
    let tools = client.0.list_all_tools().await.unwrap();
    assert_eq!(tools.iter().filter(|tool| tool.name.starts_with("orangepro_")).count(), 12);
    for tool in &tools {
        let schema = Value::Object((*tool.input_schema).clone());
        assert!(schema["type"] == "object" && !schema.to_string().contains("anyOf"), "{}", tool.name);
    }
    let reads =
        |name| tools.iter().find(|tool| tool.name == name).unwrap().annotations.as_ref().unwrap().read_only_hint;
    assert_eq!([reads("orangepro_stats"), reads("orangepro_start")], [Some(true), Some(false)]);
}

/// The schemas are derived from types, so a changed field or doc comment changes what clients see.
#[tokio::test]
async fn clients_see_the_tools_of_the_fixture() {
    let project = Project::new(&[]);
    let tools = Client::start(&project, &[]).await.0.list_all_tools().await.unwrap();
    let expected: Vec<Value> = serde_json::from_slice(&std::fs::read(fixture("tools.json")).unwrap()).unwrap();
    assert_eq!(tools.len(), expected.len());
    for (tool, expected) in tools.iter().zip(expected) {
        // As text, the order of the arguments is compared too.
        assert_eq!(json!(tool).to_string(), expected.to_string());
    }
}

#[test]
fn arguments_may_be_unknown_null_or_fractional() {
    let project = Project::shop();
    let plain = project.tool("list_gaps", json!({"root": ".", "limit": 1}));
    assert_eq!(plain["gaps"].as_array().unwrap().len(), 1);
    let lenient = json!({"root": " ./ ", "limit": 1.9, "offset": 0.5, "since": null, "colour": ["red"]});
    assert_eq!(project.tool("list_gaps", lenient), plain);
    let all = project.tool("list_gaps", json!({"root": ".", "limit": 1e30}));
    assert_eq!(all["total"], all["gaps"].as_array().unwrap().len());
}

#[test]
fn a_wrong_argument_is_named() {
    let project = Project::shop();
    for (tool, arguments, message) in [
        ("list_gaps", json!([]), "must be a JSON object"),
        ("list_gaps", json!({"root": null}), "list_gaps needs the argument `root`, a string"),
        ("list_gaps", json!({"root": ".", "limit": -1}), "`limit` of list_gaps must be a number, 0 or more, not -1"),
        ("select_tests", json!({"root": ".", "files": [1]}), "`files` of select_tests must be an array of strings"),
        (
            "select_tests",
            json!({"root": ".", "by": "line"}),
            r#"`by` of select_tests must be one of "file", "function""#,
        ),
        ("select_tests", json!({"root": ".", "runner": "tap"}), "`runner` must be one of pytest"),
        ("run_tests", json!({"root": ".", "shard": "3/2"}), "`3/2` is no shard"),
        ("check_change", json!({"root": ".", "strict": "yes"}), "`strict` of check_change must be true or false"),
    ] {
        project.fails(&[tool, &arguments.to_string()], 2, &[message]);
    }
}

#[tokio::test]
async fn answers_follow_the_files_and_match_the_shell() {
    let project = Project::shop();
    let (client, root) = (Client::start(&project, &[]).await, json!({"root": "."}));
    assert_eq!(client.json("orangepro_stats", root.clone()).await["functions"], 8);
    project.write("more.py", "async def more(): 1");
    assert_eq!(client.json("orangepro_stats", root.clone()).await, project.tool("orangepro_stats", root.clone()));
    assert_eq!(client.json("orangepro_stats", root.clone()).await["functions"], 9);
    assert_eq!(Client::start(&project, &["--compat"]).await.json("orangepro_stats", root).await["functions"], 8);
}

#[tokio::test]
async fn a_failure_is_an_error_result_that_names_its_cause() {
    let project = Project::new(&[]);
    let client = Client::start(&project, &[]).await;
    for (tool, root, word) in [("orangepro_stats", json!("nowhere"), "nowhere"), ("orangepro_rtm", json!(1), "`root`")]
    {
        let result = client.call(tool, json!({"root": root})).await;
        assert!(result.is_error == Some(true) && text(&result, 0).contains(word), "{result:?}");
    }
}

#[tokio::test]
async fn a_long_list_comes_in_pages() {
    let source: String = (0..2000).map(|number| format!("def function_{number}(): 1\n")).collect();
    let project = Project::new(&[("a.py", &source)]);
    let client = Client::start(&project, &[]).await;
    let mut rows = Vec::new();
    loop {
        let result = client.call("orangepro_find_test_gaps", json!({"root": ".", "offset": rows.len()})).await;
        assert!(serde_json::to_string(&result).unwrap().len() < 40_000);
        let page: Vec<Value> = serde_json::from_str(text(&result, 0)).unwrap();
        assert_eq!(result.structured_content, Some(json!({"items": page})));
        rows.extend(page);
        if result.content.len() == 1 {
            break;
        }
        assert!(text(&result, 1).contains(&format!("\"offset\": {}", rows.len())));
    }
    assert_eq!(json!(rows), project.tool("orangepro_find_test_gaps", json!({"root": "."})));
}

#[tokio::test]
async fn an_unknown_tool_is_an_error_of_the_protocol() {
    let project = Project::new(&[]);
    let answer = Client::start(&project, &[]).await.0.call_tool(CallToolRequestParams::new("nothing")).await;
    assert!(matches!(answer, Err(rmcp::ServiceError::McpError(error)) if error.code.0 == -32602));
}

#[tokio::test]
async fn a_later_page_runs_nothing_again() {
    let test = "require('node:test')('a', () => require('node:fs').appendFileSync('../runs', 'x'))";
    let project = Project::new(&[("a.test.js", test)]);
    let (client, later) = (Client::start(&project, &[]).await, json!({"root": ".", "offset": 1}));
    let unknown = client.call("run_tests", later.clone()).await;
    assert!(unknown.is_error == Some(true) && text(&unknown, 0).contains("without `offset`"));

    let first = client.json("run_tests", json!({"root": ".", "time_budget": 300})).await;
    assert_eq!(first["tests"]["passed"], 1);
    assert_eq!(client.json("run_tests", later.clone()).await["tests"], first["tests"]);
    project.fails(&["run_tests", &later.to_string()], 2, &["without `offset`"]);
    assert_eq!(project.read("../runs"), "x");
}
