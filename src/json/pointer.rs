//! JSON Pointers.

/// The keys and indices of `pointer`.
pub(crate) fn pointer_steps(pointer: &str) -> impl Iterator<Item = String> {
    let steps = pointer.strip_prefix('/').unwrap_or(pointer).split('/');
    steps.map(|step| step.replace("~1", "/").replace("~0", "~"))
}
