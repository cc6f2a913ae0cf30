//! The facts of the forward analysis: which part of a value is tracked, and which labels it carries.

use crate::dataflow::program::NodeId;

/// One step of an [`AccessPath`].
pub(super) type Step = u32;

const NO_STEP: Step = 0;
pub(super) const ELEMENT: Step = 1;
pub(super) const KEY: Step = 2;
/// The step of a field is this number plus the field's index in the solver's list of fields.
pub(super) const FIRST_FIELD: Step = 3;

const MAX_STEPS: usize = 4;

/// How much is tracked of the value at the end of an access path.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Extent {
    /// The value, and all that it refers to.
    #[default]
    Whole,
    /// What a decoder such as encoding/json can write, which leaves out unexported fields.
    Decoded,
    /// Like `Decoded`, for a value without a named type, such as an `any`. A decoder puts no struct in an interface.
    DecodedUntyped,
    /// What has been written to a writer, which leaves out attributes such as a file's name.
    Content,
}

/// The fields, elements and map keys that lead from a node to the tracked value.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct AccessPath {
    /// The step nearest to the node comes first, and unused steps are [`NO_STEP`].
    steps: [Step; MAX_STEPS],
    pub extent: Extent,
}

impl AccessPath {
    /// Returns the path without steps.
    pub fn of(extent: Extent) -> Self {
        Self { extent, ..Self::default() }
    }

    /// Reports whether the node itself is the tracked value.
    pub fn is_empty(self) -> bool {
        self.first() == NO_STEP
    }

    /// Reports whether the path selects no field: the tracked value is the node, or an element or key within it.
    pub fn selects_no_field(self) -> bool {
        self.steps.iter().all(|&step| step < FIRST_FIELD)
    }

    pub(super) fn first(self) -> Step {
        self.steps[0]
    }

    /// Returns the path with one more step in front, or `None` if it is full.
    pub(super) fn prefixed(mut self, first: Step) -> Option<Self> {
        if self.steps[MAX_STEPS - 1] != NO_STEP {
            return None;
        }
        self.steps.rotate_right(1);
        self.steps[0] = first;
        Some(self)
    }

    /// Returns the path with one more step in front and without its last step. It covers all that lies below.
    pub(super) fn prefixed_and_cut(mut self, first: Step) -> Self {
        self.steps.rotate_right(1);
        self.steps[0] = first;
        Self { extent: Extent::Whole, ..self }
    }

    pub fn without_first(mut self) -> Self {
        self.steps[0] = NO_STEP;
        self.steps.rotate_left(1);
        self
    }
}

/// A set of up to eight labels that a tracked value carries. The policy of the analysis decides what each label means.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Labels(u8);

impl Labels {
    pub const NONE: Self = Self(0);

    pub const fn only(label: u8) -> Self {
        Self(1 << label)
    }

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// How a tracked value got into a node, which decides which other nodes have it too.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Arrival {
    /// The node was computed from the value.
    Computed,
    /// The value was stored through the node, so the nodes that this node was derived from hold it too.
    Stored,
    /// The value was stored through a pointer that lies at the first step of the path. The variables whose addresses
    /// were put there hold it too.
    StoredThroughMember,
}

/// A dataflow fact: `node` holds a tracked value at `path`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fact {
    pub node: NodeId,
    pub path: AccessPath,
    /// The labels that no sanitizer has cleared. A fact without labels is dropped.
    pub labels: Labels,
    pub(super) arrival: Arrival,
}
