//! One of a thing for each side of a change.

/// What there is before a change, and after it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sides<T> {
    /// The old side's.
    pub before: T,
    /// The new side's.
    pub after: T,
}

impl<T> Sides<T> {
    /// Makes something of each side.
    pub fn map<'a, U>(&'a self, mut make: impl FnMut(&'a T) -> U) -> Sides<U> {
        Sides { before: make(&self.before), after: make(&self.after) }
    }

    /// The same, where that can fail. The new side comes first, since a fault that both have is best shown there.
    pub fn try_map<U, E>(&self, mut make: impl FnMut(&T) -> Result<U, E>) -> Result<Sides<U>, E> {
        let after = make(&self.after)?;
        Ok(Sides { before: make(&self.before)?, after })
    }

    /// Both, to change.
    pub fn each_mut(&mut self) -> [&mut T; 2] {
        [&mut self.before, &mut self.after]
    }
}
