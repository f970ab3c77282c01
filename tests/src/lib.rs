//! End-to-end tests of Clew.

#[cfg(test)]
mod files;
#[cfg(test)]
mod server;
