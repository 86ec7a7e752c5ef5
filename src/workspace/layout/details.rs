//! Data that one language keeps on a manifest or a suite, and that only it reads.

use std::any::Any;

#[derive(Default)]
pub struct Details(Option<Box<dyn Any + Send + Sync>>);

impl Details {
    pub fn new(details: impl Any + Send + Sync) -> Self {
        Self(Some(Box::new(details)))
    }

    /// `None` if there are none of this type.
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.as_deref()?.downcast_ref()
    }

    pub fn get_mut<T: Any>(&mut self) -> Option<&mut T> {
        self.0.as_deref_mut()?.downcast_mut()
    }
}
