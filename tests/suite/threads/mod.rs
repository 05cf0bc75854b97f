//! Thread and goroutine dumps: reading them, and what is concluded from them.

mod dialects;
mod dumps;
mod goroutines;
mod locks;
mod properties;
mod resourcemanager;
