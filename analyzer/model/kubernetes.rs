//! What only a Kubernetes scheduler knows about its queues, nodes, applications and asks.

#[derive(Clone, Debug, Default)]
pub struct QueueDetail {}

#[derive(Clone, Debug, Default)]
pub struct NodeDetail {}

#[derive(Clone, Debug, Default)]
pub struct ApplicationDetail {}

#[derive(Clone, Debug, Default)]
pub struct AskDetail {}

#[derive(Clone, Debug, Default)]
pub struct SampleDetail {}

impl SampleDetail {
    /// Adds what an older sample knows and this one does not.
    pub fn fill_from(&mut self, _older: &Self) {}
}
