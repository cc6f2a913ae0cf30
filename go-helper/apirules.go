package main

import (
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// This file holds the API changes that apidiff misses or misjudges.

// adoptMovedTypes makes a type that moved to another package and left an alias
// count as the new package's own, under its old name. apidiff then compares the
// two versions, where it would only see another type. A type of another project
// is left alone: a client could tell it from the old one, as in a type switch.
func adoptMovedTypes(oldPkg, newPkg *types.Package, oldWorld map[string]*types.Package) {
	for _, name := range oldPkg.Scope().Names() {
		old, wasType := oldPkg.Scope().Lookup(name).(*types.TypeName)
		alias, isType := newPkg.Scope().Lookup(name).(*types.TypeName)
		if !wasType || !isType || old.IsAlias() || !alias.IsAlias() {
			continue
		}
		target, ok := types.Unalias(alias.Type()).(*types.Named)
		if !ok || target.Obj().Pkg() == nil || target.Obj().Pkg() == newPkg {
			continue
		}
		moved := target.Origin().Obj()
		home := moved.Pkg().Path()
		existed := oldWorld[home] != nil && oldWorld[home].Scope().Lookup(moved.Name()) != nil
		if !existed && target.TypeArgs().Len() == 0 && sameProject(home, newPkg.Path()) {
			*moved = *types.NewTypeName(token.NoPos, newPkg, name, target)
		}
	}
}

// sameProject reports whether two import paths share their first two elements,
// or a first one that is no host.
func sameProject(a, b string) bool {
	first, second := strings.SplitN(a+"/", "/", 3), strings.SplitN(b+"/", "/", 3)
	return first[0] == second[0] && (first[1] == second[1] || first[1] == "" || second[1] == "" || !strings.Contains(first[0], "."))
}

// splitTypes lists the members that shared a type of the package and now have
// types of their own. apidiff pairs the old type with whichever it meets first.
func splitTypes(pkg *types.Package, before, after map[string]types.Type) (names []string) {
	type use struct {
		member string
		now    *types.Named
	}
	uses := map[*types.Named][]use{}
	for _, member := range slices.Sorted(maps.Keys(before)) {
		if after[member] == nil {
			continue
		}
		old, new := namedIn(before[member]), namedIn(after[member])
		for i := range old {
			if len(old) == len(new) && old[i].Obj().Pkg() == pkg {
				uses[old[i]] = append(uses[old[i]], use{member, new[i]})
			}
		}
	}
	for old, all := range uses {
		isSplit := slices.ContainsFunc(all, func(u use) bool { return u.now != all[0].now })
		for _, u := range all {
			if isSplit && !standsFor(u.now, old.Obj().Name()) {
				names = append(names, u.member)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// standsFor reports whether a name in a type's package means that type.
func standsFor(t *types.Named, name string) bool {
	obj := t.Obj().Pkg().Scope().Lookup(name)
	return obj != nil && types.Unalias(obj.Type()) == t
}

// lostPromotions finds the promoted methods that values of a type have lost
// while pointers to it keep them.
func lostPromotions(old, new types.Object) (changes []apiChange) {
	if !isTypeName(old) || !isTypeName(new) {
		return nil
	}
	values, pointers := types.NewMethodSet(new.Type()), types.NewMethodSet(types.NewPointer(new.Type()))
	for selection := range types.NewMethodSet(old.Type()).Methods() {
		name := selection.Obj().Name()
		isPromoted := len(selection.Index()) > 1
		if isPromoted && token.IsExported(name) && values.Lookup(nil, name) == nil && pointers.Lookup(nil, name) != nil {
			changes = append(changes, apiChange{Subject: old.Name(), Message: "its promoted method " + name + " now needs a pointer", Breaking: true})
		}
	}
	return changes
}

// breaksEmbedders lists the methods that a sealed interface has gained and that a
// type lacks which clients embed to implement it. apidiff takes an interface with an
// unexported method to have no implementers outside its package.
func breaksEmbedders(name string, old, new map[string]types.Object) (methods []string) {
	if !isTypeName(old[name]) || !isTypeName(new[name]) {
		return nil
	}
	was, wasInterface := old[name].Type().Underlying().(*types.Interface)
	is, isInterface := new[name].Type().Underlying().(*types.Interface)
	if !wasInterface || !isInterface {
		return nil
	}
	for base := range old {
		if base == name || !token.IsExported(base) || !isTypeName(old[base]) || !isTypeName(new[base]) || !unseals(old[base].Type(), was) {
			continue
		}
		for method := range is.Methods() {
			if !hasMethodNamed(was, method.Name()) && !hasMethodNamed(new[base].Type(), method.Name()) {
				methods = append(methods, method.Name())
			}
		}
	}
	slices.Sort(methods)
	return slices.Compact(methods)
}

// unseals reports whether an interface has unexported methods, and t has them all.
func unseals(t types.Type, iface *types.Interface) bool {
	sealed := false
	for method := range iface.Methods() {
		if !method.Exported() {
			if sealed = hasMethodNamed(t, method.Name()); !sealed {
				return false
			}
		}
	}
	return sealed
}

// hasMethodNamed looks at the methods of t and of a pointer to it, whichever package they are of.
func hasMethodNamed(t types.Type, name string) bool {
	if !types.IsInterface(t) {
		t = types.NewPointer(t)
	}
	for selection := range types.NewMethodSet(t).Methods() {
		if selection.Obj().Name() == name {
			return true
		}
	}
	return false
}

func isTypeName(obj types.Object) bool {
	_, ok := obj.(*types.TypeName)
	return ok
}
