//! End-to-end tests of Clew.

#[cfg(test)]
mod algorithms;
#[cfg(test)]
mod cypher;
#[cfg(test)]
mod evidence;
#[cfg(test)]
mod files;
#[cfg(test)]
mod graph;
#[cfg(test)]
mod hops;
#[cfg(test)]
mod language;
#[cfg(test)]
mod layout;
#[cfg(test)]
mod memory;
#[cfg(test)]
mod models;
#[cfg(test)]
mod questions;
#[cfg(test)]
mod server;
#[cfg(test)]
mod typed;
#[cfg(test)]
mod vectors;
#[cfg(test)]
mod words;
#[cfg(test)]
mod writes;
