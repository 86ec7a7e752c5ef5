//! The one table of tools, which `gapscan mcp` and `gapscan TOOL 'JSON'` both serve.

mod arguments;
mod commands;
mod gapproof;
mod impact;
pub mod kept;
mod mutation;
pub mod paging;

use anyhow::Result;
use serde_json::Value;

use crate::answers::session::Session;
use crate::workspace::error::Usage;
use arguments::{Arguments, Parameter};
use kept::Call;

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
        let offset = arguments.count("offset").unwrap_or(0);
        let value = match self.effect {
            Effect::Reads => (self.run)(&arguments, session)?,
            _ if offset == 0 => self.run_and_keep(&arguments, session)?,
            _ => self.earlier_result(&arguments, session)?,
        };
        Ok(Reply { value, offset })
    }

    fn run_and_keep(&self, arguments: &Arguments, session: &Session) -> Result<Value> {
        let call = Call::new(self.name, arguments.all());
        // If this run fails, a later page must not be one of the run before.
        session.results.forget(&call);
        let value = (self.run)(arguments, session)?;
        session.results.keep(call, value.clone());
        Ok(value)
    }

    /// The result of which a later page is wanted. None of the project's code is run for it.
    fn earlier_result(&self, arguments: &Arguments, session: &Session) -> Result<Value> {
        if let Some(value) = session.results.get(&Call::new(self.name, arguments.all())) {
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
        (self.run)(arguments, session)
    }
}
