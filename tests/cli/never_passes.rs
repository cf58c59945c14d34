//! One false claim fails a run, whatever else varies.
