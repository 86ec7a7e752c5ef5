//! Whether running a definition or evaluating a value may change anything but its own name.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Stmt};

use crate::ecosystems::python::syntax::definitions::{PLAIN_BASES, is_registered};
use crate::ecosystems::python::syntax::functions::{defaults, is_fixture_on_demand};
use crate::ecosystems::python::syntax::last_name;
use crate::scan::syntax::top_level::Loading;

/// Functions, classes and methods that only make a value.
#[rustfmt::skip]
const PURE: &[&str] = &[
    "dict", "list", "set", "frozenset", "tuple", "str", "bytes", "int", "float", "bool", "object", "range", "len", "min",
    "max", "sorted", "zip", "enumerate", "isinstance", "hasattr", "getattr", "property", "staticmethod", "classmethod",
    "TypeVar", "ParamSpec", "NewType", "cast", "namedtuple", "NamedTuple", "field", "auto", "partial", "defaultdict",
    "OrderedDict", "deque", "Decimal", "Fraction", "timedelta", "date", "datetime", "Path", "Lock", "RLock", "ContextVar",
    "getLogger", "compile", "escape", "getenv", "dedent", "join", "split", "format", "strip", "lower", "upper", "keys",
    "values", "items", "gettext_lazy", "_", "reverse_lazy",
];

/// Classes of libraries that keep no list of their subclasses, and whose fields are declared by calls.
#[rustfmt::skip]
const DECLARATIVE_BASES: &[&str] = &[
    "TestCase", "SimpleTestCase", "TransactionTestCase", "IsolatedAsyncioTestCase", "Form", "ModelForm", "BaseCommand",
    "BaseModel", "BaseSettings", "Serializer", "ModelSerializer", "View", "APIView", "TextChoices", "IntegerChoices",
    "TemplateView", "RedirectView", "ListView", "DetailView", "FormView", "CreateView", "UpdateView", "DeleteView",
    "CharField", "URLField", "EmailField", "IntegerField", "ChoiceField", "FileField", "JSONField", "URLValidator",
    "RegexValidator", "EmailValidator", "Signer", "TimestampSigner", "LoginRequiredMixin", "PermissionRequiredMixin",
];

pub fn of_value(value: &Expr) -> bool {
    let mut search = Search { has_effect: false };
    search.visit_expr(value);
    search.has_effect
}

pub fn of_function(function: &ast::StmtFunctionDef) -> Loading {
    let decorators = &function.decorator_list;
    let is_overload = decorators.iter().any(|decorator| last_name(&decorator.expression) == "overload");
    // A runner finds its hooks by their names, and a module's `__getattr__` answers for any name.
    let is_hook = function.name.starts_with("pytest_") || function.name.starts_with("__");
    let is_registered = is_registered(decorators) && !is_fixture_on_demand(decorators) && !is_overload;
    if is_hook || is_registered || defaults(function).any(of_value) { Loading::Effect } else { Loading::Inert }
}

pub fn of_class(class: &ast::StmtClassDef) -> Loading {
    let is_declarative = |base: &Expr| DECLARATIVE_BASES.contains(&last_name(base));
    let declares_by_calls = class.bases().iter().any(is_declarative);
    let has_effect = |stmt: &Stmt| match stmt {
        Stmt::FunctionDef(method) => is_registered(&method.decorator_list) && !declares_by_calls,
        Stmt::ClassDef(inner) => of_class(inner) == Loading::Effect,
        Stmt::Assign(assign) => !declares_by_calls && of_value(&assign.value),
        Stmt::AnnAssign(assign) => !declares_by_calls && assign.value.as_deref().is_some_and(of_value),
        Stmt::Expr(statement) => of_value(&statement.value),
        Stmt::Pass(_) => false,
        _ => true,
    };
    let has_metaclass = class
        .keywords()
        .iter()
        .any(|keyword| last_name(&keyword.value) != "ABCMeta" && keyword.arg.as_deref() == Some("metaclass"));
    if is_registered(&class.decorator_list)
        || has_metaclass
        || class.bases().iter().any(of_value)
        || class.body.iter().any(has_effect)
    {
        Loading::Effect
    } else if class.bases().iter().all(|base| is_declarative(base) || PLAIN_BASES.contains(&last_name(base))) {
        Loading::Inert
    } else {
        Loading::AsItsBases
    }
}

struct Search {
    has_effect: bool,
}

impl<'a> Visitor<'a> for Search {
    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Lambda(_) => return,
            Expr::Call(call) => {
                let reads_environment = call
                    .func
                    .as_attribute_expr()
                    .is_some_and(|it| last_name(&it.value) == "environ" && &it.attr == "get");
                self.has_effect |= !PURE.contains(&last_name(&call.func)) && !reads_environment;
            }
            Expr::Named(_) | Expr::Await(_) => self.has_effect = true,
            _ => {}
        }
        visitor::walk_expr(self, expr);
    }
}
