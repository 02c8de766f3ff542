//! Black-box tests of the binary, in one program so that they link once.

mod agent;
mod audit;
mod claims;
mod delegation;
mod discipline;
mod doctor;
mod done_gate;
mod faults;
mod guard;
mod hosts;
mod init;
mod integrity;
mod layers;
mod manual;
mod ownership;
mod phases;
mod recovery;
mod released_state;
mod report;
mod sessions_property;
mod sim;
mod stop_gates;
mod support;
mod safety_net;
mod turns;
mod upgrade;
