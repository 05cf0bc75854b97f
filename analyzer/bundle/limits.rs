//! How much one bundle may hold.

/// Caps on what a bundle may make the analysis read. The defaults are well above what real tickets carry.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// Most files in a bundle, counting those inside archives
    #[arg(long, value_name = "N", default_value_t = Self::default().max_entries)]
    pub max_entries: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_entries: 200_000 }
    }
}
