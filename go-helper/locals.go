package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// A local is what is known of a local variable that can hold a function or an
// interface, whatever the order of the statements.
type local struct {
	assignments int
	// source is the expression last assigned, if it was a single one.
	source ast.Expr
	// addressed and read report a use with &, and any use but a call or an assignment.
	addressed, read bool
	values          []value
}

type localCall struct {
	row      int
	variable *types.Var
}

func (w *walker) local(v *types.Var) *local {
	l := w.locals[v]
	if l == nil {
		l = new(local)
		w.locals[v] = l
	}
	return l
}

func (w *walker) useLocal(v *types.Var, id *ast.Ident, stack []ast.Node) {
	switch v.Type().Underlying().(type) {
	case *types.Signature, *types.Interface:
	default:
		return
	}
	switch parent, _ := parentOf(stack); parent := parent.(type) {
	case *ast.UnaryExpr:
		if parent.Op == token.AND {
			w.local(v).addressed = true
		}
	case *ast.AssignStmt:
		if among(parent.Lhs, id) {
			return
		}
	case *ast.SelectorExpr:
		// A named function type may have methods that set their receiver.
		if !types.IsInterface(v.Type()) {
			w.local(v).addressed = true
		}
	}
	if !w.isCalled(id, stack) {
		w.local(v).read = true
	}
}

// onlySource returns the one expression that v is ever given, or nil.
func (w *walker) onlySource(v *types.Var) ast.Expr {
	if l := w.locals[v]; l != nil && v.Kind() == types.LocalVar && l.assignments == 1 && !l.addressed {
		return l.source
	}
	return nil
}

// settleLocals handles variables that only ever hold one function literal. A
// call of one runs code of the same declaration and nothing else, so it loses
// its signature, and so does the literal if the variable is only called.
func (w *walker) settleLocals() {
	for _, call := range w.localCalls {
		if literal, ok := ast.Unparen(w.onlySource(call.variable)).(*ast.FuncLit); ok {
			w.out.Calls[call.row][callTarget] = 0
			if !w.locals[call.variable].read {
				w.out.Closures[w.closure(literal)][4] = 0
			}
		}
	}
}
