//! Each function's evidence.

use serde::Serialize;

use super::Model;
use crate::index::FunctionId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    None,
    Mentioned,
}

impl Evidence {
    pub const ALL: [Self; 2] = [Self::None, Self::Mentioned];

    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Mentioned => "mentioned",
        }
    }
}

#[derive(Clone, Copy, Serialize)]
pub struct Verdict {
    pub linked: bool,
    pub proven: bool,
    pub evidence: Evidence,
    pub gap: bool,
}

pub struct Verdicts {
    by_function: Vec<Verdict>,
}

impl Verdicts {
    pub fn of(model: &Model) -> Self {
        let (index, links) = (&model.index, model.links());
        let verdict = |id| {
            let (linked, proven) = (links.is_linked(index.name_of(id)), links.is_proven(index.name_of(id)));
            let evidence = if linked { Evidence::Mentioned } else { Evidence::None };
            Verdict { linked, proven, evidence, gap: !linked && index.function(id).1.excluded.is_none() }
        };
        Self { by_function: index.function_ids().map(verdict).collect() }
    }

    pub fn get(&self, function: FunctionId) -> Verdict {
        self.by_function[function as usize]
    }
}
