//! What a forward analysis must decide for itself, such as the effect of a dependency's function.

use super::{AccessPath, Extent, Labels};
use crate::dataflow::program::NodeId;
use crate::model::{SymbolId, TypeClass};

/// A node at which a tracked value originates.
pub struct Seed {
    pub node: NodeId,
    /// `Some` if the value is written through the node, as `json.Unmarshal` writes through its second argument.
    pub stored: Option<Extent>,
    /// The node that a trace shows as the origin, such as the call of `json.Unmarshal`.
    pub cause: NodeId,
}

impl Seed {
    /// Returns the seed of a node that is itself the tracked value.
    pub fn at(node: NodeId) -> Self {
        Self { node, stored: None, cause: node }
    }
}

/// Where a call whose body is not analysed puts a tracked operand.
pub enum CallEffect {
    /// The node, which is usually a result, is computed from the operand and is tracked as a whole.
    Computes(NodeId),
    /// The node is the operand or a copy of it, and is tracked at the same path.
    Copies(NodeId),
    /// The node is an element of the operand.
    TakesElement(NodeId),
    /// The operand becomes an element of the node.
    PutsElement(NodeId),
    /// The operand is written into the node.
    Writes(NodeId, Extent),
    /// The operand is written through each pointer in the node, which is a slice.
    WritesThroughElements(NodeId),
    /// These nodes, anywhere in the program, may be the operand.
    Publishes(Vec<NodeId>),
}

/// The part of the flow functions that depends on what is tracked, such as untrusted data or errors.
pub trait FlowPolicy {
    /// Reports whether a value of this class of type can hold a tracked value.
    fn can_hold(&self, class: TypeClass) -> bool;

    /// Returns the effects of a call whose operand holds a tracked value at `path`, or `None` to analyse the callees.
    fn call_effects(&self, call: NodeId, operand: usize, path: AccessPath) -> Option<Vec<CallEffect>>;

    /// Returns the labels of a seed.
    fn all_labels(&self) -> Labels {
        Labels::only(0)
    }

    /// Returns the labels that a function removes from the values that it returns.
    fn cleared_labels(&self, _function: &SymbolId) -> Labels {
        Labels::NONE
    }

    /// Returns the labels that a value loses by being an operand of a concatenation or of a store.
    fn labels_cleared_by_use(&self, _user: NodeId, _operand: usize) -> Labels {
        Labels::NONE
    }

    /// Reports whether the field that a node reads lies within the tracked extent of its struct.
    fn is_within(&self, _extent: Extent, _field_read: NodeId) -> bool {
        true
    }
}
