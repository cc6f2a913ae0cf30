// This file compares two versions of a package's API, given their export data.
// golang.org/x/exp/apidiff does most of the work. The helper adds what apidiff
// does not look at: the package's name, type sets (apigenerics.go), the type
// arguments of other packages' generic types, the types of internal packages
// that clients can reach (apisurface.go), and the rules of apirules.go.

package main

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"

	"gosight/helper/exportdata"
)

// compareAPI returns the API changes between the two versions in j.Compare.
func (runner *jobRunner) compareAPI(j *job) (*reply, error) {
	// Index 0 is the old version and index 1 the new.
	var versions [2]*types.Package
	var importers [2]*exportdata.Importer
	for i, unit := range j.Compare {
		versions[i], importers[i] = types.NewPackage(j.Path, ""), runner.store.NewImporter(runner.fset)
		if unit != nil {
			var err error
			if versions[i], err = importers[i].Import(*unit); err != nil {
				return nil, err
			}
		}
	}
	packagesByPath := [2]map[string]*types.Package{importers[0].Packages(), importers[1].Packages()}
	r := &reply{Unit: j.Unit}
	if oldName, newName := versions[0].Name(), versions[1].Name(); oldName != newName && oldName != "" && newName != "" {
		message := fmt.Sprintf("renamed from %s to %s", oldName, newName)
		r.Changes = append(r.Changes, apiChange{Subject: "package", Message: message, Breaking: true})
	}
	adoptMovedTypes(versions[0], versions[1], packagesByPath[0])
	before, after := apiSurfaceOf(versions[0]), apiSurfaceOf(versions[1])
	c := apiComparison{old: typePrinter{homePath: j.Path, newPackages: packagesByPath[1]}, new: typePrinter{homePath: j.Path}}
	r.Changes = append(r.Changes, c.comparePackages(versions[0], versions[1], before.objects[j.Path], after.objects[j.Path])...)

	// Compare the reachable types of each internal package, and report a change
	// under the exported declaration that exposes the type.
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
		oldPkg, newPkg := restrictScope(packagesByPath[0][path], old), restrictScope(packagesByPath[1][path], new)
		for _, change := range c.comparePackages(oldPkg, newPkg, old, new) {
			member := plainSubject(change.Subject)
			owner, _, _ := strings.Cut(member, ".")
			exposed := old[owner]
			if exposed == nil {
				exposed = first
			} else {
				member = first.Pkg().Name() + "." + member
			}
			message := fmt.Sprintf("exposes %s: %s", member, change.Message)
			r.Changes = append(r.Changes, apiChange{Subject: before.exposedBy[exposed], Message: message, Breaking: change.Breaking})
		}
	}
	// apidiff reports a change to a generic type once for each of its instances.
	isReported := map[apiChange]bool{}
	r.Changes = slices.DeleteFunc(r.Changes, func(change apiChange) bool {
		change.Subject = plainSubject(change.Subject)
		isRepeat := isReported[change]
		isReported[change] = true
		return isRepeat
	})
	return r, nil
}

// restrictScope replaces the scope of pkg with the kept objects, and returns
// pkg. Each unexported type also gets an exported variable, so that apidiff
// compares it. pkg is modified in place, because apidiff recognizes a package's
// types by the package's address.
func restrictScope(pkg *types.Package, kept map[string]types.Object) *types.Package {
	*pkg = *types.NewPackage(pkg.Path(), pkg.Name())
	for name, obj := range kept {
		pkg.Scope().Insert(obj)
		if !obj.Exported() {
			pkg.Scope().Insert(types.NewVar(token.NoPos, pkg, "Of_"+name, obj.Type()))
		}
	}
	return pkg
}

// An apiComparison holds the printers for the types of the old and the new
// version.
type apiComparison struct{ old, new typePrinter }

// comparePackages returns the changes between two versions of a package. old
// and new hold the objects that clients can reach in each, by name.
func (c apiComparison) comparePackages(oldPkg, newPkg *types.Package, old, new map[string]types.Object) []apiChange {
	var changes []apiChange
	// extra holds the helper's own findings. A finding is dropped if its subject
	// is overridden, or if apidiff reports a breaking change of the subject's
	// type.
	var extra []apiChange
	// overrides holds the changes that replace apidiff's, by subject.
	overrides := map[string]apiChange{}
	before, after := memberTypes(old), memberTypes(new)
	changeMessage := func(name string) string {
		return fmt.Sprintf("changed from %s to %s", c.old.display(before[name]), c.new.display(after[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if after[name] != nil && !slices.Equal(c.old.foreignInstances(before[name], oldPkg), c.new.foreignInstances(after[name], newPkg)) {
			extra = append(extra, apiChange{Subject: name, Message: changeMessage(name), Breaking: true})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if new[name] != nil {
			extra = append(extra, c.compareGenerics(old[name], new[name])...)
			extra = append(extra, lostPromotedMethods(old[name], new[name])...)
			for _, method := range methodsBreakingEmbedders(name, old, new) {
				subject, message := name+"."+method, "added, and clients can implement the interface by embedding"
				overrides[subject] = apiChange{Subject: subject, Message: message, Breaking: true}
			}
		}
	}
	for _, name := range membersOfSplitTypes(oldPkg, before, after) {
		overrides[name] = apiChange{Subject: name, Message: changeMessage(name), Breaking: true}
	}
	alreadyReported := map[string]bool{}
	for _, change := range apidiff.Changes(oldPkg, newPkg).Changes {
		subject, message, _ := strings.Cut(change.Message, ": ")
		subject, methodSet, namesMethodSet := strings.Cut(subject, ", method set of ")
		if _, ok := overrides[plainSubject(subject)]; ok {
			continue
		}
		if oldToNew, ok := strings.CutPrefix(message, "changed from "); ok && !change.Compatible {
			name := plainSubject(subject)
			alreadyReported[name] = true
			// apidiff prints an alias by its name and omits a function's type
			// parameters, so it may say "changed from X to X". Print the real
			// difference instead.
			inBoth := before[name] != nil && after[name] != nil
			if hasEqualSides(oldToNew) && inBoth && c.old.display(before[name]) != c.new.display(after[name]) {
				message = changeMessage(name)
			}
		}
		if namesMethodSet {
			message += " from the method set of " + methodSet
		}
		changes = append(changes, apiChange{Subject: subject, Message: message, Breaking: !change.Compatible})
	}
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		changes, alreadyReported[name] = append(changes, overrides[name]), true
	}
	return append(changes, slices.DeleteFunc(extra, func(change apiChange) bool { return alreadyReported[change.Subject] })...)
}

// hasEqualSides reports whether text has the form "X to X". X may itself
// contain " to ".
func hasEqualSides(text string) bool {
	half := text[:max(len(text)-len(" to "), 0)/2]
	return text == half+" to "+half
}

// plainSubject reduces an apidiff subject to Name or Type.Member: (*T[P]).M
// becomes T.M.
func plainSubject(subject string) string {
	subject, _, _ = strings.Cut(subject, ", element type")
	if open, end := strings.Index(subject, "["), strings.LastIndex(subject, "]"); 0 <= open && open < end {
		subject = subject[:open] + subject[end+1:]
	}
	return strings.NewReplacer("(", "", ")", "", "*", "").Replace(subject)
}

// memberTypes returns the types of the objects and of the exported fields and
// methods that they declare, keyed by Name or Type.Member. A defined type maps
// to its underlying type, except that a struct or interface has entries only
// for its members.
func memberTypes(objects map[string]types.Object) map[string]types.Type {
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
