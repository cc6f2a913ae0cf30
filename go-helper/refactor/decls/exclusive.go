// This file finds the declarations that serve only a given set, and so can share its fate.

package decls

import (
	"go/ast"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gosight/helper/edit"
)

// Rules say which declarations [Index.Exclusive] may take.
type Rules struct {
	// Candidates returns the declarations that might go along with d.
	Candidates func(d *Decl) []*Decl
	// CanGo reports whether d can go if all of taken do. It is asked again as taken shrinks.
	CanGo func(d *Decl, taken Set) bool
	// Holds reports whether a declaration that stays keeps what it uses.
	Holds func(user *Decl) bool
}

// Exclusive returns roots, and the declarations that nothing else uses. It is a
// greatest fixed point, so that declarations which use each other go together.
func (x *Index) Exclusive(roots Set, rules Rules) Set {
	staying := Set{}
	for {
		taken := Closure(roots, func(d *Decl) []*Decl {
			return slices.DeleteFunc(rules.Candidates(d), func(next *Decl) bool { return staying[next] })
		})
		count := len(staying)
		for d := range taken {
			isHeld := func(use Use) bool { return !taken[use.From] && rules.Holds(use.From) }
			if !roots[d] && (slices.ContainsFunc(x.UsesOf(d), isHeld) || !rules.CanGo(d, taken)) {
				staying[d] = true
			}
		}
		if len(staying) == count {
			return taken
		}
	}
}

// Closure returns roots and all that next leads to from them.
func Closure(roots Set, next func(*Decl) []*Decl) Set {
	found, pending := maps.Clone(roots), roots.Sorted()
	for i := 0; i < len(pending); i++ {
		for _, d := range next(pending[i]) {
			if !found[d] {
				found[d], pending = true, append(pending, d)
			}
		}
	}
	return found
}

// Methods returns the methods of a type, on all platforms.
func (x *Index) Methods(d *Decl) []*Decl {
	return slices.DeleteFunc(slices.Clone(x.Members(d)), func(member *Decl) bool { return member.Kind != Method })
}

// Users returns the declarations that use d and satisfy keep.
func (x *Index) Users(d *Decl, keep func(*Decl) bool) []*Decl {
	var found []*Decl
	for _, use := range x.UsesOf(d) {
		if (len(found) == 0 || found[len(found)-1] != use.From) && keep(use.From) {
			found = append(found, use.From)
		}
	}
	return found
}

// IsAssertion reports whether d only makes the compiler check something, as `var _ I = T{}` does.
func (x *Index) IsAssertion(d *Decl) bool {
	return d.Name.Name == "_" && (d.Kind == Func || d.Kind == Var && len(x.Inseparable(d)) == 0 && !x.HasEffects(d))
}

var (
	word          = regexp.MustCompile(`[\pL_][\pL\pN_]*`)
	linkDirective = regexp.MustCompile(`(?m)^//(go:linkname|export) .*`)
)

// IsPinned reports whether code that is not type-checked may need d: assembly, a
// //go:linkname or //export directive, or a file that no target compiles.
func (x *Index) IsPinned(d *Decl) bool {
	if fn, ok := d.Node.(*ast.FuncDecl); ok && fn.Body == nil {
		return true
	}
	if x.pinned[d.Package()] == nil {
		x.pinned[d.Package()] = x.pinnedNames(d)
	}
	return !d.IsNameless() && x.pinned[d.Package()][d.Name.Name]
}

// pinnedNames returns the words that unchecked code may use for the names of d's package.
func (x *Index) pinnedNames(d *Decl) map[string]bool {
	names := map[string]bool{}
	add := func(text []byte) {
		for _, name := range word.FindAll(text, -1) {
			names[string(name)] = true
		}
	}
	for _, f := range x.session.Files {
		isInPackage := f.Folder() == d.File.Folder() && f.PackageName == d.File.PackageName
		switch {
		case !f.IsBuilt() && isInPackage:
			add(f.Text())
		case !f.IsBuilt() && f.HasImport(d.Package()):
			// An importer sees only exported names.
			for _, name := range word.FindAll(f.Text(), -1) {
				if ast.IsExported(string(name)) {
					add(name)
				}
			}
		case f.HasImport("unsafe") || f.HasImport("C"):
			for _, line := range linkDirective.FindAll(f.Text(), -1) {
				if isInPackage || strings.Contains(string(line), d.Package()+".") {
					add(line)
				}
			}
		}
	}
	return names
}

// IsAskedFor reports whether a type assertion may look for a method of this name: the
// standard library is known to, or an interface in one of files has such a method.
func IsAskedFor(name string, files []*edit.File) bool {
	if edit.IsOptionalMethod(name) {
		return true
	}
	for _, f := range files {
		if !f.Contains(name+"(") || !f.Contains("interface") {
			continue
		}
		for cursor := range f.Root().Preorder((*ast.InterfaceType)(nil)) {
			for _, method := range cursor.Node().(*ast.InterfaceType).Methods.List {
				if len(method.Names) == 1 && method.Names[0].Name == name {
					return true
				}
			}
		}
	}
	return false
}
