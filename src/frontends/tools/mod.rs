//! The one table of tools, which `gapscan mcp` and `gapscan TOOL 'JSON'` both serve.

mod commands;
mod gapproof;
mod impact;
mod kept;
mod mutation;
pub mod paging;
mod schema;
mod toolbox;

use anyhow::Result;
use serde_json::{Map, Value};

use crate::workspace::error::Usage;
use kept::Call;
use schema::{Arguments, Parameters};
pub use toolbox::Toolbox;

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub effect: Effect,
    handler: &'static dyn Handler,
}

/// A tool's function, whatever the type of its arguments. The tool's schema is derived from that type.
trait Handler: Sync {
    fn parameters(&self) -> Parameters;
    fn run(&self, arguments: Map<String, Value>, toolbox: &Toolbox) -> Result<Value>;
}

struct Typed<A>(fn(A, &Toolbox) -> Result<Value>);

impl<A: Arguments> Handler for Typed<A> {
    fn parameters(&self) -> Parameters {
        Parameters::of::<A>()
    }

    fn run(&self, arguments: Map<String, Value>, toolbox: &Toolbox) -> Result<Value> {
        let arguments = serde_json::from_value(Value::Object(arguments)).map_err(|error| Usage(error.to_string()))?;
        self.0(arguments, toolbox)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Adds to gapscan's own files.
    Stores,
    /// Runs the project's code.
    Executes,
}

pub fn all() -> impl Iterator<Item = &'static Tool> {
    [commands::TOOLS, gapproof::TOOLS, impact::TOOLS, mutation::TOOLS].into_iter().flatten()
}

pub fn find(name: &str) -> Result<&'static Tool> {
    all().find(|tool| tool.name == name).ok_or_else(|| {
        let names: Vec<_> = all().map(|tool| tool.name).collect();
        Usage(format!("there is no command or tool `{name}`; the tools are {}", names.join(", "))).into()
    })
}

/// A tool's whole result, and the row from which the caller wants its lists.
pub struct Reply {
    pub value: Value,
    pub offset: usize,
}

impl Tool {
    pub fn schema(&self) -> Map<String, Value> {
        self.handler.parameters().schema()
    }

    /// A result as text for a reader, if the tool gives that in place of JSON.
    pub fn text(&self, result: &Value) -> Option<String> {
        mutation::text(self.name, result)
    }

    pub fn call(&self, arguments: Value, toolbox: &Toolbox) -> Result<Reply> {
        let _stage = tracing::info_span!("tool", name = self.name).entered();
        let arguments = self.handler.parameters().check(self.name, arguments)?;
        let offset = arguments.get("offset").and_then(Value::as_f64).unwrap_or(0.0) as usize;
        let value = match self.effect {
            Effect::Reads => self.handler.run(arguments, toolbox)?,
            _ if offset == 0 => self.run_and_keep(arguments, toolbox)?,
            _ => self.earlier_result(arguments, toolbox)?,
        };
        Ok(Reply { value, offset })
    }

    fn run_and_keep(&self, arguments: Map<String, Value>, toolbox: &Toolbox) -> Result<Value> {
        let call = Call::new(self.name, &arguments);
        // If this run fails, a later page must not be one of the run before.
        toolbox.results.forget(&call);
        let value = self.handler.run(arguments, toolbox)?;
        toolbox.results.keep(call, value.clone());
        Ok(value)
    }

    /// The result of which a later page is wanted. None of the project's code is run for it.
    fn earlier_result(&self, arguments: Map<String, Value>, toolbox: &Toolbox) -> Result<Value> {
        if let Some(value) = toolbox.results.get(&Call::new(self.name, &arguments)) {
            return Ok(value);
        }
        if self.effect == Effect::Executes && !mutation::pages_from_store(self.name) {
            return Err(Usage(format!(
                "no result of {} with these arguments is kept, and a later page runs nothing again; call it without \
                 `offset`. Only the MCP server keeps results: the shell prints them whole",
                self.name
            ))
            .into());
        }
        self.handler.run(arguments, toolbox)
    }
}
