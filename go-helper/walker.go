package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A walker collects the uses of one file.
type walker struct {
	*checked
	src *source
	out *uses

	strings map[string]int
	shapes  map[types.Type]int
	symbols map[types.Object]int // the index of each object's id
	printed map[types.Type]int
	vetted  map[types.Object]bool // whose types have been searched for invalid ones
	flows
	ties

	// callRows maps each call to its row; closures does the same for literals.
	callRows map[*ast.CallExpr]int
	closures map[*ast.FuncLit]int
	// localCalls holds the calls of local variables, to be settled at the end.
	localCalls []localCall
	candidates []candidate
}

func walk(c *checked, s *source) *walker {
	w := &walker{
		checked:  c,
		src:      s,
		out:      &uses{Strings: []string{""}},
		strings:  map[string]int{"": 0},
		shapes:   map[types.Type]int{},
		symbols:  map[types.Object]int{},
		printed:  map[types.Type]int{},
		vetted:   map[types.Object]bool{},
		flows:    newFlows(),
		ties:     newTies(),
		callRows: map[*ast.CallExpr]int{},
		closures: map[*ast.FuncLit]int{},
	}
	for _, decl := range s.syntax.Decls {
		if gen, ok := decl.(*ast.GenDecl); !ok || gen.Tok != token.IMPORT {
			ast.PreorderStack(decl, nil, w.visit)
		}
	}
	w.settleLocals()
	w.resolveFlows()
	if s.lines != nil {
		// cgo repeats some arguments of C calls.
		slices.SortStableFunc(w.out.Refs, func(a, b [5]int) int { return slices.Compare(a[:3], b[:3]) })
		w.out.Refs = slices.CompactFunc(w.out.Refs, func(a, b [5]int) bool { return [4]int(a[:4]) == [4]int(b[:4]) })
	}
	return w
}

func (w *walker) visit(node ast.Node, stack []ast.Node) bool {
	w.restartTies(node, stack)
	switch node := node.(type) {
	case *ast.Ident:
		w.ident(node, stack)
	case *ast.CallExpr:
		w.call(node, stack)
	case *ast.FuncLit:
		w.funcLit(node, stack)
	case *ast.CompositeLit:
		w.literal(node)
		w.positionalFields(node)
	case *ast.FuncDecl:
		w.results(node)
	case *ast.RangeStmt:
		w.rangeOverFunc(node, stack)
	}
	w.assignments(node, stack)
	w.comparisons(node)
	w.operation(node)
	return true
}

func (w *walker) text(s string) int { return intern(w.strings, &w.out.Strings, s) }

func intern(indexes map[string]int, table *[]string, s string) int {
	index, ok := indexes[s]
	if !ok {
		index = len(*table)
		indexes[s] = index
		*table = append(*table, s)
	}
	return index
}

// symbol returns the index of obj's id, which is zero if it has none.
func (w *walker) symbol(obj types.Object) int {
	if isLocal(obj) {
		return 0
	}
	index, ok := w.symbols[obj]
	if !ok {
		index = w.text(w.names.id(obj))
		w.symbols[obj] = index
	}
	return index
}

func isLocal(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	return ok && !v.IsField() && v.Pkg() != nil && v.Parent() != v.Pkg().Scope()
}

// shape returns the number of an interface in this file's table.
func (w *walker) shape(iface types.Type) int {
	number, ok := w.shapes[iface]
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
		w.shapes[iface] = number
	}
	return number
}

// typeOf never returns nil.
func (w *walker) typeOf(e ast.Expr) types.Type {
	if typ := w.info.TypeOf(e); typ != nil {
		return typ
	}
	return types.Typ[types.Invalid]
}

// parentOf returns the nearest ancestor that is no parenthesis, and its own
// ancestors.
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

// is reports whether e is want, but for parentheses.
func is(e ast.Expr, want ast.Expr) bool { return e != nil && ast.Unparen(e) == want }

func among(list []ast.Expr, want ast.Expr) bool {
	return slices.ContainsFunc(list, func(e ast.Expr) bool { return is(e, want) })
}

// nameOf returns the identifier of x or a.x, or nil.
func nameOf(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		return e.Sel
	}
	return nil
}

// objectOf returns what x, a.x or the instantiation f[T] refers to, or nil.
func (w *walker) objectOf(e ast.Expr) types.Object {
	if id := nameOf(w.uninstantiated(e)); id != nil {
		return w.info.ObjectOf(id)
	}
	return nil
}

// uninstantiated strips parentheses and the type arguments of a generic function.
func (c *checked) uninstantiated(e ast.Expr) ast.Expr {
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
