//! Driving a real agent CLI against a scripted model.
