//! yunikorn
