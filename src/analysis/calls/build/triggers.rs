//! The edges that lead to a definition though no code refers to it: from its name as a member, from its parent, or
//! from the classes that it is related to.

use super::Builder;
use super::events::ClassEvent::{ComputedOwnMember, Subclassed, SubclassesListed};
use crate::analysis::calls::CallNode;
use crate::analysis::calls::members::is_member;
use crate::scan::index::FileId;
use crate::scan::outline::{Def, DefId, DefKind, Trigger};

impl Builder<'_> {
    /// `takes_computed_members` tells whether any code of the file takes a computed name from some object.
    pub(super) fn add_triggers(&mut self, file: FileId, id: DefId, def: &Def, takes_computed_members: bool) {
        let own = self.definition(file, id);
        let parent = self.definition(file, def.parent);
        let runs = self.used_whole(file, id);
        if def.kind != DefKind::Function {
            self.add(own.any_member(), own.in_use());
        }
        // The tests within a source that are not outlined may call anything beside them.
        let holder = self.index.file(file);
        if holder.facts.has_inline_tests && holder.is_runnable() && !holder.facts.outline.has_tests_apart() {
            self.add_if(self.module(file).any_member(), CallNode::CAUTIOUS, runs);
        }
        match def.trigger {
            Trigger::Reference | Trigger::Member | Trigger::View => {}
            Trigger::Tests => self.add(own.in_use(), parent.in_use()),
            Trigger::Parent => self.add(parent.in_use(), runs),
            Trigger::LikelyMember => self.add_if(parent.in_use(), CallNode::CAUTIOUS, runs),
            Trigger::Request => self.add_if(parent.in_use(), CallNode::SERVING, runs),
            Trigger::Subclassing => {
                if let Some(class) = self.classes.id(parent) {
                    self.add(self.events.in_class(class, Subclassed), runs);
                }
            }
        }
        if is_member(def) {
            self.add_member(file, id, def, runs, takes_computed_members);
        }
        if def.kind == DefKind::Class {
            self.add_class(file, id, def);
        }
    }

    /// A member runs if its owner is in use and its name is asked for, outright or as a computed name.
    fn add_member(&mut self, file: FileId, id: DefId, member: &Def, runs: CallNode, takes_computed_members: bool) {
        let owner = self.definition(file, member.parent);
        let slot = self.members.slot_of(self.definition(file, id));
        self.add_if(slot, owner.in_use(), runs);
        self.add(owner.any_member(), runs);
        if let Some(class) = self.classes.id(owner) {
            self.add(self.events.in_class(self.classes.get(class).family, ComputedOwnMember), slot);
        }
        if takes_computed_members {
            self.add_if(self.events.computed_member_in(file), owner.in_use(), runs);
        }
    }

    fn add_class(&mut self, file: FileId, id: DefId, def: &Def) {
        let own = self.definition(file, id);
        let Some(class_id) = self.classes.id(own) else { return };
        let (class, events) = (self.classes.get(class_id), self.events);
        // A class comes into being when the code around it runs.
        let is_defined = self.definition(file, def.parent).in_use();
        if class.has_unknown_base {
            self.add(own.in_use(), own.any_member());
        }
        if class.is_registered {
            self.add(is_defined, own.in_use());
        }
        for &base in &class.bases {
            // Its members include those that it inherits.
            self.add(own.any_member(), self.classes.get(base).definition.any_member());
            // Defining it, or a subclass of it, subclasses the base.
            self.add(is_defined, events.in_class(base, Subclassed));
            self.add(events.in_class(class_id, Subclassed), events.in_class(base, Subclassed));
            // Whoever lists the subclasses of the base gets this class once it is defined, and may list its own.
            self.add(events.in_class(base, SubclassesListed), events.in_class(class_id, SubclassesListed));
            self.add_if(events.in_class(base, SubclassesListed), is_defined, own.in_use());
        }
    }
}
