//! The grammar of Clew's language, and its derived parser.
