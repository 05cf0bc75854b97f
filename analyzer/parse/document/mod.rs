//! JSON and XML, read through one interface.
