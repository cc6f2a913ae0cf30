// The reference answer for implementers.
//
// types.Implements compares named types by identity, so its "no" is final only
// between copies of packages that are built together. For types that no one
// build contains (two test binaries, two modules), signatures are compared by
// package path and name instead. That over-reports where two modules select
// different versions of a dependency's type.

package main

import (
	"go/types"
	"maps"
	"slices"
)

// An implementation says that a concrete type satisfies an interface.
type implementation struct {
	iface, concrete string
	pointerOnly     bool
}

func (i implementation) String() string {
	if i.pointerOnly {
		return i.iface + " by pointer to " + i.concrete
	}
	return i.iface + " by " + i.concrete
}

// implementations are the pairs among the repository's own named types.
type implementations struct {
	pairs      set[implementation]
	interfaces []string    // those with methods and nothing else, generic ones included
	generic    set[string] // interfaces and concrete types that are in no pair for being generic
	// The pairs with matching method names that the structural comparison decided.
	structuralYes, structuralNo int
}

// A typeCopy is a declared type in one copy of its package.
type typeCopy struct {
	pkg   *packageCopy
	named *types.Named
}

// A fit is how well a type satisfies an interface; greater is better.
type fit int

const (
	noFit fit = iota
	pointerFit
	valueFit
)

func (p *program) implementations(ids typeIDs) implementations {
	result := implementations{pairs: set[implementation]{}, generic: set[string]{}}
	copies := p.typeCopies(ids)
	withMethod := map[string]set[string]{} // concrete types by types.Func.Id
	for _, id := range slices.Sorted(maps.Keys(copies)) {
		named := copies[id][0].named
		if iface, ok := named.Underlying().(*types.Interface); ok {
			if !iface.IsMethodSet() || iface.NumMethods() == 0 {
				continue
			}
			result.interfaces = append(result.interfaces, id)
		}
		if isGeneric(named) {
			result.generic[id] = true
			continue
		}
		for _, c := range copies[id] {
			// A pointer to an interface has no methods, which leaves interfaces out.
			for method := range types.NewMethodSet(types.NewPointer(c.named)).Methods() {
				name := method.Obj().Id()
				if withMethod[name] == nil {
					withMethod[name] = set[string]{}
				}
				withMethod[name][id] = true
			}
		}
	}
	for _, iface := range result.interfaces {
		if result.generic[iface] {
			continue
		}
		methods := slices.Collect(copies[iface][0].iface().Methods())
		for concrete := range withMethod[methods[0].Id()] {
			if slices.ContainsFunc(methods, func(m *types.Func) bool { return !withMethod[m.Id()][concrete] }) {
				continue
			}
			best, structural := bestFit(copies[concrete], copies[iface])
			if best != noFit {
				result.pairs[implementation{iface, concrete, best == pointerFit}] = true
			}
			if structural && best != noFit {
				result.structuralYes++
			} else if structural {
				result.structuralNo++
			}
		}
	}
	return result
}

func (p *program) typeCopies(ids typeIDs) map[string][]typeCopy {
	owners := map[*types.Package]*packageCopy{}
	for _, pkg := range p.packages {
		owners[pkg.Types] = pkg
	}
	copies := map[string][]typeCopy{}
	for object, id := range ids {
		if named, ok := object.Type().(*types.Named); ok && !object.IsAlias() {
			copies[id] = append(copies[id], typeCopy{owners[object.Pkg()], named})
		}
	}
	return copies
}

func (c typeCopy) iface() *types.Interface { return c.named.Underlying().(*types.Interface) }

// isGeneric also holds for a local type whose methods mention its function's type parameters.
func isGeneric(named *types.Named) bool {
	if named.TypeParams().Len() > 0 {
		return true
	}
	var key typeKey
	for _, t := range []types.Type{named, types.NewPointer(named)} {
		for method := range types.NewMethodSet(t).Methods() {
			key.write(method.Obj().Type())
		}
	}
	return key.sawTypeParam
}

// bestFit tries every pairing of copies, and reports whether it took the
// structural comparison to reach the answer.
func bestFit(concretes, ifaces []typeCopy) (best fit, structural bool) {
	var apart []typeCopy
	together := false
	for _, concrete := range concretes {
		met := false
		for _, iface := range ifaces {
			if iface.pkg.sharesWorld(concrete.pkg) {
				met, together = true, true
				best = max(best, fitOf(concrete, iface, types.Implements))
			}
		}
		if !met && concrete.pkg.home {
			apart = append(apart, concrete)
		}
	}
	var byStructure fit
	for _, concrete := range apart {
		for _, iface := range ifaces {
			if iface.pkg.home {
				best = max(best, fitOf(concrete, iface, types.Implements))
				byStructure = max(byStructure, fitOf(concrete, iface, implementsStructurally))
			}
		}
	}
	return max(best, byStructure), byStructure > best || best == noFit && !together
}

func fitOf(concrete, iface typeCopy, implements func(types.Type, *types.Interface) bool) fit {
	switch {
	case implements(concrete.named, iface.iface()):
		return valueFit
	case implements(types.NewPointer(concrete.named), iface.iface()):
		return pointerFit
	}
	return noFit
}
