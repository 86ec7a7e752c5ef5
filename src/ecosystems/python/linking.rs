//! How Python's files load and call each other.

use super::Python;
use crate::analysis::linking::Linking;

impl Linking for Python {}
