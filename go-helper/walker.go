// This file walks the typed syntax tree of one file and fills in its uses: the
// tables of references and calls that usesprotocol.go defines. It
// holds the traversal, the interning of strings and interfaces, and shared
// syntax helpers. The methods that record each kind of row are in other files.
//
// Throughout the walker, a parameter named stack lists a node's ancestors, from
// the top-level declaration down to the parent.

package main

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A walker collects the uses of one file.
type walker struct {
	*checkedUnit
	src *sourceFile
	out *uses

	// These three cache indexes into out.Strings.
	stringIndexes     map[string]int
	symbolIndexes     map[types.Object]int
	typeStringIndexes map[types.Type]int

	shapeNumbers map[types.Type]int    // caches shapeNumber
	validated    map[types.Object]bool // objects whose types have been searched for invalid types
	locals       map[*types.Var]*localVar
	// These sets hold the rows already written, to avoid duplicates.
	seenAddressTaken map[addressTakenRow]bool
	satisfactionState

	closureRows map[*ast.FuncLit]int // indexes into out.Closures

	// These calls may be resolved further once the walk is done.
	localCalls []localCall       // calls of local variables (locals.go)
	candidates []devirtCandidate // interface calls (devirtualize.go)

	// These are kept for the flow graph (flowdecls.go).
	callNodes      []ast.Node   // the syntax of each of out.Calls
	instantiations []*ast.Ident // the names of generics that are instantiated, in source order
	// sharedContainers holds the local slices, arrays and maps that other variables may refer to.
	sharedContainers map[*types.Var]bool
}

// walkFile collects the uses of s in the out field of the returned walker.
func walkFile(c *checkedUnit, s *sourceFile) *walker {
	w := &walker{
		checkedUnit:       c,
		src:               s,
		out:               &uses{Strings: []string{""}},
		stringIndexes:     map[string]int{"": 0},
		shapeNumbers:      map[types.Type]int{},
		symbolIndexes:     map[types.Object]int{},
		typeStringIndexes: map[types.Type]int{},
		validated:         map[types.Object]bool{},
		locals:            map[*types.Var]*localVar{},
		seenAddressTaken:  map[addressTakenRow]bool{},
		satisfactionState: newSatisfactionState(),

		closureRows:      map[*ast.FuncLit]int{},
		sharedContainers: map[*types.Var]bool{},
	}
	for _, decl := range s.syntax.Decls {
		if gen, ok := decl.(*ast.GenDecl); !ok || gen.Tok != token.IMPORT {
			ast.PreorderStack(decl, nil, w.visit)
		}
	}
	w.resolveLocalClosureCalls()
	if s.preCgoLines != nil {
		// cgo repeats some arguments of C calls, which duplicates their references.
		slices.SortStableFunc(w.out.Refs, func(a, b refRow) int {
			return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Target, b.Target))
		})
		w.out.Refs = slices.CompactFunc(w.out.Refs, func(a, b refRow) bool {
			return a.Line == b.Line && a.Column == b.Column && a.Target == b.Target && a.Role == b.Role
		})
	}
	return w
}

// visit records the rows for one node. It is the callback of ast.PreorderStack.
func (w *walker) visit(node ast.Node, stack []ast.Node) bool {
	w.resetSatisfactionsAtDecl(node, stack)
	switch node := node.(type) {
	case *ast.Ident:
		w.recordIdent(node, stack)
	case *ast.CallExpr:
		w.recordCall(node, stack)
	case *ast.FuncLit:
		w.recordFuncLit(node, stack)
	case *ast.CompositeLit:
		w.recordImpliedLiteral(node)
		w.recordPositionalFields(node)
	case *ast.FuncDecl:
		w.recordResultTypes(node)
	case *ast.RangeStmt:
		w.recordRangeOverFunc(node, stack)
	}
	w.recordAssignments(node, stack)
	w.recordNonAssignmentSatisfactions(node)
	w.recordOperation(node)
	return true
}

// stringIndex returns the index of s in the file's string table, adding s if
// new.
func (w *walker) stringIndex(s string) int { return intern(w.stringIndexes, &w.out.Strings, s) }

// intern returns the index of s in *list, appending s if new. indexes is the
// inverse of *list.
func intern(indexes map[string]int, list *[]string, s string) int {
	index, ok := indexes[s]
	if !ok {
		index = len(*list)
		indexes[s] = index
		*list = append(*list, s)
	}
	return index
}

// symbolIndex returns the string index of obj's symbol id, or 0 if obj has no
// id.
func (w *walker) symbolIndex(obj types.Object) int {
	if isLocalVar(obj) {
		return 0
	}
	index, ok := w.symbolIndexes[obj]
	if !ok {
		index = w.stringIndex(w.names.id(obj))
		w.symbolIndexes[obj] = index
	}
	return index
}

// isLocalVar reports whether obj is a local variable, a receiver, a parameter
// or a result.
func isLocalVar(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	return ok && !v.IsField() && v.Pkg() != nil && v.Parent() != v.Pkg().Scope()
}

// shapeNumber returns one more than the index of iface's method set in
// out.Shapes, adding the set if new.
func (w *walker) shapeNumber(iface types.Type) int {
	number, ok := w.shapeNumbers[iface]
	if !ok {
		set := w.interfaceSet(iface)
		number = 1 + slices.IndexFunc(w.out.Shapes, func(other methodSet) bool {
			return other.ID == set.ID && slices.Equal(other.Methods, set.Methods) &&
				slices.EqualFunc(other.Unions, set.Unions, slices.Equal) && other.Comparable == set.Comparable
		})
		if number == 0 {
			w.out.Shapes = append(w.out.Shapes, set)
			number = len(w.out.Shapes)
		}
		w.shapeNumbers[iface] = number
	}
	return number
}

// typeOf returns the type of e, or the invalid type if it is unknown. It never
// returns nil.
func (w *walker) typeOf(e ast.Expr) types.Type {
	if typ := w.info.TypeOf(e); typ != nil {
		return typ
	}
	return types.Typ[types.Invalid]
}

// parentOf returns the nearest ancestor that is not a ParenExpr, and the
// ancestors of that node.
func parentOf(stack []ast.Node) (ast.Node, []ast.Node) {
	for len(stack) > 0 {
		parent := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if _, ok := parent.(*ast.ParenExpr); !ok {
			return parent, stack
		}
	}
	return nil, nil
}

// isExpr reports whether e, without its parentheses, is the node want.
func isExpr(e ast.Expr, want ast.Expr) bool { return e != nil && ast.Unparen(e) == want }

// containsExpr reports whether an element of list, without its parentheses, is
// the node want.
func containsExpr(list []ast.Expr, want ast.Expr) bool {
	return slices.ContainsFunc(list, func(e ast.Expr) bool { return isExpr(e, want) })
}

// nameOf returns the identifier x of the expression x or a.x, and nil for any
// other expression.
func nameOf(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		return e.Sel
	}
	return nil
}

// objectOf returns the object that x, a.x or the instantiation f[T] refers to,
// or nil.
func (w *walker) objectOf(e ast.Expr) types.Object {
	if id := nameOf(w.uninstantiated(e)); id != nil {
		return w.info.ObjectOf(id)
	}
	return nil
}

// uninstantiated returns e without parentheses and, if e instantiates a generic
// function, without type arguments: f for f[T].
func (c *checkedUnit) uninstantiated(e ast.Expr) ast.Expr {
	e = ast.Unparen(e)
	var generic ast.Expr
	switch e := e.(type) {
	case *ast.IndexExpr:
		generic = e.X
	case *ast.IndexListExpr:
		generic = e.X
	default:
		return e
	}
	if id := nameOf(generic); id != nil {
		if _, ok := c.info.Uses[id].(*types.Func); ok {
			return ast.Unparen(generic)
		}
	}
	return e
}
