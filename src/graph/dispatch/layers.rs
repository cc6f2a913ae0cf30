//! Splits the targets of a dynamic call into layers: those that flow on each basis, and all that fit.
//!
//! The calls of one interface method often differ only in the few targets that are traced to them. They share their
//! other layers, so code that works on layers takes time for calls plus targets, and not for calls times targets.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{DispatchTarget, DispatchTargets, SiteFlow};
use crate::model::{FlowBasis, FlowValue, ValueList};

/// Indexes into a list of [`DispatchTargets`], in ascending order. Equal lists of one [`Layers`] mostly share an address.
pub type TargetIndexes = Rc<[u32]>;

/// Some targets of a call. A layer has all the targets of the layers before it.
#[derive(Clone)]
pub struct TargetLayer {
    /// The targets flow on this basis or a lesser one. `None` for the layer of all that fit.
    pub basis: Option<FlowBasis>,
    pub targets: TargetIndexes,
}

/// The layers of one call.
pub struct LayeredTargets<'g> {
    pub fitting: DispatchTargets<'g>,
    /// Each has more targets than the one before.
    pub layers: Vec<TargetLayer>,
    /// The query follows the targets that only fit, too.
    pub follows_all: bool,
}

impl<'g> LayeredTargets<'g> {
    /// Returns the layers that the query follows.
    pub fn followed(&self) -> impl DoubleEndedIterator<Item = &TargetLayer> {
        self.layers.iter().filter(|layer| self.follows_all || layer.basis.is_some())
    }

    pub fn target(&self, index: u32) -> &DispatchTarget<'g> {
        &self.fitting[index as usize]
    }
}

/// Returns the least basis on which a target is in some layers, or `None` if it only fits.
pub fn basis_among(layers: &[TargetLayer], target: u32) -> Option<FlowBasis> {
    layers.iter().find(|layer| layer.targets.binary_search(&target).is_ok())?.basis
}

#[derive(PartialEq, Eq, Hash)]
enum LayerKey {
    All,
    /// The targets in the list and, if the flag is set, those that unread code may make.
    Flowing(ValueList, bool),
}

/// Makes and keeps the layers for the lists of targets that one [`DispatchResolver`](super::DispatchResolver) returns.
#[derive(Default)]
pub struct Layers {
    /// By the address of the list of targets that fit, which the resolver keeps.
    known: FxHashMap<(*const (), LayerKey), TargetIndexes>,
}

impl Layers {
    /// Returns the layers of a call. `site` is `None` if type flow has nothing on it.
    pub fn of<'g>(&mut self, fitting: DispatchTargets<'g>, site: Option<SiteFlow>) -> LayeredTargets<'g> {
        let mut layers = Vec::new();
        if let Some(site) = site {
            for basis in FlowBasis::ALL.into_iter().filter(|&basis| site.view.admits(basis)) {
                let list = site.view.solution.list_of(site.solved.targets, basis);
                let has_unread_value = site.unread_value().is_some_and(|least| least <= basis);
                layers.push(TargetLayer {
                    basis: Some(basis),
                    targets: self.flowing(&fitting, site, list, has_unread_value),
                });
            }
        }
        let all =
            self.known.entry((address(&fitting), LayerKey::All)).or_insert_with(|| (0..fitting.len() as u32).collect());
        layers.push(TargetLayer { basis: None, targets: all.clone() });
        if let Some(site) = site.filter(|site| site.solved.signatures.is_some()) {
            for layer in &mut layers {
                layer.targets =
                    layer.targets.iter().copied().filter(|&index| site.fits(&fitting[index as usize])).collect();
            }
        }
        layers.retain(|layer| !layer.targets.is_empty());
        layers.dedup_by_key(|layer| layer.targets.len());
        LayeredTargets { fitting, layers, follows_all: site.is_none_or(|site| site.view.policy.all_targets) }
    }

    fn flowing(
        &mut self,
        fitting: &DispatchTargets,
        site: SiteFlow,
        list: ValueList,
        has_unread_value: bool,
    ) -> TargetIndexes {
        let key = (address(fitting), LayerKey::Flowing(list, has_unread_value));
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let mut targets = Vec::new();
        if has_unread_value && list == ValueList::default() {
            targets.extend(
                (0..fitting.len() as u32).filter(|&index| site.is_made_by_unread_code(&fitting[index as usize])),
            );
        } else if has_unread_value {
            targets.extend(self.flowing(fitting, site, ValueList::default(), true).iter());
        }
        for value in site.view.solution.values_of(list) {
            if let FlowValue::Function(id) = value
                && let Ok(index) = fitting.binary_search_by(|target| target.id.cmp(id))
            {
                targets.push(index as u32);
            }
        }
        targets.sort_unstable();
        targets.dedup();
        self.known.entry(key).or_insert(targets.into()).clone()
    }
}

/// Returns the address of a shared list, by which it can be recognised for as long as it is kept.
pub fn address<T>(list: &Rc<[T]>) -> *const () {
    Rc::as_ptr(list).cast()
}
