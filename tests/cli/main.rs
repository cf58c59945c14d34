//! Tests of the program and the library as users call them, in one binary to keep linking quick.

mod containers;
mod edge;
mod encodings;
mod export;
mod mutations;
mod repair;
mod source;
mod support;
