// This file finds the places where a value is assigned, explicitly or
// implicitly: assignments, call arguments, returns, composite literals, sends,
// map keys and range variables. It pairs each value with its destination and,
// except for range variables, passes the pair to assign in conversions.go.

package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// A sink is the destination of an assignment. The zero sink is an unknown
// destination.
type sink struct {
	typ   types.Type
	local *types.Var // set if the destination is a local variable
}

// recordAssignments records each assignment that node makes. Every implicit
// conversion to an interface must be found here, because gosight's reachability
// analysis assumes that a type that is never converted has no dynamically
// called methods.
func (w *walker) recordAssignments(node ast.Node, stack []ast.Node) {
	switch node := node.(type) {
	case *ast.AssignStmt:
		if node.Tok == token.ASSIGN || node.Tok == token.DEFINE {
			w.assignAll(w.sinksOf(node.Lhs), node.Rhs)
		}
	case *ast.ValueSpec:
		w.assignAll(w.sinksOf(asExprs(node.Names)), node.Values)
	case *ast.ReturnStmt:
		w.assignAll(w.resultSinks(stack), node.Results)
	case *ast.CallExpr:
		w.assignAll(w.parameterSinks(node), node.Args)
	case *ast.CompositeLit:
		w.assignElements(node)
	case *ast.SendStmt:
		if channel, ok := coreType(w.typeOf(node.Chan)).(*types.Chan); ok {
			to := w.containerSink(node.Chan)
			to.typ = channel.Elem()
			w.assign(to, node.Value, w.typeOf(node.Value))
		}
	case *ast.IndexExpr:
		if m, ok := coreType(w.typeOf(node.X)).(*types.Map); ok {
			w.assign(sink{typ: m.Key()}, node.Index, w.typeOf(node.Index))
		}
	case *ast.RangeStmt:
		w.assignRangeVariables(node)
	}
}

// assignAll assigns sources to sinks pairwise. A single multi-valued source, as
// in a, b = f(), is spread over the sinks.
func (w *walker) assignAll(sinks []sink, sources []ast.Expr) {
	if len(sources) == 1 {
		if tuple, ok := w.typeOf(sources[0]).(*types.Tuple); ok {
			for i := range min(tuple.Len(), len(sinks)) {
				w.assign(sinks[i], sources[0], tuple.At(i).Type())
			}
			return
		}
	}
	for i := range min(len(sources), len(sinks)) {
		w.assign(sinks[i], sources[i], w.typeOf(sources[i]))
	}
}

// sinksOf returns a sink for each expression on the left of an assignment.
func (w *walker) sinksOf(exprs []ast.Expr) []sink {
	sinks := make([]sink, len(exprs))
	for i, e := range exprs {
		sinks[i] = w.containerSink(e)
		sinks[i].typ = w.typeOf(e)
	}
	return sinks
}

// containerSink returns the sink of the variable or field x in x, x[i] or *x,
// or the zero sink for any other expression. A container is not distinguished
// from its elements.
func (w *walker) containerSink(e ast.Expr) sink {
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		return w.containerSink(e.X)
	case *ast.StarExpr:
		return w.containerSink(e.X)
	}
	if v, ok := w.objectOf(e).(*types.Var); ok {
		return w.variableSink(v)
	}
	return sink{}
}

// variableSink returns the sink of a variable or field.
func (w *walker) variableSink(v *types.Var) sink {
	to := sink{typ: v.Type()}
	if isLocalVar(v) {
		to.local = v
	}
	return to
}

// resultSinks returns a sink for each result of the innermost function in
// stack, the ancestors of a return statement.
func (w *walker) resultSinks(stack []ast.Node) (sinks []sink) {
	var typ types.Type
	for i := len(stack) - 1; i >= 0 && typ == nil; i-- {
		switch node := stack[i].(type) {
		case *ast.FuncLit:
			typ = w.typeOf(node)
		case *ast.FuncDecl:
			typ = w.typeOf(node.Name)
		}
	}
	if signature, ok := typ.(*types.Signature); ok {
		for i := range signature.Results().Len() {
			sinks = append(sinks, sink{typ: signature.Results().At(i).Type()})
		}
	}
	return sinks
}

// parameterSinks returns a sink for each argument of a call, or for the operand
// of a conversion.
func (w *walker) parameterSinks(call *ast.CallExpr) (sinks []sink) {
	tv := w.info.Types[call.Fun]
	if tv.IsType() {
		return []sink{{typ: tv.Type}}
	}
	signature, ok := coreType(tv.Type).(*types.Signature)
	if !ok || signature.Params().Len() == 0 || len(call.Args) == 0 {
		return nil
	}
	count := len(call.Args)
	if tuple, ok := w.typeOf(call.Args[0]).(*types.Tuple); ok {
		count = tuple.Len()
	}
	last := signature.Params().Len() - 1
	for i := range count {
		typ := signature.Params().At(min(i, last)).Type()
		if slice, ok := typ.Underlying().(*types.Slice); ok && signature.Variadic() && i >= last && !call.Ellipsis.IsValid() {
			typ = slice.Elem()
		}
		sinks = append(sinks, sink{typ: typ})
	}
	return sinks
}

// assignElements assigns each element of a composite literal to its field, or
// to the literal's key or element type.
func (w *walker) assignElements(literal *ast.CompositeLit) {
	typ := coreType(w.typeOf(literal))
	if pointer, ok := typ.(*types.Pointer); ok {
		typ = coreType(pointer.Elem())
	}
	for i, element := range literal.Elts {
		var key ast.Expr
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			key, element = pair.Key, pair.Value
		}
		var to sink
		switch typ := typ.(type) {
		case *types.Struct:
			if key == nil && i < typ.NumFields() {
				to = w.variableSink(typ.Field(i))
			} else if key != nil {
				to = w.containerSink(key)
				w.recordFuncFieldInit(w.objectOf(key), element)
			}
		case *types.Map:
			if key != nil {
				w.assign(sink{typ: typ.Key()}, key, w.typeOf(key))
			}
			to.typ = typ.Elem()
		case interface{ Elem() types.Type }:
			to.typ = typ.Elem()
		}
		w.assign(to, element, w.typeOf(element))
	}
}

// recordFuncFieldInit records T{field: value} if value is a function literal or
// the name of a function. The function value made there can be reached only
// through that field, though other code may name the same function.
func (w *walker) recordFuncFieldInit(field types.Object, value ast.Expr) {
	pos := value.Pos()
	if _, named := w.objectOf(value).(*types.Func); named {
		pos = nameOf(w.uninstantiated(value)).Pos()
	} else if _, literal := value.(*ast.FuncLit); !literal {
		return
	}
	if field != nil && w.symbolIndex(field) != 0 {
		line, column := w.src.position(pos)
		w.out.FuncFieldInits = append(w.out.FuncFieldInits, funcFieldInitRow{line, column, w.symbolIndex(field)})
	}
}

// assignRangeVariables records the assignments to the key and value of a range loop.
func (w *walker) assignRangeVariables(loop *ast.RangeStmt) {
	for _, e := range []ast.Expr{loop.Key, loop.Value} {
		if e == nil {
			continue
		}
		to := w.containerSink(e)
		if l := w.locals[to.local]; l != nil || to.local != nil && loop.Tok == token.ASSIGN {
			// The variable is assigned on every iteration, so it must not count as assigned once.
			w.localInfo(to.local).assignments += 2
		}
		if loop.Tok == token.ASSIGN && types.IsInterface(w.typeOf(e)) {
			visitComponents(coreType(w.typeOf(loop.X)), func(part types.Type) {
				if named, ok := part.(*types.Named); ok {
					w.recordConversion(e.Pos(), named, w.typeOf(e))
					w.satisfy(e.Pos(), named, w.typeOf(e))
				}
			})
		}
	}
}
