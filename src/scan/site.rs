//! What a file says of a web site: the routes that it sets up, and the addresses that its tests request.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::outline::DefId;
use super::symbol::Sym;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub routes: Vec<Route>,
    pub requests: Vec<Request>,
    /// All that test code keeps in attributes or returns from methods, by their names.
    pub attributes: Vec<(Sym, Address)>,
}

/// An address, or the pattern of a route.
pub type Address = Vec<Piece>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Piece {
    Text(CompactString),
    /// Any text without a slash.
    Segment,
    Anything,
    /// A computed part of a route. It is the same for every request, as the folder that a site is served from is.
    Setting,
    /// What the test's own object has under this name.
    Attribute(Sym),
    /// The address of the route with this name.
    Route(Sym),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub sender: DefId,
    /// It goes to one of these.
    pub addresses: Vec<Address>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Route {
    /// What it adds to the address of its table.
    pub pattern: Address,
    pub name: RouteName,
    pub table: Table,
    pub target: RouteTarget,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum RouteName {
    None,
    Literal(Sym),
    Computed,
}

/// Where a route is listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Table {
    /// It is where the site starts.
    Root,
    /// In the table that the file offers to others.
    OfModule,
    /// In a top-level list that only routes of the same file use.
    List(Sym),
    /// Within the route at this index.
    Within(u32),
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RouteTarget {
    /// The definition that holds its view.
    View(DefId),
    /// The table of the module that is imported by this name.
    Module(CompactString),
    /// A top-level list of the same file.
    List(Sym),
    /// The routes that are written within it.
    Inline,
    /// Code that counts as run in any case, such as a library's.
    Other,
}
