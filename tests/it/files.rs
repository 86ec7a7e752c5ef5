//! Which files are read, and what git says of them.
