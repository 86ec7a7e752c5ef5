//! The edges that belong to no one file.

use super::{Builder, EdgeList, PackageEvent};
use crate::analysis::calls::CallNode;
use crate::analysis::resolve::tree::ImportNode;
use crate::ecosystems::Language;
use crate::workspace::layout::packages::PackageId;

impl Builder<'_> {
    pub(super) fn edges_of_project(mut self) -> EdgeList {
        self.add(CallNode::REQUEST, CallNode::SERVING);
        self.members.edges(self.index, |from, to| self.add(from, to));
        for hub in self.imports.hubs() {
            self.add_hub(hub);
        }
        for package in self.index.layout.packages.ids() {
            self.add_programs(package);
        }
        self.edges
    }

    /// `language_nodes` are those of the languages' own nodes to which the edges of some file lead.
    pub(super) fn edges_of_languages(mut self, language_nodes: &[CallNode]) -> EdgeList {
        self.edges.clear();
        for language in Language::ALL {
            self.imports.links(language).add_project_calls(&mut self, language_nodes);
        }
        self.edges
    }

    /// Whoever loads the files of a pattern or of a suite's set-up may call anything in them. Those of a joint module
    /// are only loaded.
    fn add_hub(&mut self, hub: ImportNode) {
        for edge in self.imports.needs(hub) {
            if edge.why.is_certain()
                && let Some(file) = edge.node.as_code(self.index)
            {
                let module = self.module(file);
                let used = if self.imports.is_joint_hub(hub) { module.in_use() } else { module.any_member() };
                self.add(self.events.hub_loaded(hub), used);
            }
        }
    }

    /// A process that a test starts may be any program of its package, or of one that it needs.
    fn add_programs(&mut self, package: PackageId) {
        let started = self.in_package(package, PackageEvent::ProcessStarted);
        for &needed in &self.index.layout.packages.get(package).needs {
            self.add(started, self.in_package(needed, PackageEvent::ProcessStarted));
        }
        for language in Language::ALL {
            for program in self.imports.links(language).programs(self.index, &self.imports.tree, package) {
                self.add_load(started, program);
            }
        }
        // The process may be a browser, or some other client of the project's site.
        self.add(started, CallNode::REQUEST);
    }
}
