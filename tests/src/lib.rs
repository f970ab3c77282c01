//! End-to-end tests of Clew.

#[cfg(test)]
mod server;
