//! Recognises the routers whose methods gosight.toml declares, and tells a whole router from a group of unknown prefix.

use crate::dataflow::backward::{Origin, SearchOptions};
use crate::model::{Op, SymbolId, TypeClass};
use crate::services::Service;
use crate::services::libraries::LibraryRole;
use crate::services::service::BackwardSolver;

/// Reports whether a type has a method that is declared under `[[wrappers.routes]]`.
pub fn is_router_type(service: &Service, ty: &SymbolId) -> bool {
    let mut declared = service.catalogue.wrappers.iter();
    declared.any(|(id, role)| matches!(role, LibraryRole::Route { .. }) && id.receiver().as_ref() == Some(ty))
}

/// Reports whether the origin of a wrapper's receiver is a router without a prefix.
///
/// It is not if it may be a group: if a function derives it from a string and from another object, or if it is given a
/// string that starts with a slash.
pub fn is_whole_router(solver: &mut BackwardSolver, origin: &Origin) -> bool {
    let (service, node) = (solver.libraries, origin.value.node);
    let is_text = |node| service.node(node).class == TypeClass::Text;
    let texts: Vec<_> = match service.op(node) {
        Op::Variable => return service.is_in_repo(service.text(node)),
        Op::New => {
            let is_returned = service.returns(node.body).any(|ret| service.operands(ret).any(|result| result == node));
            let has_parent = service.function(node.body).receiver().is_some()
                || service.parameters(node.body).any(|parameter| service.ty(parameter) == service.ty(node));
            if is_returned && has_parent && service.parameters(node.body).any(is_text) {
                return false;
            }
            service.users_with_base(node, Op::StoreField).map(|store| service.operand(store, 1)).collect()
        }
        // A dependency's constructor.
        Op::Call if service.operand(node, 0).is_missing() => service.operands(node).collect(),
        _ => return false,
    };
    texts.into_iter().filter(|&node| is_text(node)).all(|text| {
        let values = solver.strings(origin.value.with_node(text), origin.derivation.clone(), SearchOptions::FULL);
        values.iter().all(|(value, _)| !value.starts_with('/'))
    })
}
