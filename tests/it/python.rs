//! What Python's runners collect, and how Django and entry points join tests to code.
