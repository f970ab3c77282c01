//! Storage against a plain in-memory graph, and the life of a folder. Test builds make blocks, segments and sort
//! runs tiny, so small graphs reach every split, merge and spill.

mod damage;
mod folder;
mod model;
mod random;
