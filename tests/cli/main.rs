//! Black-box tests of the binary, in one program so that they link once.

mod agent;
mod done_gate;
mod faults;
mod ownership;
mod sessions_property;
mod doctor;
mod hosts;
mod init;
mod support;
mod upgrade;
