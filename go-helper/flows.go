package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// flows follows functions and concrete types into the variables, fields,
// parameters and results (slots) that hold them. It ignores statement order
// and merges a container with its elements, and it misses flows through
// pointers, the parameters of literals and dynamic calls. So it only ranks the
// possible targets of a call, and never rules one out.
type flows struct {
	locals          map[*types.Var]*local
	seenTaken       map[[3]int]bool
	seenConversions map[[2]int]bool

	pendingFlows, pendingOrigins, pendingHandoffs []pending
}

type value struct {
	kind, index int
	local       *types.Var
}

// A pending row waits for the values of the locals that it mentions.
type pending struct {
	start  [4]int
	values []value
}

func newFlows() flows {
	return flows{locals: map[*types.Var]*local{}, seenTaken: map[[3]int]bool{}, seenConversions: map[[2]int]bool{}}
}

// tracked reports whether typ is, or is a container of, functions or an
// interface with methods. Errors and contexts go everywhere and would say nothing.
func tracked(typ types.Type) bool {
	for range 4 {
		switch under := typ.Underlying().(type) {
		case *types.Signature:
			return true
		case *types.Interface:
			if named, ok := types.Unalias(typ).(*types.Named); ok && (named.Obj().Pkg() == nil || inPackage(named.Obj(), "context")) {
				return false
			}
			return under.NumMethods() > 0
		case interface{ Elem() types.Type }:
			typ = under.Elem()
		default:
			return false
		}
	}
	return false
}

// assign records that result number index of source, of type from, goes to a sink.
func (w *walker) assign(to sink, source ast.Expr, from types.Type, index int) {
	if to.typ == nil {
		return
	}
	w.tie(source.Pos(), from, to.typ)
	toInterface := types.IsInterface(to.typ)
	_, toFunction := to.typ.Underlying().(*types.Signature)
	if to.local != nil && (toInterface || toFunction) {
		l := w.local(to.local)
		l.assignments++
		if l.source = source; w.typeOf(source) != from {
			l.source = nil
		}
	}
	var values []value
	if toInterface && !types.IsInterface(from) {
		values = w.convert(from, to.typ)
		// This is how errors.As and reflect.TypeOf are told of an interface.
		if pointer, ok := types.Unalias(from).(*types.Pointer); ok {
			w.matchedAtRunTime(source.Pos(), pointer.Elem())
		}
	}
	if tracked(from) {
		values = append(values, w.resultValues(source, index)...)
	}
	if len(values) == 0 {
		return
	}
	if to.slot != 0 {
		w.pendingFlows = append(w.pendingFlows, pending{[4]int{to.slot}, values})
	} else if to.local != nil && tracked(to.typ) {
		w.local(to.local).values = append(w.local(to.local).values, values...)
	}
	if to.recipient != nil {
		w.handOff(source.Pos(), to.recipient, to.typ, values)
	}
}

func (w *walker) handOff(pos token.Pos, recipient types.Object, as types.Type, values []value) {
	row := [4]int{2: w.symbol(recipient)}
	row[0], row[1] = w.src.position(pos)
	if iface, ok := as.Underlying().(*types.Interface); ok && iface.NumMethods() > 0 {
		row[3] = w.shape(as)
	}
	w.pendingHandoffs = append(w.pendingHandoffs, pending{row, values})
}

// convert records that a value of type from is put in an interface, and
// returns the named types that go with it.
func (w *walker) convert(from, iface types.Type) (values []value) {
	if _, basic := from.(*types.Basic); basic {
		return nil
	}
	target := 0
	if named, ok := types.Unalias(iface).(*types.Named); ok && namedOf(from) != nil {
		target = w.symbol(named.Obj())
	}
	for _, id := range w.namedIn(from) {
		row := [2]int{w.text(id), target}
		if !w.seenConversions[row] {
			w.seenConversions[row] = true
			w.out.Conversions = append(w.out.Conversions, row)
		}
		values = append(values, value{kind: valueType, index: row[0]})
		target = 0
	}
	return values
}

// instantiate treats a type argument as converted to its constraint.
func (w *walker) instantiate(id *ast.Ident, generic types.Object, instance types.Instance) {
	declared, ok := generic.Type().(interface{ TypeParams() *types.TypeParamList })
	if !ok {
		return
	}
	_, isFunc := generic.(*types.Func)
	for i := range min(declared.TypeParams().Len(), instance.TypeArgs.Len()) {
		constraint := declared.TypeParams().At(i).Constraint()
		w.tie(id.Pos(), instance.TypeArgs.At(i), constraint)
		if function, ok := declared.(*types.Signature); ok && onlyNames(function, function.TypeParams().At(i)) {
			w.matchedAtRunTime(id.Pos(), instance.TypeArgs.At(i))
		}
		if values := w.convert(instance.TypeArgs.At(i), constraint); len(values) > 0 && isFunc && generic.Pkg() != w.pkg {
			w.handOff(id.Pos(), generic, constraint, values)
		}
	}
}

func (w *walker) values(e ast.Expr) []value { return w.resultValues(e, 0) }

// resultValues lists what e, or its result number index, is seen to hold.
func (w *walker) resultValues(e ast.Expr, index int) (values []value) {
	switch obj := w.objectOf(e).(type) {
	case *types.Func:
		return []value{{kind: valueFunction, index: w.symbol(obj)}}
	case *types.Var:
		return w.variableValues(obj)
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.FuncLit:
		return []value{{kind: valueClosure, index: w.closure(e)}}
	case *ast.IndexExpr:
		return w.values(e.X)
	case *ast.SliceExpr:
		return w.values(e.X)
	case *ast.StarExpr:
		return w.values(e.X)
	case *ast.UnaryExpr:
		return w.values(e.X)
	case *ast.TypeAssertExpr:
		return w.values(e.X)
	case *ast.CompositeLit:
		for _, element := range e.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				element = pair.Value
			}
			values = append(values, w.held(element)...)
		}
	case *ast.CallExpr:
		if tv := w.info.Types[e.Fun]; tv.IsType() || tv.IsBuiltin() {
			for _, arg := range e.Args {
				values = append(values, w.held(arg)...)
			}
		} else if fn, ok := w.objectOf(e.Fun).(*types.Func); ok && index < fn.Signature().Results().Len() {
			if slot := w.slot(fn, "#r", index, fn.Signature().Results().At(index).Type()); slot != 0 {
				values = []value{{kind: valueSlot, index: slot}}
			}
		}
	}
	return values
}

// held lists what e brings to the container or conversion around it.
func (w *walker) held(e ast.Expr) (values []value) {
	typ := w.typeOf(e)
	if named := namedOf(typ); named != nil && !types.IsInterface(named) && w.symbol(named.Obj()) != 0 {
		values = append(values, value{kind: valueType, index: w.symbol(named.Obj())})
	}
	if tracked(typ) {
		values = append(values, w.values(e)...)
	}
	return values
}

func (w *walker) variableValues(v *types.Var) []value {
	if !tracked(v.Type()) {
		return nil
	} else if isLocal(v) {
		return []value{{kind: valueLocal, local: v}}
	} else if w.symbol(v) != 0 {
		return []value{{kind: valueSlot, index: w.symbol(v)}}
	}
	return nil
}

func (w *walker) originsOf(call int, values []value) {
	if len(values) > 0 {
		w.pendingOrigins = append(w.pendingOrigins, pending{[4]int{call}, values})
	}
}

// resolveFlows replaces locals by their values and writes the pending rows.
func (w *walker) resolveFlows() {
	seenFlows := map[[3]int]bool{}
	for _, p := range w.pendingFlows {
		w.expand(p.values, map[value]bool{}, func(v value) {
			if row := [3]int{p.start[0], v.kind, v.index}; !seenFlows[row] {
				seenFlows[row] = true
				w.out.Flows = append(w.out.Flows, row)
			}
		})
	}
	for _, p := range w.pendingOrigins {
		w.expand(p.values, map[value]bool{}, func(v value) {
			w.out.Origins = append(w.out.Origins, [3]int{p.start[0], v.kind, v.index})
		})
	}
	for _, p := range w.pendingHandoffs {
		w.expand(p.values, map[value]bool{}, func(v value) {
			w.out.Handoffs = append(w.out.Handoffs, [6]int{p.start[0], p.start[1], p.start[2], p.start[3], v.kind, v.index})
		})
	}
}

func (w *walker) expand(values []value, seen map[value]bool, emit func(value)) {
	for _, v := range values {
		if seen[v] {
			continue
		}
		seen[v] = true
		if v.kind != valueLocal {
			emit(v)
		} else if l := w.locals[v.local]; l != nil {
			w.expand(l.values, seen, emit)
		}
	}
}
