//! What JavaScript runners collect, and how their configs and plugins join tests to code.
