//! The code that uses a function directly.

use super::{CallGraph, CallNode, CodeUnit, outline_def, without_repeats};
use crate::scan::index::{FunctionId, Index};
use crate::scan::outline::Trigger;

/// More are not counted, which keeps the cost linear when thousands of overrides share their callers.
pub const MAX_CALLERS: usize = 50;

impl CallGraph {
    /// How many places use a function.
    pub fn caller_count(&self, index: &Index, function: FunctionId) -> usize {
        self.places_using(index, function).take(MAX_CALLERS).count()
    }

    pub fn callers(&self, index: &Index, function: FunctionId) -> Vec<CodeUnit> {
        let users = self.places_using(index, function).take(MAX_CALLERS);
        let mut callers: Vec<_> = users.filter_map(|node| self.code_unit(index, node)).collect();
        callers.sort_unstable();
        callers.dedup();
        callers
    }

    /// The code that uses a function by its name.
    fn places_using(&self, index: &Index, function: FunctionId) -> impl Iterator<Item = CallNode> {
        let own = self.node_of_function(index, function);
        let def = outline_def(index, index.file_of(function), index.function(function).1.def);
        // The edges to any other kind of function come from its parent or a framework, which do not name it.
        let is_referred_to = def.is_some_and(|def| def.trigger == Trigger::Reference);
        let used_nodes = self.names_of_method(own).chain(is_referred_to.then_some(own));
        let is_running_code = move |&node: &CallNode| node != own && self.definitions().running_at(node).is_some();
        used_nodes.flat_map(|node| self.causes(node)).filter(is_running_code)
    }

    /// The nodes of member names whose use surely means this method: its slot in its family of classes, and its
    /// plain name unless other families have that too.
    fn names_of_method(&self, method: CallNode) -> impl Iterator<Item = CallNode> {
        let is_name = |node: &CallNode| self.is_member_name(*node);
        let has_one_slot = move |name: &CallNode| is_name(name) && self.edges.of(*name).len() == 1;
        let slots = without_repeats(self.other_causes().of(method)).filter(is_name);
        slots.flat_map(move |slot| without_repeats(self.other_causes().of(slot)).filter(has_one_slot).chain([slot]))
    }
}
