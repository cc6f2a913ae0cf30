package main

import (
	"fmt"
	"go/ast"
	"go/types"
	"path/filepath"
	"regexp"
	"strings"
)

// typeIDs holds the symbol ids of the repository's declared types, local ones included.
type typeIDs map[*types.TypeName]string

func (p *program) typeIDs() typeIDs {
	ids := typeIDs{}
	for _, pkg := range p.packages {
		for _, file := range pkg.files {
			for ident, name := range typeNames(file.syntax, filepath.Base(file.path)) {
				if object, ok := pkg.TypesInfo.Defs[ident].(*types.TypeName); ok {
					ids[object] = pkg.PkgPath + "::" + name
				}
			}
		}
	}
	return ids
}

// ordinals tells repeated names apart: x, x#2, x#3.
type ordinals map[string]int

func (o ordinals) next(name string) string {
	if o[name]++; o[name] > 1 {
		return fmt.Sprintf("%s#%d", name, o[name])
	}
	return name
}

// typeNames gives each type declared in a file the part of its id that follows "::".
func typeNames(file *ast.File, base string) map[*ast.Ident]string {
	names := map[*ast.Ident]string{}
	seen := ordinals{}
	topLevel := func(name string) string {
		if name == "init" || name == "_" {
			return seen.next(name + "@" + base)
		}
		return name
	}
	addLocals := func(owner string, node ast.Node) {
		for node := range ast.Preorder(node) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				names[spec.Name] = seen.next(owner + "/" + spec.Name.Name)
			}
		}
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			addLocals(topLevel(declaredName(decl)), decl)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					names[spec.Name] = topLevel(spec.Name.Name)
					addLocals(names[spec.Name], spec.Type)
				case *ast.ValueSpec:
					addLocals(topLevel(spec.Names[0].Name), spec)
					for _, name := range spec.Names[1:] {
						topLevel(name.Name)
					}
				}
			}
		}
	}
	return names
}

// declaredName gives F, (T).M or (*T).M, with the receiver as it is written.
func declaredName(decl *ast.FuncDecl) string {
	if decl.Recv.NumFields() == 0 {
		return decl.Name.Name
	}
	receiver, star := ast.Unparen(decl.Recv.List[0].Type), ""
	if pointer, ok := receiver.(*ast.StarExpr); ok {
		receiver, star = pointer.X, "*"
	}
	return fmt.Sprintf("(%s%s).%s", star, nameIn(receiver), decl.Name.Name)
}

// nameIn gives the name in x, p.x, x[T] or (x), and nil for any other expression.
func nameIn(expr ast.Expr) *ast.Ident {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		return expr
	case *ast.SelectorExpr:
		return expr.Sel
	case *ast.IndexExpr:
		return nameIn(expr.X)
	case *ast.IndexListExpr:
		return nameIn(expr.X)
	}
	return nil
}

// funcID gives a function's id, in the form that comparableID gives gosight's.
func (ids typeIDs) funcID(fn *types.Func) string {
	fn = fn.Origin()
	pkg := "builtin"
	if fn.Pkg() != nil {
		pkg = fn.Pkg().Path()
	}
	if fn.Signature().Recv() == nil {
		return pkg + "::" + fn.Name()
	}
	receiver, star := types.Unalias(fn.Signature().Recv().Type()), ""
	if pointer, ok := receiver.(*types.Pointer); ok {
		receiver, star = types.Unalias(pointer.Elem()), "*"
	}
	named, ok := receiver.(*types.Named)
	if !ok {
		return unnamedInterface + fn.Name()
	}
	name := named.Obj().Name()
	if id, ok := ids[named.Obj()]; ok {
		_, name, _ = strings.Cut(id, "::")
	}
	return fmt.Sprintf("%s::(%s%s).%s", pkg, star, name, fn.Name())
}

const unnamedInterface = "(interface)."

var unnamedInterfaceMethod = regexp.MustCompile(`/interface(?:#\d+)?\)\.([^.]+)$`)

// comparableID reduces the id of an unnamed interface's method to the method's name.
func comparableID(id string) string {
	if match := unnamedInterfaceMethod.FindStringSubmatch(id); match != nil {
		return unnamedInterface + match[1]
	}
	return id
}

// shortName gives the name that a call of the function or method spells.
func shortName(id string) string { return id[strings.LastIndexAny(id, ".:")+1:] }
