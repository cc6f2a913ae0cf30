//! Finds the reference graph's node for a value in the solution of type flow.

use super::{NodeId, RefGraph};
use crate::model::{FlowValue, TypeFlow};

pub struct FlowNodes {
    /// For each of [`TypeFlow::files`], the node of its first function literal, if the reference graph has the file.
    first_literals: Vec<Option<NodeId>>,
}

impl FlowNodes {
    pub fn new(refs: &RefGraph, solution: &TypeFlow) -> Self {
        let mut first_literals = vec![None; solution.files.len()];
        for file_nodes in refs.files() {
            let path = &refs.graph.file(file_nodes.file).path;
            if let Ok(index) = solution.files.binary_search_by(|file| file.path.cmp(path)) {
                first_literals[index] = Some(file_nodes.first_literal);
            }
        }
        Self { first_literals }
    }

    /// Returns the node of a [`FlowValue::Literal`].
    pub fn literal(&self, file: u32, index: u32) -> Option<NodeId> {
        Some(self.first_literals[file as usize]? + index as usize)
    }

    pub fn of(&self, refs: &RefGraph, value: &FlowValue) -> Option<NodeId> {
        match value {
            FlowValue::Function(id) | FlowValue::Type(id) => refs.find(id),
            FlowValue::Literal { file, index } => self.literal(*file, *index),
            // The body of a loop is part of the code around it.
            FlowValue::LoopBody { .. } => None,
        }
    }
}
