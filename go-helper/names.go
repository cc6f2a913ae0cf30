package main

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// names gives objects their symbol ids, by the same rules as the syntax tier.
//
// go/types does not say which type declares a field or an interface method,
// and export data copies them into every type defined from it (type J I). So
// export data is written with made-up positions: the file name of a member is
// the id of its owner, and every line is 1. That survives any number of
// re-exports, and keeps the digest free of real positions.
type names struct {
	*checked
	// owners maps the position of a member declared here to the start of its id.
	owners map[token.Pos]string
	// locals holds the ids of the types declared inside functions.
	locals map[token.Pos]string
	ids    map[types.Object]string
}

// noOwner is the file name of everything that is not a member.
const noOwner = "-"

func newNames(c *checked) *names {
	n := &names{checked: c, owners: map[token.Pos]string{}, locals: map[token.Pos]string{}, ids: map[types.Object]string{}}
	for _, s := range c.sources {
		n.declareFile(s)
	}
	return n
}

// id is empty for what is no symbol: locals, builtins and cgo's glue.
func (n *names) id(obj types.Object) string {
	id, ok := n.ids[obj]
	if !ok {
		id = n.computeID(obj)
		if id != "" {
			n.ids[obj] = id
		}
	}
	return id
}

func (n *names) computeID(obj types.Object) string {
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
		if id, ok := n.locals[obj.Pos()]; ok {
			return id
		}
	}
	if _, isFunc := obj.(*types.Func); !isFunc && obj.Parent() != obj.Pkg().Scope() || isCgoGlue(obj.Name()) {
		return ""
	}
	return obj.Pkg().Path() + "::" + obj.Name()
}

func (n *names) methodID(fn *types.Func, recv types.Type) string {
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

func (n *names) memberID(obj types.Object) string {
	owner, ok := n.owners[obj.Pos()]
	if !ok && n.sourceAt(obj.Pos()) == nil {
		if file := n.fset.File(obj.Pos()); file != nil && file.Name() != noOwner {
			owner = file.Name()
		}
	}
	if owner == "" {
		return ""
	}
	return owner + "." + obj.Name()
}

func isCgoGlue(name string) bool {
	for _, prefix := range []string{"_Cfunc_", "_C2func_", "_Ctype_", "_Cvar_", "_Cmacro_", "_Ciconst_", "_Cfconst_", "_Csconst_", "_Cfpvar_", "_Cgo_", "_cgo"} {
		if len(name) > len(prefix) && name[:len(prefix)] == prefix {
			return true
		}
	}
	return false
}

// declareFile names the local types and the members that a file declares.
func (n *names) declareFile(s *source) {
	counts := map[string]int{}
	topName := func(id *ast.Ident, repeatable bool) string {
		if id.Name != "_" && !repeatable {
			return id.Name
		}
		return numbered(counts, id.Name+"@"+s.name)
	}
	for _, decl := range s.syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Recv == nil {
				n.within(topName(decl.Name, decl.Name.Name == "init"), counts, decl)
			} else if n.info == nil {
				n.within(receiverName(decl.Recv)+"."+decl.Name.Name, counts, decl)
			} else if fn := n.info.Defs[decl.Name]; fn != nil && n.id(fn) != "" {
				n.within(n.id(fn)[len(n.pkg.Path())+2:], counts, decl)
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
					n.within(name, counts, spec.Type)
					if spec.TypeParams != nil {
						n.within(name, counts, spec.TypeParams)
					}
				case *ast.ValueSpec:
					var declared []string
					for _, id := range spec.Names {
						declared = append(declared, topName(id, false))
					}
					if spec.Type != nil {
						n.declareFields(declared[0], spec.Type)
						n.within(declared[0], counts, spec.Type)
					}
					for i, value := range spec.Values {
						name := declared[min(i, len(declared)-1)]
						if literal, ok := value.(*ast.CompositeLit); ok && spec.Type == nil {
							n.declareFields(name, literal.Type)
						}
						n.within(name, counts, value)
					}
				}
			}
		}
	}
}

func numbered(counts map[string]int, name string) string {
	counts[name]++
	if counts[name] > 1 {
		return fmt.Sprintf("%s#%d", name, counts[name])
	}
	return name
}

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

// baseIdent is the name in T, *T, p.T or T[A].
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

// within names the local types and unnamed interfaces of a declaration.
func (n *names) within(top string, counts map[string]int, node ast.Node) {
	ast.Inspect(node, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.TypeSpec:
			name := numbered(counts, top+"/"+node.Name.Name)
			n.locals[node.Name.Pos()] = n.pkg.Path() + "::" + name
			n.declareType(name, node.Type)
		case *ast.InterfaceType:
			n.declareMethods(top+"/interface", node)
		}
		return true
	})
}

func (n *names) declareType(name string, typ ast.Expr) {
	if iface, ok := ast.Unparen(typ).(*ast.InterfaceType); ok {
		n.declareMethods(name, iface)
	}
	n.declareFields(name, typ)
}

func (n *names) declareMethods(name string, iface *ast.InterfaceType) {
	for _, field := range iface.Methods.List {
		for _, id := range field.Names {
			if _, named := n.owners[id.Pos()]; !named {
				n.owners[id.Pos()] = n.pkg.Path() + "::(" + name + ")"
			}
		}
	}
}

// declareFields names the fields of a struct, or of a container's elements.
func (n *names) declareFields(name string, typ ast.Expr) {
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

// encodeOwners replaces the unit's files with the made-up ones that export
// data is written with. Real positions are lost.
func (n *names) encodeOwners() {
	members := make([]token.Pos, 0, len(n.owners))
	for pos := range n.owners {
		members = append(members, pos)
	}
	slices.Sort(members)
	for _, s := range n.sources {
		base, size := s.file.Base(), s.file.Size()
		file := token.NewFileSet().AddFile(noOwner, base, size)
		// Column 0 means unknown, for the rest of the file.
		file.AddLineColumnInfo(0, noOwner, 1, 0)
		first, _ := slices.BinarySearch(members, token.Pos(base))
		end, _ := slices.BinarySearch(members, token.Pos(base+size))
		for _, pos := range members[first:end] {
			file.AddLineColumnInfo(int(pos)-base, n.owners[pos], 1, 0)
			file.AddLineColumnInfo(int(pos)-base+1, noOwner, 1, 0)
		}
		n.fset.RemoveFile(s.file)
		n.fset.AddExistingFiles(file)
		s.file = file
	}
}
