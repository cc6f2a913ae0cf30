// This file finds the exported names of a package whose meaning differs between
// two versions of its export data. An importer that uses none of them need not
// be checked again. This is name hashing, as in Zinc, sbt's incremental compiler.
//
// A name has changed if its declaration has, or that of any type which can be
// reached from it, in any package.

package main

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// changedNames returns the sorted exported names of the old export data that
// mean something else, or nothing, in the new. It returns nil, as opposed to an
// empty list, if the two cannot be compared.
func changedNames(store *exportStore, path, oldExport, newExport string) *[]string {
	var versions [2]*exportedDeclarations
	for i, export := range []string{oldExport, newExport} {
		pkg, err := store.read(&importedUnit{knownUnit: knownUnit{Path: path, Export: export}}, map[string]*types.Package{})
		if err != nil {
			return nil
		}
		versions[i] = declarationsOf(store.fset, pkg)
	}
	before, after := versions[0], versions[1]
	if before.pkg.Name() != after.pkg.Name() {
		return nil
	}
	var pending []string
	isChanged := map[string]bool{}
	for id, text := range before.texts {
		if after.texts[id] != text {
			isChanged[id], pending = true, append(pending, id)
		}
	}
	for i := 0; i < len(pending); i++ {
		for _, user := range before.users[pending[i]] {
			if !isChanged[user] {
				isChanged[user], pending = true, append(pending, user)
			}
		}
	}
	names := slices.DeleteFunc(before.pkg.Scope().Names(), func(name string) bool {
		return !token.IsExported(name) || !isChanged[path+"::"+name]
	})
	return &names
}

// exportedDeclarations holds the declarations that can be reached from the exported names of a package.
type exportedDeclarations struct {
	fset *token.FileSet
	pkg  *types.Package
	// texts has all that each declaration says, by its symbol id. Other named types appear only by their names.
	texts map[string]string
	// users has, for each named type, the declarations that mention it.
	users map[string][]string

	pending []types.Object
	// These belong to the declaration that is being described.
	id   string
	text strings.Builder
}

func declarationsOf(fset *token.FileSet, pkg *types.Package) *exportedDeclarations {
	d := &exportedDeclarations{fset: fset, pkg: pkg, texts: map[string]string{}, users: map[string][]string{}}
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			d.enqueue(pkg.Scope().Lookup(name))
		}
	}
	for i := 0; i < len(d.pending); i++ {
		d.describe(d.pending[i])
	}
	return d
}

// enqueue has a package-level object described, unless it has been, and returns its id.
func (d *exportedDeclarations) enqueue(obj types.Object) string {
	id := obj.Pkg().Path() + "::" + obj.Name()
	if _, isKnown := d.texts[id]; !isKnown {
		d.texts[id], d.pending = "", append(d.pending, obj)
	}
	return id
}

func (d *exportedDeclarations) describe(obj types.Object) {
	d.id = d.enqueue(obj)
	d.text.Reset()
	// The package's name counts too, because the facts of importers spell argument types with it.
	fmt.Fprintln(&d.text, obj.Pkg().Name(), types.ObjectString(obj, nil))
	d.visitTypeParams(typeParamsOf(obj))
	_, isTypeName := obj.(*types.TypeName)
	named, isNamed := obj.Type().(*types.Named)
	alias, isAlias := obj.Type().(*types.Alias)
	switch {
	case isTypeName && isAlias:
		d.visit(alias.Rhs())
	case isTypeName && isNamed && named.Obj() == obj:
		d.visit(named.Underlying())
		for method := range named.Methods() {
			fmt.Fprintln(&d.text, types.ObjectString(method, nil))
			d.visitTypeParams(method.Signature().TypeParams())
			d.visit(method.Type())
		}
	default:
		d.visit(obj.Type())
	}
	if constant, ok := obj.(*types.Const); ok {
		d.text.WriteString(constant.Val().ExactString())
	}
	d.texts[d.id] = d.text.String()
}

func (d *exportedDeclarations) visitTypeParams(params *types.TypeParamList) {
	for param := range params.TypeParams() {
		d.visit(param.Constraint())
	}
}

// visit records the named types that typ mentions. It also describes which type owns each
// field and interface method, which export data carries in place of a file name (names.go).
func (d *exportedDeclarations) visit(typ types.Type) {
	visitMember := func(member types.Object) {
		fmt.Fprintln(&d.text, d.fset.Position(member.Pos()).Filename)
		d.visit(member.Type())
	}
	switch typ := typ.(type) {
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		if typ.Obj().Pkg() != nil {
			id := d.enqueue(typ.Obj())
			d.users[id] = append(d.users[id], d.id)
		}
		for arg := range typ.TypeArgs().Types() {
			d.visit(arg)
		}
	case *types.Struct:
		for field := range typ.Fields() {
			visitMember(field)
		}
	case *types.Interface:
		for method := range typ.ExplicitMethods() {
			visitMember(method)
		}
		for embedded := range typ.EmbeddedTypes() {
			d.visit(embedded)
		}
	case *types.Union:
		for term := range typ.Terms() {
			d.visit(term.Type())
		}
	case *types.Signature:
		for _, list := range []*types.Tuple{typ.Params(), typ.Results()} {
			for v := range list.Variables() {
				d.visit(v.Type())
			}
		}
	case *types.Map:
		d.visit(typ.Key())
		d.visit(typ.Elem())
	case interface{ Elem() types.Type }:
		d.visit(typ.Elem())
	}
}
