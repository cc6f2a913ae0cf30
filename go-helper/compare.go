package main

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
)

// compare lists how one package's API differs between two of its export data.
// To apidiff's findings it adds what that does not look at: the package's name,
// type sets, the type arguments of other packages' types, the types of
// internal packages that clients can get hold of, and the rules of apirules.go.
func compare(lib *library, j *job) (*reply, error) {
	var sides [2]*types.Package
	var worlds [2]map[string]*types.Package
	for i, export := range j.Compare {
		var err error
		worlds[i] = map[string]*types.Package{}
		if export == "" {
			sides[i] = types.NewPackage(j.Path, "")
		} else if sides[i], err = lib.read(&libraryUnit{knownUnit: knownUnit{Path: j.Path, Export: export}}, worlds[i]); err != nil {
			return nil, err
		}
	}
	r := &reply{Unit: j.Unit}
	if was, is := sides[0].Name(), sides[1].Name(); was != is && was != "" && is != "" {
		r.Changes = append(r.Changes, apiChange{Subject: "package", Message: fmt.Sprintf("renamed from %s to %s", was, is), Breaking: true})
	}
	adoptMovedTypes(sides[0], sides[1], worlds[0])
	before, after := surfaceOf(sides[0]), surfaceOf(sides[1])
	c := comparison{old: speller{home: j.Path, later: worlds[1]}, new: speller{home: j.Path}}
	r.Changes = append(r.Changes, c.packages(sides[0], sides[1], before.objects[j.Path], after.objects[j.Path])...)

	for _, path := range slices.Sorted(maps.Keys(before.objects)) {
		if path == j.Path || after.objects[path] == nil {
			continue
		}
		old, new := before.objects[path], after.objects[path]
		maps.DeleteFunc(old, func(name string, _ types.Object) bool { return new[name] == nil })
		maps.DeleteFunc(new, func(name string, _ types.Object) bool { return old[name] == nil })
		if len(old) == 0 {
			continue
		}
		first := old[slices.Min(slices.Collect(maps.Keys(old)))]
		for _, change := range c.packages(narrow(worlds[0][path], old), narrow(worlds[1][path], new), old, new) {
			member := plainSubject(change.Subject)
			owner, _, _ := strings.Cut(member, ".")
			exposed := old[owner]
			if exposed == nil {
				exposed = first
			} else {
				member = first.Pkg().Name() + "." + member
			}
			message := fmt.Sprintf("exposes %s: %s", member, change.Message)
			r.Changes = append(r.Changes, apiChange{Subject: before.through[exposed], Message: message, Breaking: change.Breaking})
		}
	}
	return r, nil
}

// narrow leaves a package only some of its types, in a form that apidiff
// compares whether or not they are exported. apidiff knows a package's types by
// its address, so that is kept.
func narrow(pkg *types.Package, kept map[string]types.Object) *types.Package {
	*pkg = *types.NewPackage(pkg.Path(), pkg.Name())
	for name, obj := range kept {
		pkg.Scope().Insert(obj)
		if !obj.Exported() {
			pkg.Scope().Insert(types.NewVar(token.NoPos, pkg, "Of_"+name, obj.Type()))
		}
	}
	return pkg
}

type comparison struct{ old, new speller }

// packages compares two versions of a package, given the objects that clients can reach in each.
func (c comparison) packages(oldPkg, newPkg *types.Package, old, new map[string]types.Object) []apiChange {
	var added, changes []apiChange
	// overruled holds the verdicts that replace apidiff's, by subject.
	overruled := map[string]apiChange{}
	before, after := members(old), members(new)
	changed := func(name string) string {
		return fmt.Sprintf("changed from %s to %s", c.old.shown(before[name]), c.new.shown(after[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if after[name] != nil && !slices.Equal(c.old.instances(before[name], oldPkg), c.new.instances(after[name], newPkg)) {
			added = append(added, apiChange{Subject: name, Message: changed(name), Breaking: true})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if new[name] != nil {
			added = append(added, c.generics(old[name], new[name])...)
			added = append(added, lostPromotions(old[name], new[name])...)
			for _, method := range breaksEmbedders(name, old, new) {
				overruled[name+"."+method] = apiChange{Subject: name + "." + method, Message: "added, and clients can implement the interface by embedding", Breaking: true}
			}
		}
	}
	for _, name := range splitTypes(oldPkg, before, after) {
		overruled[name] = apiChange{Subject: name, Message: changed(name), Breaking: true}
	}
	retyped := map[string]bool{}
	for _, change := range apidiff.Changes(oldPkg, newPkg).Changes {
		subject, message, _ := strings.Cut(change.Message, ": ")
		subject, methodSet, partial := strings.Cut(subject, ", method set of ")
		if _, ok := overruled[plainSubject(subject)]; ok {
			continue
		}
		if both, ok := strings.CutPrefix(message, "changed from "); ok && !change.Compatible {
			name, half := plainSubject(subject), both[:max(len(both)-len(" to "), 0)/2]
			retyped[name] = true
			// apidiff spells an alias by its name, and leaves out a function's type parameters.
			if both == half+" to "+half && before[name] != nil && after[name] != nil && c.old.shown(before[name]) != c.new.shown(after[name]) {
				message = changed(name)
			}
		}
		if partial {
			message += " from the method set of " + methodSet
		}
		changes = append(changes, apiChange{Subject: subject, Message: message, Breaking: !change.Compatible})
	}
	for _, name := range slices.Sorted(maps.Keys(overruled)) {
		changes, retyped[name] = append(changes, overruled[name]), true
	}
	return append(changes, slices.DeleteFunc(added, func(change apiChange) bool { return retyped[change.Subject] })...)
}

// plainSubject turns apidiff's (*T[P]).M into T.M.
func plainSubject(subject string) string {
	subject, _, _ = strings.Cut(subject, ", element type")
	if open, end := strings.Index(subject, "["), strings.LastIndex(subject, "]"); 0 <= open && open < end {
		subject = subject[:open] + subject[end+1:]
	}
	return strings.NewReplacer("(", "", ")", "", "*", "").Replace(subject)
}

// members gives the types that some objects and their exported members are written with, by Name or Type.Member.
func members(objects map[string]types.Object) map[string]types.Type {
	found := map[string]types.Type{}
	for name, obj := range objects {
		named, ok := obj.Type().(*types.Named)
		if !ok || named.Obj() != obj {
			found[name] = obj.Type()
			continue
		}
		add := func(member types.Object) {
			if member.Exported() {
				found[name+"."+member.Name()] = member.Type()
			}
		}
		for method := range named.Methods() {
			add(method)
		}
		switch under := named.Underlying().(type) {
		case *types.Struct:
			for field := range under.Fields() {
				add(field)
			}
		case *types.Interface:
			for method := range under.Methods() {
				add(method)
			}
		default:
			found[name] = under
		}
	}
	return found
}
