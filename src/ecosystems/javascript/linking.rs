//! How JavaScript's files load and call each other.

use super::JavaScript;
use crate::analysis::linking::Linking;

impl Linking for JavaScript {}
