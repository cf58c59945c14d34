//! Tests of the program and the library as users call them, in one binary to keep linking quick.

mod accept;
mod claims;
mod clones;
mod codes;
mod containers;
mod covers;
mod damage;
mod docs;
mod edge;
mod encodings;
mod export;
mod fetch;
mod forms;
mod library;
mod mutations;
mod partial;
mod recipes;
mod refs;
mod repair;
mod replay;
mod reports;
mod revisions;
mod source;
mod support;
mod terminal;
