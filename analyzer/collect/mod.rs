//! Saves a bundle from a live scheduler. This is the only code that uses the network.
