//! End-to-end tests of Clew.
