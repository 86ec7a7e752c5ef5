//! The walk over a JavaScript tree: sends each kind of node to its rule.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_syntax::scope::ScopeFlags;

use crate::scan::outline::{DefId, MODULE, UseKind};
use crate::scan::syntax::builder::Builder;
use crate::scan::syntax::scopes::Purpose;

/// What a function body starts afresh.
#[derive(Clone, Copy, Default)]
pub struct Context {
    /// The module or function that runs the current statement.
    pub executor: DefId,
    /// The TypeScript namespace that the statement is directly in.
    pub namespace: Option<DefId>,
    pub this_is_instance: bool,
    /// A variable declared in an inner block hides no outer name here, as it does not for the whole function.
    pub in_block: bool,
    /// Under the `export` keyword.
    pub exporting: bool,
    /// Whether a call was seen.
    pub called: bool,
    /// Dependency injection builds the classes that a decorated constructor's types name.
    pub types_are_uses: bool,
}

pub struct Walker<'s> {
    pub out: Builder<'s>,
    pub context: Context,
}

impl<'s> Walker<'s> {
    pub fn new(out: Builder<'s>) -> Self {
        Self { out, context: Context { executor: MODULE, ..Context::default() } }
    }

    fn in_block(&mut self, walk: impl FnOnce(&mut Self)) {
        let around = std::mem::replace(&mut self.context.in_block, true);
        walk(self);
        self.context.in_block = around;
    }
}

impl<'a> Visit<'a> for Walker<'_> {
    fn visit_statement(&mut self, statement: &Statement<'a>) {
        match statement {
            Statement::ImportDeclaration(import) => self.import(import),
            Statement::TSImportEqualsDeclaration(import) => self.import_equals(import),
            Statement::ExportAllDeclaration(export) => self.export_all(export),
            Statement::ExportFromDeclaration(export) => self.export_from(export),
            Statement::ExportNamedDeclaration(export) => self.export_names(export),
            Statement::ExportDefaultDeclaration(export) => self.export_default(export),
            Statement::TSExportAssignment(export) => self.export_module(&export.expression, export.span.start),
            Statement::ExportDeclaration(export) => self.export_declaration(&export.declaration),
            Statement::FunctionDeclaration(function) => {
                self.function_declaration(function, function.span.start);
            }
            Statement::ClassDeclaration(class) => {
                self.class_declaration(class);
            }
            // A name that stands alone only keeps its import from looking unused.
            Statement::ExpressionStatement(alone) if alone.expression.is_identifier_reference() => {}
            Statement::IfStatement(_) | Statement::WhileStatement(_) | Statement::DoWhileStatement(_) => {
                self.out.count_branch();
                walk::walk_statement(self, statement);
            }
            Statement::ForStatement(_) | Statement::ForInStatement(_) | Statement::ForOfStatement(_) => {
                self.out.count_branch();
                self.in_block(|walker| walk::walk_statement(walker, statement));
            }
            _ => walk::walk_statement(self, statement),
        }
    }

    fn visit_block_statement(&mut self, block: &BlockStatement<'a>) {
        self.in_block(|walker| walker.visit_statements(&block.body));
    }

    fn visit_switch_case(&mut self, case: &SwitchCase<'a>) {
        self.out.count_branch();
        self.in_block(|walker| walk::walk_switch_case(walker, case));
    }

    fn visit_catch_clause(&mut self, clause: &CatchClause<'a>) {
        self.out.count_branch();
        self.in_block(|walker| walk::walk_catch_clause(walker, clause));
    }

    fn visit_variable_declarator(&mut self, declarator: &VariableDeclarator<'a>) {
        self.variable(declarator);
    }

    fn visit_ts_namespace_declaration(&mut self, namespace: &TSNamespaceDeclaration<'a>) {
        self.namespace(namespace);
    }

    fn visit_binding_identifier(&mut self, name: &BindingIdentifier<'a>) {
        if !self.context.in_block {
            self.out.scopes.declare(&name.name, None);
        }
    }

    fn visit_binding_property(&mut self, property: &BindingProperty<'a>) {
        self.destructured(&property.key);
        walk::walk_binding_property(self, property);
    }

    fn visit_assignment_target_property(&mut self, property: &AssignmentTargetProperty<'a>) {
        match property {
            AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(short) => self.out.string(&short.binding.name),
            AssignmentTargetProperty::AssignmentTargetPropertyProperty(long) => self.destructured(&long.name),
        }
        walk::walk_assignment_target_property(self, property);
    }

    fn visit_identifier_reference(&mut self, name: &IdentifierReference<'a>) {
        self.out.scopes.refer(self.out.owner, &name.name, &[], Purpose::Use(UseKind::Whole));
    }

    fn visit_member_expression(&mut self, member: &MemberExpression<'a>) {
        self.member(member);
    }

    fn visit_jsx_member_expression(&mut self, member: &JSXMemberExpression<'a>) {
        self.jsx_member(member);
    }

    fn visit_jsx_element(&mut self, element: &JSXElement<'a>) {
        self.visit_jsx_opening_element(&element.opening_element);
        self.visit_jsx_children(&element.children);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        self.call(call);
    }

    fn visit_new_expression(&mut self, new: &NewExpression<'a>) {
        self.context.called = true;
        self.url(new);
        walk::walk_new_expression(self, new);
    }

    fn visit_tagged_template_expression(&mut self, tagged: &TaggedTemplateExpression<'a>) {
        self.context.called = true;
        walk::walk_tagged_template_expression(self, tagged);
    }

    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        self.context.called = true;
        self.load_whole(&import.source);
    }

    fn visit_assignment_expression(&mut self, assignment: &AssignmentExpression<'a>) {
        self.assignment(assignment);
    }

    fn visit_binary_expression(&mut self, binary: &BinaryExpression<'a>) {
        self.binary(binary);
    }

    fn visit_logical_expression(&mut self, logical: &LogicalExpression<'a>) {
        self.out.count_branch();
        walk::walk_logical_expression(self, logical);
    }

    fn visit_conditional_expression(&mut self, conditional: &ConditionalExpression<'a>) {
        self.out.count_branch();
        walk::walk_conditional_expression(self, conditional);
    }

    fn visit_object_expression(&mut self, object: &ObjectExpression<'a>) {
        self.object(object, false);
    }

    fn visit_string_literal(&mut self, string: &StringLiteral<'a>) {
        self.out.string(&string.value);
    }

    fn visit_template_literal(&mut self, template: &TemplateLiteral<'a>) {
        self.template(template);
    }

    fn visit_function(&mut self, function: &Function<'a>, _: ScopeFlags) {
        self.callback(function.into());
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        self.callback(arrow.into());
    }

    fn visit_class(&mut self, class: &Class<'a>) {
        self.class_expression(class);
    }

    fn visit_ts_type(&mut self, annotation: &TSType<'a>) {
        self.in_block(|walker| walk::walk_ts_type(walker, annotation));
    }

    fn visit_ts_interface_declaration(&mut self, interface: &TSInterfaceDeclaration<'a>) {
        self.in_block(|walker| walker.visit_ts_interface_body(&interface.body));
    }

    fn visit_ts_type_alias_declaration(&mut self, alias: &TSTypeAliasDeclaration<'a>) {
        self.visit_ts_type(&alias.type_annotation);
    }

    fn visit_ts_type_name(&mut self, name: &TSTypeName<'a>) {
        if self.context.types_are_uses {
            walk::walk_ts_type_name(self, name);
        }
    }

    fn visit_ts_type_query_expr_name(&mut self, name: &TSTypeQueryExprName<'a>) {
        if let TSTypeQueryExprName::TSImportType(import) = name {
            self.visit_ts_import_type(import);
        }
    }

    fn visit_ts_literal_type(&mut self, _: &TSLiteralType<'a>) {}

    fn visit_ts_import_type(&mut self, import: &TSImportType<'a>) {
        self.import_type(import);
    }
}
