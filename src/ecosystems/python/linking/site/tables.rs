//! The project's routes with their whole patterns, put together from the tables that include one another.

use crate::analysis::imports::{ImportGraph, Why};
use crate::analysis::resolve::Target;
use crate::scan::facts::ImportKind;
use crate::scan::index::{File, FileId, Index};
use crate::scan::outline::DefId;
use crate::scan::site::{Address, Piece, Route, RouteName, RouteTarget, Table};

use rustc_hash::FxHashMap;

/// A table that is included in more places than this may be anywhere.
const MAX_PLACES: usize = 16;

/// One place at which a route is served.
pub struct Served {
    pub pattern: Address,
    pub name: RouteName,
    /// `None` if it is a library's, or counts as run in any case.
    pub view: Option<(FileId, DefId)>,
}

fn routes_of(file: &File) -> &[Route] {
    file.facts.site.as_ref().map_or(&[], |site| &site.routes)
}

fn anywhere() -> Vec<Address> {
    vec![vec![Piece::Anything]]
}

pub fn served(index: &Index, imports: &ImportGraph) -> Vec<Served> {
    let mut tables = Tables { index, imports, starts: FxHashMap::default() };
    let mut all = Vec::new();
    for (id, file) in index.files_with_ids() {
        for route in routes_of(file) {
            let (view, end) = match &route.target {
                RouteTarget::View(def) => (Some((id, *def)), None),
                RouteTarget::Other => (None, None),
                RouteTarget::Module(name) if tables.is_library(id, name) => (None, Some(Piece::Anything)),
                _ => continue,
            };
            for mut pattern in tables.patterns(id, route) {
                pattern.extend(end.clone());
                all.push(Served { pattern, name: route.name, view });
            }
        }
    }
    all
}

struct Tables<'t> {
    index: &'t Index,
    imports: &'t ImportGraph,
    /// The addresses at which each table starts.
    starts: FxHashMap<(FileId, Table), Vec<Address>>,
}

impl Tables<'_> {
    fn is_library(&self, file: FileId, module: &str) -> bool {
        let mut imports = self.imports.imports_of(self.index, file);
        imports.any(|(import, resolved)| import.specifier == module && resolved.target == Target::External)
    }

    fn patterns(&mut self, file: FileId, route: &Route) -> Vec<Address> {
        let key = (file, route.table);
        if !self.starts.contains_key(&key) {
            // This is what a table that includes itself finds.
            self.starts.insert(key, anywhere());
            let starts = self.find_starts(file, route.table).filter(|it| (1..=MAX_PLACES).contains(&it.len()));
            self.starts.insert(key, starts.unwrap_or_else(anywhere));
        }
        self.starts[&key].iter().map(|start| [&start[..], &route.pattern].concat()).collect()
    }

    /// `None` if the table may be included in a way that is not followed.
    fn find_starts(&mut self, id: FileId, table: Table) -> Option<Vec<Address>> {
        let routes = routes_of(self.index.file(id));
        let includers = match table {
            Table::Root => return Some(vec![vec![Piece::Text("/".into())]]),
            Table::Unknown => return None,
            Table::Within(outer) => vec![(id, &routes[outer as usize])],
            Table::List(list) => {
                // Whoever imports the file may take the list.
                includers_of(self.index, self.imports, id)?;
                routes.iter().filter(|route| route.target == RouteTarget::List(list)).map(|route| (id, route)).collect()
            }
            Table::OfModule => includers_of(self.index, self.imports, id)?,
        };
        let mut starts = Vec::new();
        for start in includers.into_iter().flat_map(|(file, route)| self.patterns(file, route)) {
            if !starts.contains(&start) {
                starts.push(start);
            }
        }
        Some(starts)
    }
}

/// The routes that include a file's table, unless anything else loads the file too.
fn includers_of<'i>(index: &'i Index, imports: &ImportGraph, table: FileId) -> Option<Vec<(FileId, &'i Route)>> {
    let mut includers = Vec::new();
    for edge in imports.needed_by(table.into()).iter().filter(|edge| edge.why.is_written() || edge.why == Why::Fits) {
        let user = edge.node.as_code(index)?;
        let mut names = Vec::new();
        for (import, resolved) in imports.imports_of(index, user) {
            if resolved.target.files().iter().chain(&resolved.also).any(|&node| node == table.into()) {
                names.push((import.kind == ImportKind::Named).then_some(&import.specifier)?);
            }
        }
        let includes = |route: &&Route| matches!(&route.target, RouteTarget::Module(name) if names.contains(&name));
        let routes: Vec<_> = routes_of(index.file(user)).iter().filter(includes).collect();
        if routes.len() < names.len() {
            return None;
        }
        includers.extend(routes.into_iter().map(|route| (user, route)));
    }
    Some(includers)
}
