//! Black-box tests of the binary, in one program so that they link once.

mod agent;
mod doctor;
mod discipline;
mod done_gate;
mod faults;
mod hosts;
mod init;
mod ownership;
mod phases;
mod sessions_property;
mod support;
mod upgrade;
