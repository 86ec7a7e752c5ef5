//! The one table of tools, which `gapscan mcp` and `gapscan TOOL 'JSON'` both serve.

mod arguments;
mod commands;
mod gapproof;
mod impact;
mod mutation;
pub mod paging;

use anyhow::Result;
use serde_json::Value;

use crate::error::Usage;
use crate::session::Session;
use arguments::{Arguments, Parameter};

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    parameters: &'static [Parameter],
    pub effect: Effect,
    run: fn(&Arguments, &Session) -> Result<Value>,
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
    pub fn schema(&self) -> serde_json::Map<String, Value> {
        arguments::schema(self.parameters)
    }

    /// A result as text for a reader, if the tool gives that in place of JSON.
    pub fn text(&self, result: &Value) -> Option<String> {
        mutation::text(self.name, result)
    }

    pub fn call(&self, arguments: Value, session: &Session) -> Result<Reply> {
        let arguments = Arguments::check(self.name, self.parameters, arguments)?;
        Ok(Reply { value: (self.run)(&arguments, session)?, offset: arguments.count("offset").unwrap_or(0) })
    }
}
