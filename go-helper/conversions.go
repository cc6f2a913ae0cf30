// This file records the concrete types that are converted to interfaces, and
// counts the assignments to local variables for locals.go.

package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// assign records that source, of type from, is assigned to a sink. If source
// has several results, from is the type of one of them.
func (w *walker) assign(to sink, source ast.Expr, from types.Type) {
	if to.typ == nil {
		return
	}
	w.satisfy(source.Pos(), from, to.typ)
	toInterface := types.IsInterface(to.typ)
	_, toFunction := to.typ.Underlying().(*types.Signature)
	if to.local != nil && (toInterface || toFunction) {
		l := w.localInfo(to.local)
		l.assignments++
		l.lastAssigned = source
		if w.typeOf(source) != from {
			l.lastAssigned = nil // source has several results
		}
	}
	if toInterface && !types.IsInterface(from) {
		w.recordConversion(source.Pos(), from, to.typ)
		// errors.As and reflect.TypeOf take an interface type I as a value of type *I.
		if pointer, ok := types.Unalias(from).(*types.Pointer); ok {
			w.recordRuntimeInterfaceTest(source.Pos(), pointer.Elem())
		}
	}
}

// recordConversion records that a value of type from is converted to the
// interface iface, with a row for each concrete named type that appears in from.
func (w *walker) recordConversion(pos token.Pos, from, iface types.Type) {
	if _, basic := from.(*types.Basic); basic {
		return
	}
	ifaceID := 0
	if named, ok := types.Unalias(iface).(*types.Named); ok && namedOf(from) != nil {
		ifaceID = w.symbolIndex(named.Obj())
	}
	for _, id := range w.concreteTypeIDs(from) {
		line, column := w.src.position(pos)
		w.out.Conversions = append(w.out.Conversions, conversionRow{line, column, w.stringIndex(id), ifaceID})
		// Only the first, outermost type is recorded with the interface.
		ifaceID = 0
	}
}

// recordInstantiation records each type argument of an instantiation as a
// conversion to its constraint. A type argument of a function may also be
// recorded as a run-time type test (see isAbsentFromParams).
func (w *walker) recordInstantiation(id *ast.Ident, generic types.Object, instance types.Instance) {
	declared, ok := generic.Type().(interface{ TypeParams() *types.TypeParamList })
	if !ok {
		return
	}
	w.instantiations = append(w.instantiations, id)
	for i := range min(declared.TypeParams().Len(), instance.TypeArgs.Len()) {
		constraint := declared.TypeParams().At(i).Constraint()
		w.satisfy(id.Pos(), instance.TypeArgs.At(i), constraint)
		if function, ok := declared.(*types.Signature); ok && isAbsentFromParams(function, function.TypeParams().At(i)) {
			w.recordRuntimeInterfaceTest(id.Pos(), instance.TypeArgs.At(i))
		}
		w.recordConversion(id.Pos(), instance.TypeArgs.At(i), constraint)
	}
}
