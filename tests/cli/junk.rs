//! Junk among documents hides none of them.
