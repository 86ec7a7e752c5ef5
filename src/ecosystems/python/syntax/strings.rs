//! The strings of a file, each with the definition that it is written in. Facts keep too little of them to tell which
//! code names a template, so they are read again when one changes.

use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{self as ast, Expr};

use super::expressions::shape;
use super::{Walker, last_name, parse};
use crate::scan::outline::DefId;
use crate::scan::syntax::Role;

/// The functions that take the name of a template as their first or second argument.
#[rustfmt::skip]
const RENDERERS: &[&str] = &[
    "render", "render_to_string", "render_template", "get_template", "select_template", "TemplateResponse",
];

pub struct Written {
    pub owner: DefId,
    /// Its text, with `*` for each computed part.
    pub shape: String,
    /// It is given to a function that renders templates.
    pub is_rendered: bool,
}

/// `None` if the text does not parse.
pub fn find(text: &str, role: Role) -> Option<Vec<Written>> {
    let parsed = parse(text).ok()?;
    let mut walker = Walker::new(text, role, &[]);
    walker.strings = Some(Vec::new());
    walker.visit_body(parsed.suite());
    walker.strings
}

impl Walker<'_> {
    pub(super) fn note_string(&mut self, expr: &Expr) {
        let Some(strings) = &mut self.strings else { return };
        let mut add = |shape: String, is_rendered| {
            if shape.contains(|character| character != '*') {
                strings.push(Written { owner: self.out.owner, shape, is_rendered });
            }
        };
        match expr {
            Expr::Call(call) if RENDERERS.contains(&last_name(&call.func)) => {
                for argument in call.arguments.args.iter().take(2) {
                    add(shape(argument), true);
                }
            }
            Expr::Call(call) if last_name(&call.func) == "join" => add(joined_path(call), false),
            // A string with fields may be filled in elsewhere.
            Expr::StringLiteral(text) => add(text.value.to_str().replace("%s", "*").replace("{}", "*"), false),
            Expr::FString(_) | Expr::BinOp(_) | Expr::Call(_) => add(shape(expr), false),
            _ => {}
        }
    }
}

/// What `os.path.join` makes of its arguments.
fn joined_path(call: &ast::ExprCall) -> String {
    call.arguments.args.iter().map(shape).collect::<Vec<_>>().join("/")
}
