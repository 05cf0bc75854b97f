//! YuniKorn: reading its files, its gates and fixes, and the faults that only it has.

mod cluster;
mod faults;
mod gates;
mod reading;
