// This file gives objects their symbol ids, the names by which gosight
// identifies declarations. The rules must match src/syntax/outline.rs, which
// derives the same ids from syntax alone.
//
//	pkg::F            a package-level function, type, variable or constant
//	pkg::(*T).M       a method, or pkg::(I).M for an interface method
//	pkg::T.F          a field
//	pkg::F/T          a type declared inside F; a second one is pkg::F/T#2
//	pkg::init@a.go    an init function or a blank declaration in a.go
//
// The helper uses the last form only as the prefix of the types and members
// inside such a declaration. Its id for an init function itself is pkg::init.
//
// A member (a field or method) has an id that starts with its owner, the type
// that declares it. go/types does not record the owner of a field or an
// interface method, and export data copies members into every type defined from
// the owner (type J I). So export data carries each member's owner.

package main

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"gosight/helper/exportdata"
)

// A symbolNamer computes the symbol ids of the objects that one unit (a
// package, or its tests) declares or imports.
type symbolNamer struct {
	*checkedUnit
	// owners maps the position of each field and interface method declared in this
	// unit to its owner, the part of its id before the last dot. A field of an
	// unnamed struct has an entry only if declareFields reaches it from a type
	// declaration or a package-level variable.
	owners map[token.Pos]string
	// localTypeIDs maps the position of each type declared inside a function to its id.
	localTypeIDs map[token.Pos]string
	ids          map[types.Object]string // caches id
}

func newSymbolNamer(c *checkedUnit) *symbolNamer {
	n := &symbolNamer{
		checkedUnit:  c,
		owners:       map[token.Pos]string{},
		localTypeIDs: map[token.Pos]string{},
		ids:          map[types.Object]string{},
	}
	for _, s := range c.sources {
		n.declareFile(s)
	}
	return n
}

// id returns the symbol id of obj. It returns "" for an object that has none,
// such as a local variable, a label, a predeclared name other than error and
// its method, or a name that cgo generated.
func (n *symbolNamer) id(obj types.Object) string {
	id, ok := n.ids[obj]
	if !ok {
		id = n.computeID(obj)
		if id != "" {
			n.ids[obj] = id
		}
	}
	return id
}

func (n *symbolNamer) computeID(obj types.Object) string {
	if obj.Pkg() == nil {
		switch obj.Name() {
		case "error":
			return "builtin::error"
		case "Error":
			return "builtin::(error).Error"
		}
		return ""
	}
	switch obj := obj.(type) {
	case *types.PkgName, *types.Label:
		return ""
	case *types.Var:
		if obj.IsField() {
			return n.memberID(obj.Origin())
		}
	case *types.Func:
		if recv := obj.Origin().Signature().Recv(); recv != nil {
			return n.methodID(obj.Origin(), recv.Type())
		}
	case *types.TypeName:
		if id, ok := n.localTypeIDs[obj.Pos()]; ok {
			return id
		}
	}
	// Every remaining function is package-level, although init and _ are not in
	// the package's scope.
	_, isFunc := obj.(*types.Func)
	isPackageLevel := isFunc || obj.Parent() == obj.Pkg().Scope()
	if !isPackageLevel || isCgoGlue(obj.Name()) {
		return ""
	}
	return obj.Pkg().Path() + "::" + obj.Name()
}

// methodID returns the id of the method fn, whose receiver type is recv, or ""
// if the receiver is invalid.
func (n *symbolNamer) methodID(fn *types.Func, recv types.Type) string {
	if types.IsInterface(recv) {
		return n.memberID(fn)
	}
	star := ""
	if pointer, ok := types.Unalias(recv).(*types.Pointer); ok {
		star, recv = "*", pointer.Elem()
	}
	named, ok := types.Unalias(recv).(*types.Named)
	if !ok {
		return ""
	}
	return fn.Pkg().Path() + "::(" + star + named.Obj().Name() + ")." + fn.Name()
}

// memberID returns the id of a field or interface method, or "" if its owner is
// unknown.
func (n *symbolNamer) memberID(obj types.Object) string {
	if owner := n.ownerOf(obj); owner != "" {
		return owner + "." + obj.Name()
	}
	return ""
}

func (n *symbolNamer) ownerOf(member types.Object) string {
	owner, ok := n.owners[member.Pos()]
	if !ok && n.sourceAt(member.Pos()) == nil {
		return exportdata.OwnerOf(n.fset, member)
	}
	return owner
}

// isCgoGlue reports whether name is an identifier that cgo generates.
func isCgoGlue(name string) bool {
	for _, prefix := range []string{"_Cfunc_", "_C2func_", "_Ctype_", "_Cvar_", "_Cmacro_", "_Ciconst_", "_Cfconst_", "_Csconst_", "_Cfpvar_", "_Cgo_", "_cgo"} {
		if len(name) > len(prefix) && strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// declareFile records the ids of the local types, and the owners of the
// members, that a file declares.
func (n *symbolNamer) declareFile(s *sourceFile) {
	counts := map[string]int{}
	// topName returns the name of a top-level declaration. A name that may be
	// declared many times (_ or init) is made unique with the file's name.
	topName := func(id *ast.Ident, repeatable bool) string {
		if id.Name != "_" && !repeatable {
			return id.Name
		}
		return uniqueName(counts, id.Name+"@"+s.name)
	}
	for _, decl := range s.syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Recv == nil {
				n.declareNested(topName(decl.Name, decl.Name.Name == "init"), counts, decl)
			} else if n.info == nil {
				n.declareNested(receiverName(decl.Recv)+"."+decl.Name.Name, counts, decl)
			} else if fn := n.info.Defs[decl.Name]; fn != nil && n.id(fn) != "" {
				n.declareNested(strings.TrimPrefix(n.id(fn), n.pkg.Path()+"::"), counts, decl)
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					if isCgoGlue(spec.Name.Name) {
						continue
					}
					name := topName(spec.Name, false)
					n.declareType(name, spec.Type)
					n.declareNested(name, counts, spec.Type)
					if spec.TypeParams != nil {
						n.declareNested(name, counts, spec.TypeParams)
					}
				case *ast.ValueSpec:
					var declared []string
					for _, id := range spec.Names {
						declared = append(declared, topName(id, false))
					}
					if spec.Type != nil {
						n.declareFields(declared[0], spec.Type)
						n.declareNested(declared[0], counts, spec.Type)
					}
					for i, value := range spec.Values {
						name := declared[min(i, len(declared)-1)]
						if literal, ok := value.(*ast.CompositeLit); ok && spec.Type == nil {
							n.declareFields(name, literal.Type)
						}
						n.declareNested(name, counts, value)
					}
				}
			}
		}
	}
}

// uniqueName returns name on its first use, then name#2, name#3 and so on.
// counts holds the uses so far.
func uniqueName(counts map[string]int, name string) string {
	counts[name]++
	if counts[name] > 1 {
		return fmt.Sprintf("%s#%d", name, counts[name])
	}
	return name
}

// receiverName returns "(T)" or "(*T)" for a method's receiver, or "()" if it
// is malformed.
func receiverName(recv *ast.FieldList) string {
	if len(recv.List) == 0 {
		return "()"
	}
	star := ""
	if _, ok := ast.Unparen(recv.List[0].Type).(*ast.StarExpr); ok {
		star = "*"
	}
	if id := baseIdent(recv.List[0].Type); id != nil {
		return "(" + star + id.Name + ")"
	}
	return "()"
}

// baseIdent returns the identifier T in T, *T, p.T or T[A], and nil for any
// other expression.
func baseIdent(e ast.Expr) *ast.Ident {
	if star, ok := ast.Unparen(e).(*ast.StarExpr); ok {
		e = star.X
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		return e.Sel
	case *ast.IndexExpr:
		return baseIdent(e.X)
	case *ast.IndexListExpr:
		return baseIdent(e.X)
	}
	return nil
}

// declareNested names the local types and unnamed interfaces in node, which is
// part of the top-level declaration declName.
func (n *symbolNamer) declareNested(declName string, counts map[string]int, node ast.Node) {
	ast.Inspect(node, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.TypeSpec:
			name := uniqueName(counts, declName+"/"+node.Name.Name)
			n.localTypeIDs[node.Name.Pos()] = n.pkg.Path() + "::" + name
			n.declareType(name, node.Type)
		case *ast.InterfaceType:
			n.declareMethods(declName+"/interface", node)
		}
		return true
	})
}

// declareType makes name the owner of the methods or fields in the type
// expression typ.
func (n *symbolNamer) declareType(name string, typ ast.Expr) {
	if iface, ok := ast.Unparen(typ).(*ast.InterfaceType); ok {
		n.declareMethods(name, iface)
	}
	n.declareFields(name, typ)
}

// declareMethods makes name the owner of each method of iface that has no owner
// yet.
func (n *symbolNamer) declareMethods(name string, iface *ast.InterfaceType) {
	for _, field := range iface.Methods.List {
		for _, id := range field.Names {
			if _, named := n.owners[id.Pos()]; !named {
				n.owners[id.Pos()] = n.pkg.Path() + "::(" + name + ")"
			}
		}
	}
}

// declareFields makes name the owner of the fields of typ, which is a struct or
// a container of or pointer to structs. The fields of a nested struct in field
// F belong to name.F.
func (n *symbolNamer) declareFields(name string, typ ast.Expr) {
	switch typ := ast.Unparen(typ).(type) {
	case *ast.StarExpr:
		n.declareFields(name, typ.X)
	case *ast.ArrayType:
		n.declareFields(name, typ.Elt)
	case *ast.MapType:
		n.declareFields(name, typ.Value)
	case *ast.ChanType:
		n.declareFields(name, typ.Value)
	case *ast.StructType:
		owner := n.pkg.Path() + "::" + name
		for _, field := range typ.Fields.List {
			for _, id := range field.Names {
				n.owners[id.Pos()] = owner
			}
			if len(field.Names) > 0 {
				n.declareFields(name+"."+field.Names[0].Name, field.Type)
			} else if id := baseIdent(field.Type); id != nil {
				n.owners[id.Pos()] = owner
			}
		}
	}
}
