// This file tracks the local variables that can hold functions or interface
// values, ignoring statement order. A variable that is assigned only once lets
// a dynamic call through it be resolved.

package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// A localVar summarizes all assignments to, and uses of, one local variable.
type localVar struct {
	// assignments counts the places that assign the variable. A range clause
	// counts as two, since it assigns on every iteration.
	assignments int
	// lastAssigned is the expression last assigned, or nil if that was one
	// result of a multi-valued expression.
	lastAssigned ast.Expr
	// addressed reports that the variable's address may be taken.
	addressed bool
	// read reports a use other than calling the variable or assigning to it.
	read bool
}

// A localCall is a call f() of a local variable f.
type localCall struct {
	row      int // index into uses.Calls
	variable *types.Var
}

// localInfo returns the record for v, creating it on first use.
func (w *walker) localInfo(v *types.Var) *localVar {
	l := w.locals[v]
	if l == nil {
		l = new(localVar)
		w.locals[v] = l
	}
	return l
}

// recordLocalUse notes whether the identifier id reads v or takes its address.
// It ignores variables that are neither functions nor interfaces.
func (w *walker) recordLocalUse(v *types.Var, id *ast.Ident, stack []ast.Node) {
	switch v.Type().Underlying().(type) {
	case *types.Signature, *types.Interface:
	default:
		return
	}
	switch parent, _ := parentOf(stack); parent := parent.(type) {
	case *ast.UnaryExpr:
		if parent.Op == token.AND {
			w.localInfo(v).addressed = true
		}
	case *ast.AssignStmt:
		if containsExpr(parent.Lhs, id) {
			return
		}
	case *ast.SelectorExpr:
		// A named function type may have methods that set their receiver.
		if !types.IsInterface(v.Type()) {
			w.localInfo(v).addressed = true
		}
	}
	if !w.isCalled(id, stack) {
		w.localInfo(v).read = true
	}
}

// soleAssignedExpr returns the only expression ever assigned to v. It returns
// nil if v is a parameter or result, is not assigned exactly once, is assigned
// one of several results, or may have its address taken.
func (w *walker) soleAssignedExpr(v *types.Var) ast.Expr {
	if l := w.locals[v]; l != nil && v.Kind() == types.LocalVar && l.assignments == 1 && !l.addressed {
		return l.lastAssigned
	}
	return nil
}

// resolveLocalClosureCalls handles variables that only ever hold one function
// literal, as in f := func() {}; f().
//
// gosight matches dynamic calls to their targets by signature. A call of such a
// variable can only run code of the enclosing declaration, so the call's
// signature is cleared. If the variable is only ever called, the literal cannot
// escape, and the literal's signature is cleared too.
func (w *walker) resolveLocalClosureCalls() {
	for _, call := range w.localCalls {
		if literal, ok := ast.Unparen(w.soleAssignedExpr(call.variable)).(*ast.FuncLit); ok {
			w.out.Calls[call.row].Target = 0
			row := &w.out.Closures[w.closureIndex(literal)]
			row.CalledLocally = 1
			if !w.locals[call.variable].read {
				row.Signature = 0
			}
		}
	}
}
