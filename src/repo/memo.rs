//! What is worked out from a clone once, and shared by all checks that use it.

use std::any::Any;
use std::sync::{Arc, Mutex};

use super::Repository;
use crate::parallel::lock;

/// At most one value of each type.
#[derive(Default)]
pub(super) struct Memo(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl Repository {
    /// This clone's one `T`, which starts as the default and is filled by those who use it.
    pub(crate) fn memo<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut values = lock(&self.memo.0);
        values.iter().find_map(|value| value.clone().downcast().ok()).unwrap_or_else(|| {
            let value = Arc::<T>::default();
            values.push(value.clone());
            value
        })
    }
}
