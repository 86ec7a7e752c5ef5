//! Typed ids, so that the number of one kind of thing cannot be taken for that of another.

use std::marker::PhantomData;
use std::ops::Range;

/// Things of one kind are numbered from zero. Declare such a type with [`id_type`].
pub trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares an [`Id`]. It takes four bytes, and is stored as a plain number.
macro_rules! id_type {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident;) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(u32);

        #[allow(dead_code, reason = "not every kind of id needs every method")]
        impl $name {
            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// Its position in a list that has an item for each id.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }

            /// The id that comes `offset` places after this one.
            #[inline]
            pub const fn plus(self, offset: usize) -> Self {
                Self(self.0 + offset as u32)
            }

            /// The ids of a list with `count` items.
            #[inline]
            pub fn all(count: usize) -> $crate::workspace::ids::Ids<Self> {
                $crate::workspace::ids::Ids::new(Self(0)..Self::new(count))
            }

            /// Each item of a list that has one for each id, with that id.
            #[inline]
            pub fn enumerate<L: IntoIterator>(list: L) -> impl Iterator<Item = (Self, L::Item)> {
                list.into_iter().enumerate().map(|(index, item)| (Self::new(index), item))
            }
        }

        impl $crate::workspace::ids::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self::new(index)
            }

            #[inline]
            fn index(self) -> usize {
                self.index()
            }
        }
    };
}
pub(crate) use id_type;

/// Consecutive ids. The standard `Range` cannot iterate over types of ours.
#[derive(Clone)]
pub struct Ids<I> {
    indices: Range<usize>,
    id: PhantomData<I>,
}

impl<I: Id> Ids<I> {
    pub fn new(range: Range<I>) -> Self {
        Self { indices: range.start.index()..range.end.index(), id: PhantomData }
    }

    pub fn start(&self) -> I {
        I::new(self.indices.start)
    }

    /// The id after the last.
    pub fn end(&self) -> I {
        I::new(self.indices.end)
    }

    pub fn is_empty(&self) -> bool {
        self.indices.is_empty()
    }
}

impl<I: Id> Iterator for Ids<I> {
    type Item = I;

    fn next(&mut self) -> Option<I> {
        self.indices.next().map(I::new)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

impl<I: Id> ExactSizeIterator for Ids<I> {}
