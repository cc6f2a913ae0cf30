package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// ties finds the members that must keep one name and one type for the code to
// compile: a method and the interface method that it is used as, and the
// fields of structs that are converted to each other. Each pair is reported
// once a top-level declaration, at its first site.
type ties struct {
	tiedTypes   map[[2]types.Type]bool
	tiedMembers map[[2]int]bool
}

func newTies() ties {
	return ties{tiedTypes: map[[2]types.Type]bool{}, tiedMembers: map[[2]int]bool{}}
}

// restartTies forgets what was reported, where a top-level declaration begins.
func (w *walker) restartTies(node ast.Node, stack []ast.Node) {
	switch node.(type) {
	case *ast.FuncDecl, ast.Spec:
		if len(stack) <= 1 && len(w.tiedTypes)+len(w.tiedMembers) > 0 {
			w.ties = newTies()
		}
	}
}

// comparisons finds the ties that no assignment makes.
func (w *walker) comparisons(node ast.Node) {
	switch node := node.(type) {
	case *ast.BinaryExpr:
		if node.Op == token.EQL || node.Op == token.NEQ {
			w.tieEitherWay(node.X, node.Y)
		}
	case *ast.SwitchStmt:
		if node.Tag != nil {
			eachCase(node.Body, func(e ast.Expr) { w.tieEitherWay(node.Tag, e) })
		}
	case *ast.TypeAssertExpr:
		if node.Type != nil {
			w.assertion(node.X, node.Type)
		}
	case *ast.TypeSwitchStmt:
		ast.Inspect(node.Assign, func(inner ast.Node) bool {
			guard, ok := inner.(*ast.TypeAssertExpr)
			if ok {
				eachCase(node.Body, func(e ast.Expr) { w.assertion(guard.X, e) })
			}
			return !ok
		})
	case *ast.InterfaceType:
		// Embedded interfaces may overlap, but only in identical methods.
		for _, field := range node.Methods.List {
			if len(field.Names) == 0 {
				w.tie(field.Pos(), w.typeOf(node), w.typeOf(field.Type))
			}
		}
	}
}

func eachCase(body *ast.BlockStmt, visit func(ast.Expr)) {
	for _, statement := range body.List {
		if clause, ok := statement.(*ast.CaseClause); ok {
			for _, e := range clause.List {
				visit(e)
			}
		}
	}
}

func (w *walker) tieEitherWay(a, b ast.Expr) {
	x, y := w.typeOf(a), w.typeOf(b)
	if !types.IsInterface(y) || types.IsInterface(x) && !types.AssignableTo(x, y) {
		x, y = y, x
	}
	w.tie(b.Pos(), x, y)
}

// assertion ties a concrete type to the operand's interface.
func (w *walker) assertion(operand, asserted ast.Expr) {
	typ := w.typeOf(asserted)
	if types.IsInterface(typ) {
		w.matchedAtRunTime(asserted.Pos(), typ)
		return
	}
	w.tie(asserted.Pos(), typ, w.typeOf(operand))
	if fields := unnamedFields(typ); len(fields) > 0 {
		line, column := w.src.position(asserted.Pos())
		w.out.Assertions = append(w.out.Assertions, [4]int{line, column, 0, w.text(strings.Join(fields, " "))})
	}
}

// matchedAtRunTime records that values are tested for an interface, if typ is one.
// The compiler does not check which match, so its methods are tied to nothing.
func (w *walker) matchedAtRunTime(pos token.Pos, typ types.Type) {
	iface, ok := typ.Underlying().(*types.Interface)
	if !ok {
		return
	}
	if _, isParameter := types.Unalias(typ).(*types.TypeParam); iface.NumMethods() > 0 && !isParameter {
		line, column := w.src.position(pos)
		w.out.Assertions = append(w.out.Assertions, [4]int{line, column, w.shape(typ), 0})
	}
	for method := range iface.Methods() {
		w.tieMembers(pos, w.symbol(method), 0)
	}
}

// onlyNames reports whether a generic function takes no value of one of its type
// parameters, as errors.AsType and reflect.TypeFor do. It may test other values for that type.
func onlyNames(function *types.Signature, parameter *types.TypeParam) bool {
	isTaken := false
	for taken := range function.Params().Variables() {
		components(taken.Type(), func(part types.Type) { isTaken = isTaken || part == parameter })
	}
	for other := range function.TypeParams().TypeParams() {
		// slices.Contains takes its elements through the constraint S ~[]E.
		if other != parameter {
			components(coreOf(other), func(part types.Type) { isTaken = isTaken || part == parameter })
		}
	}
	return !isTaken
}

// unnamedFields lists the fields of the unnamed structs that a type is written with.
// Their names are part of its identity.
func unnamedFields(typ types.Type) (names []string) {
	components(typ, func(part types.Type) {
		if fields, ok := part.(*types.Struct); ok {
			for field := range fields.Fields() {
				names = append(names, field.Name())
			}
		}
	})
	return names
}

// tie records that a value of type from is used as one of type to.
func (w *walker) tie(pos token.Pos, from, to types.Type) {
	if _, basic := from.(*types.Basic); basic || from == to || w.tiedTypes[[2]types.Type{from, to}] {
		return
	}
	w.tiedTypes[[2]types.Type{from, to}] = true
	iface, ok := to.Underlying().(*types.Interface)
	if !ok {
		w.tieParts(pos, from.Underlying(), to.Underlying())
		return
	}
	for wanted := range iface.Methods() {
		own, _, _ := types.LookupFieldOrMethod(from, true, wanted.Pkg(), wanted.Name())
		if own, ok := own.(*types.Func); ok && own != wanted {
			if id := w.symbol(own); id != 0 {
				w.tieMembers(pos, w.symbol(wanted), id)
			}
			w.tie(pos, own.Type(), wanted.Type())
		}
	}
}

// tieParts ties the members of two types of one structure.
func (w *walker) tieParts(pos token.Pos, from, to types.Type) {
	switch from := from.(type) {
	case *types.Struct:
		if to, ok := to.(*types.Struct); ok && from != to {
			for i := range min(from.NumFields(), to.NumFields()) {
				if wanted, own := w.symbol(to.Field(i)), w.symbol(from.Field(i)); wanted != 0 {
					w.tieMembers(pos, wanted, own)
				} else {
					w.tieMembers(pos, own, 0)
				}
				w.tieUnnamed(pos, from.Field(i).Type(), to.Field(i).Type())
			}
		}
	case *types.Signature:
		if to, ok := to.(*types.Signature); ok {
			for _, pair := range [][2]*types.Tuple{{from.Params(), to.Params()}, {from.Results(), to.Results()}} {
				for i := range min(pair[0].Len(), pair[1].Len()) {
					w.tieUnnamed(pos, pair[0].At(i).Type(), pair[1].At(i).Type())
				}
			}
		}
	case *types.Pointer:
		// A conversion between pointers looks through the names of their bases.
		if to, ok := to.(*types.Pointer); ok && !types.Identical(from, to) {
			w.tieParts(pos, from.Elem().Underlying(), to.Elem().Underlying())
		} else if ok {
			w.tieUnnamed(pos, from.Elem(), to.Elem())
		}
	case interface{ Elem() types.Type }:
		if to, ok := to.(interface{ Elem() types.Type }); ok {
			w.tieUnnamed(pos, from.Elem(), to.Elem())
		}
	}
}

// tieUnnamed ties two identical types. Named ones share their members already.
func (w *walker) tieUnnamed(pos token.Pos, from, to types.Type) {
	if _, named := types.Unalias(from).(*types.Named); !named {
		w.tie(pos, from, to)
	}
}

func (w *walker) tieMembers(pos token.Pos, wanted, own int) {
	if pair := [2]int{wanted, own}; wanted != 0 && wanted != own && !w.tiedMembers[pair] {
		w.tiedMembers[pair] = true
		line, column := w.src.position(pos)
		w.out.Ties = append(w.out.Ties, [4]int{line, column, wanted, own})
	}
}
