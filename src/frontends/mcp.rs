//! The MCP server: serves the table of tools on stdio.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};

use super::tools::paging::{self, Page};
use super::tools::{self, Effect, Reply, Toolbox};
use crate::workspace::progress::Progress;

const INSTRUCTIONS: &str = "gapscan finds the functions that no test checks in JavaScript, TypeScript, Python, Go and Rust. \
    After an edit: (1) select_tests names the tests to run, and run_tests with `affected` runs them; (2) list_gaps with \
    `since` names what the change leaves untested, get_coverage the lines that never ran, and explain_function where a \
    test would fit; (3) write the tests, and run them again; (4) find_gaps shows which small bugs they would miss; \
    (5) check_change must pass. \
    Gaps are inferred until run_tests has run the whole suite once. Every answer reflects the files as they are now. \
    A long list comes in pages: pass the `offset` that it names.";

/// Clients give up after about a minute.
const TIME_BUDGET: Duration = Duration::from_secs(45);

pub fn serve(mut toolbox: Toolbox) -> Result<()> {
    toolbox.time_budget = Some(TIME_BUDGET);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let served = runtime.block_on(async {
        Server { toolbox }.serve(rmcp::transport::stdio()).await?.waiting().await?;
        Ok(())
    });
    // Work for a client that has gone is not waited for.
    runtime.shutdown_background();
    served
}

struct Server {
    toolbox: Toolbox,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("gapscan", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let describe = |tool: &tools::Tool| {
            let annotations = ToolAnnotations::new()
                .read_only(tool.effect == Effect::Reads)
                .destructive(tool.effect == Effect::Executes);
            Tool::new(tool.name, tool.description, tool.schema()).with_annotations(annotations.open_world(false))
        };
        Ok(ListToolsResult::with_all_items(tools::all().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = tools::find(&request.name).map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
        let toolbox = self.toolbox.for_one_call();
        let progress = Arc::clone(&toolbox.session.progress);
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let work =
            tokio::task::spawn_blocking(move || tool.call(arguments, &toolbox).map(|reply| present(tool, reply)));
        let outcome = tokio::select! {
            outcome = work => outcome,
            never = watch(&progress, &context) => match never {},
        };
        let failure = |message: String| {
            let message = &message[..message.floor_char_boundary(2 * paging::PAGE_CHARACTERS)];
            CallToolResult::error(vec![ContentBlock::text(message)])
        };
        Ok(match outcome {
            Ok(Ok(result)) => result,
            Ok(Err(error)) => failure(format!("{error:#}")),
            Err(panic) => failure(format!("gapscan has a bug; please report it: {panic}")),
        }
        .into())
    }
}

/// Passes progress to the client, and its cancelling to the work.
async fn watch(progress: &Progress, context: &RequestContext<RoleServer>) -> std::convert::Infallible {
    for seconds in 1u32.. {
        if tokio::time::timeout(Duration::from_secs(1), context.ct.cancelled()).await.is_ok() {
            progress.cancel();
            break;
        }
        if let Some(token) = context.meta.get_progress_token() {
            // The figure must rise from one notice to the next, which the steps of several phases would not.
            let (phase, done, total) = progress.state();
            let message = if total > 0 { format!("{phase}: {done} of {total}") } else { phase.into() };
            _ = context
                .peer
                .notify_progress(ProgressNotificationParam::new(token, seconds.into()).with_message(message))
                .await;
        }
    }
    std::future::pending().await
}

fn present(tool: &tools::Tool, reply: Reply) -> CallToolResult {
    let Page { value, notice } = paging::page(reply.value, reply.offset);
    let text = tool.text(&value).unwrap_or_else(|| value.to_string());
    let mut result = CallToolResult::success([text].into_iter().chain(notice).map(ContentBlock::text).collect());
    result.structured_content = Some(if value.is_array() { json!({"items": value}) } else { value });
    result
}
