//! Tests of the program and the library as users call them, in one binary to keep linking quick.

mod accept;
mod containers;
mod edge;
mod encodings;
mod export;
mod library;
mod mutations;
mod recipes;
mod repair;
mod reports;
mod source;
mod support;
mod terminal;
