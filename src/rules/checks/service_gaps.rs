//! Sorts the blind spots of a search for routes or flows by how much each can hide.

use crate::graph::sources::imprecise_spots;
use crate::model::{BlindSpot, BlindSpotKind, Budget};
use crate::rules::finding::RuleResult;
use crate::services::Service;

/// Adds `spots` to a rule's result, but for those in tests. Code without types, and a search for flows that was cut
/// short, can hide a result anywhere. Any other blind spot is local, so a waiver or a baseline can accept it.
pub fn add_service_gaps(result: &mut RuleResult, service: &Service, mut spots: Vec<BlindSpot>) {
    result.blind_spots.extend(imprecise_spots(service.graph));
    spots.retain(|spot| !spot.file.ends_with("_test.go") && spot.kind != BlindSpotKind::DegradedPackage);
    let cut_short = service.blind_spots_of_budgets(|budget| budget == Budget::FlowStates);
    for spot in spots {
        if cut_short.contains(&spot) {
            result.blind_spots.push(spot);
        } else if result.local_blind_spots.iter().all(|known| known.spot != spot) {
            result.local_blind_spots.push(spot.into());
        }
    }
}
