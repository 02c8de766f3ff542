//! Black-box tests of the binary, in one program so that they link once.

mod support;
mod upgrade;
