// This file lowers the SSA instructions of one function to the nodes of its
// data-flow summary (summary.go). A node is identified by its index in
// summaryBody.Nodes, and node 0 represents any value that is not tracked, such
// as a number or nil. nodeOp in summaryprotocol.go lists each operation's operands.

package main

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A lowering holds the state for lowering one function. A value gets its node
// on first use.
type lowering struct {
	*summarizer
	body      *summaryBody
	bodyIndex int // of body in summary.Bodies
	nodes     map[ssa.Value]int
	// storeTargets gives one node to each field or element that is stored into,
	// however many SSA instructions compute its address.
	storeTargets map[storeTarget]int
}

// A storeTarget identifies a field or an element of the value of a node.
type storeTarget struct {
	base         int // node of the struct or container
	fieldPlusOne int // 0 for an element
	indexPlusOne int // 0 for a field, or for an index that is not constant
}

// addNode appends a node and returns its index. typ is nil for a node that has
// no value.
func (l *lowering) addNode(op nodeOp, typ types.Type, pos token.Pos, text string, operands ...int) int {
	row := nodeRow{Op: op, Class: classOf(typ), Text: l.stringIndex(text)}
	row.Line, row.Column = l.position(pos)
	if named := namedElem(typ); named != nil {
		row.Type = l.stringIndex(l.names.id(named.Obj()))
	}
	l.body.Nodes = append(l.body.Nodes, row)
	return l.setOperands(len(l.body.Nodes)-1, operands)
}

// setOperands sets the operands of node, and returns node.
func (l *lowering) setOperands(node int, operands []int) int {
	l.body.Nodes[node].FirstOperand, l.body.Nodes[node].OperandCount = len(l.body.Operands), len(operands)
	l.body.Operands = append(l.body.Operands, operands...)
	return node
}

// withNumber sets the Number of node, and returns node.
func (l *lowering) withNumber(number, node int) int {
	l.body.Nodes[node].Number = number
	return node
}

// nodesOf returns the node of each value.
func (l *lowering) nodesOf(values ...ssa.Value) []int {
	nodes := make([]int, len(values))
	for i, v := range values {
		nodes[i] = l.nodeOf(v)
	}
	return nodes
}

// lowerInstruction lowers an instruction that has an effect: a call, store, map
// update, send or return. Other instructions are lowered only when their values
// are used.
func (l *lowering) lowerInstruction(instruction ssa.Instruction) {
	switch in := instruction.(type) {
	case *ssa.Call:
		l.nodeOf(in)
	case ssa.CallInstruction:
		l.lowerCall(in.Common(), nil)
	case *ssa.Store:
		if value := l.nodeOf(in.Val); value != 0 {
			l.lowerStore(in.Addr, value, in.Pos())
		}
	case *ssa.MapUpdate:
		l.addNode(opPut, nil, in.Pos(), "", l.nodesOf(in.Map, in.Value, in.Key)...)
	case *ssa.Send:
		l.addNode(opPut, nil, in.Pos(), "", l.nodesOf(in.Chan, in.X)...)
	case *ssa.Select:
		for _, state := range in.States {
			if state.Send != nil {
				l.addNode(opPut, nil, state.Pos, "", l.nodesOf(state.Chan, state.Send)...)
			}
		}
	case *ssa.Return:
		if len(in.Results) > 0 {
			l.addNode(opReturn, nil, in.Pos(), "", l.nodesOf(in.Results...)...)
		}
	}
}

// lowerStore adds a node that stores value, itself a node, at address.
func (l *lowering) lowerStore(address ssa.Value, value int, pos token.Pos) {
	if !pos.IsValid() {
		pos = address.Pos()
	}
	switch address := address.(type) {
	case *ssa.FieldAddr:
		l.addNode(opStore, nil, pos, l.fieldID(address.X, address.Field), l.storeTargetNode(address.X), value)
	case *ssa.IndexAddr:
		l.withNumber(constIndexPlusOne(address.Index), l.addNode(opPut, nil, pos, "", l.storeTargetNode(address.X), value))
	default:
		l.addNode(opAssign, nil, pos, "", l.nodeOf(address), value)
	}
}

// storeTargetNode returns the node of base, the struct or container that a
// store writes into. Stores into the same nested field or element, such as
// x.a.b and x.a.c, share the node of x.a.
func (l *lowering) storeTargetNode(base ssa.Value) int {
	var key storeTarget
	switch base := base.(type) {
	case *ssa.FieldAddr:
		key = storeTarget{base: l.storeTargetNode(base.X), fieldPlusOne: base.Field + 1}
	case *ssa.IndexAddr:
		key = storeTarget{base: l.storeTargetNode(base.X), indexPlusOne: constIndexPlusOne(base.Index)}
	default:
		return l.nodeOf(base)
	}
	if l.storeTargets[key] == 0 {
		l.storeTargets[key] = l.nodeOf(base)
	}
	l.nodes[base] = l.storeTargets[key]
	return l.storeTargets[key]
}

// constIndexPlusOne returns index+1 if index is a constant below 2^30, and
// otherwise 0.
func constIndexPlusOne(index ssa.Value) int {
	if c, ok := index.(*ssa.Const); ok && c.Value != nil && c.Value.Kind() == constant.Int && c.Int64() < 1<<30 {
		return int(c.Int64()) + 1
	}
	return 0
}

// fieldID returns the symbol id of the field at index in the struct that base
// is or points to. It returns the field's name if the field has no id.
func (l *lowering) fieldID(base ssa.Value, index int) string {
	fields, ok := coreType(pointee(base.Type())).(*types.Struct)
	if !ok {
		return ""
	}
	if id := l.names.id(fields.Field(index)); id != "" {
		return id
	}
	return fields.Field(index).Name()
}

// argumentNode returns the node of a value that is passed to a call or
// converted to an interface. If v is the address of a variable or field that
// holds a string, byte or rune, it also stores an unknown value there, since
// the code that gets the address may write anything.
func (l *lowering) argumentNode(v ssa.Value) int {
	switch v.(type) {
	case *ssa.Alloc, *ssa.Global, *ssa.FieldAddr, *ssa.FreeVar:
		if classOf(pointee(v.Type())) == classText {
			l.lowerStore(v, l.addNode(opUnknown, pointee(v.Type()), token.NoPos, ""), token.NoPos)
		}
	}
	return l.nodeOf(v)
}

// lowerCall adds the node of a call and returns it, or 0 for a builtin without
// a tracked result. result is nil for go and defer statements.
func (l *lowering) lowerCall(call *ssa.CallCommon, result types.Type) int {
	args := make([]int, len(call.Args))
	for i, arg := range call.Args {
		args[i] = l.argumentNode(arg)
	}
	fn, _ := call.Value.(*ssa.Function)
	switch builtin, isBuiltin := call.Value.(*ssa.Builtin); {
	case call.IsInvoke():
		return l.addNode(opInvoke, result, call.Pos(), l.names.id(call.Method), append(l.nodesOf(call.Value), args...)...)
	case isBuiltin && builtin.Name() == "copy":
		l.addNode(opAssign, nil, call.Pos(), "", args...)
		return 0
	case isBuiltin && (classOf(result) == classNone || len(args) == 0):
		return 0
	case isBuiltin:
		return l.addNode(opMerge, result, call.Pos(), "", args...)
	case fn == nil || fn.Object() == nil:
		return l.addNode(opCallValue, result, call.Pos(), "", append(l.nodesOf(call.Value), args...)...)
	case fn.Object().(*types.Func).Signature().Recv() == nil:
		args = append([]int{0}, args...) // no receiver
	}
	return l.addNode(opCall, result, call.Pos(), l.names.id(fn.Object()), args...)
}

// nodeOf returns the node of v, lowering v on first use.
func (l *lowering) nodeOf(v ssa.Value) int {
	node, ok := l.nodes[v]
	if !ok {
		node = l.lowerValue(v)
		// Lowering v may have reached v again through a phi cycle; keep that node.
		if existing, ok := l.nodes[v]; ok {
			return existing
		}
		l.nodes[v] = node
	}
	return node
}

// lowerValue adds the node of v and returns it, or 0 if v is not tracked.
// Callers use nodeOf, which caches the result.
func (l *lowering) lowerValue(v ssa.Value) int {
	if call, ok := v.(*ssa.Call); ok {
		return l.lowerCall(call.Common(), v.Type())
	}
	if classOf(v.Type()) == classNone {
		return 0
	}
	switch v := v.(type) {
	case *ssa.Const:
		if v.Value == nil {
			return 0
		}
		return l.lowerConstant(v)
	case *ssa.Function:
		return l.lowerFunctionValue(v, v.Pos(), nil)
	case *ssa.MakeClosure:
		return l.lowerFunctionValue(v.Fn.(*ssa.Function), v.Pos(), l.nodesOf(v.Bindings...))
	case *ssa.Global:
		return l.addNode(opVariable, pointee(v.Type()), token.NoPos, l.names.id(v.Object()))
	case *ssa.Alloc:
		return l.addNode(opNew, pointee(v.Type()), v.Pos(), "")
	case *ssa.MakeSlice, *ssa.MakeMap, *ssa.MakeChan:
		return l.addNode(opNew, v.Type(), v.Pos(), "")
	case *ssa.Phi:
		// Register the node before lowering the edges, which may lead back to v.
		l.nodes[v] = l.addNode(opMerge, v.Type(), token.NoPos, "")
		return l.setOperands(l.nodes[v], l.nodesOf(v.Edges...))
	case *ssa.BinOp:
		if isString(v.Type()) {
			return l.addNode(opConcat, v.Type(), v.Pos(), "", l.nodesOf(v.X, v.Y)...)
		}
		return l.addNode(opDerive, v.Type(), v.Pos(), "", l.nodesOf(v.X, v.Y)...)
	case *ssa.Extract:
		return l.lowerExtract(v)
	}
	return l.lowerProjection(v)
}

// lowerProjection lowers a value that is a part of another value (a field,
// element, slice or load) or a conversion of one. Any other value becomes
// opUnknown.
func (l *lowering) lowerProjection(v ssa.Value) int {
	switch v := v.(type) {
	case *ssa.FieldAddr:
		return l.addNode(opField, pointee(v.Type()), v.Pos(), l.fieldID(v.X, v.Field), l.nodeOf(v.X))
	case *ssa.Field:
		return l.addNode(opField, v.Type(), v.Pos(), l.fieldID(v.X, v.Field), l.nodeOf(v.X))
	case *ssa.IndexAddr:
		return l.withNumber(constIndexPlusOne(v.Index), l.addNode(opElement, pointee(v.Type()), v.Pos(), "", l.nodeOf(v.X)))
	case *ssa.Index:
		return l.withNumber(constIndexPlusOne(v.Index), l.addNode(opElement, v.Type(), v.Pos(), "", l.nodeOf(v.X)))
	case *ssa.Lookup:
		return l.addNode(opElement, withoutCommaOk(v.Type()), v.Pos(), "", l.nodesOf(v.X, v.Index)...)
	case *ssa.UnOp:
		if v.Op == token.ARROW {
			return l.addNode(opElement, withoutCommaOk(v.Type()), v.Pos(), "", l.nodeOf(v.X))
		}
		return l.nodeOf(resolveLoad(v))
	case *ssa.Slice:
		if isString(v.Type()) {
			return l.addNode(opDerive, v.Type(), v.Pos(), "", l.nodeOf(v.X))
		}
		return l.nodeOf(v.X)
	case *ssa.MakeInterface:
		c, isConst := v.X.(*ssa.Const)
		if isConst && c.Value != nil {
			return l.lowerConstant(c)
		}
		if isConst && classOf(c.Type()) == classValue {
			return l.addNode(opNew, c.Type(), v.Pos(), "") // the zero value of a struct
		}
		if node := l.argumentNode(v.X); node != 0 {
			return node
		}
	case *ssa.TypeAssert:
		return l.addNode(opMerge, v.AssertedType, token.NoPos, "", l.nodeOf(v.X))
	case *ssa.ChangeType, *ssa.ChangeInterface, *ssa.Convert, *ssa.MultiConvert, *ssa.SliceToArrayPointer:
		if node := l.nodeOf(*v.(ssa.Instruction).Operands(nil)[0]); node != 0 {
			return node
		}
	}
	return l.addNode(opUnknown, v.Type(), v.Pos(), "")
}

// lowerConstant adds a node that holds c's value as text, whatever c's type.
// Strings are not truncated.
func (l *lowering) lowerConstant(c *ssa.Const) int {
	text, _ := formatConstant(c.Value, c.Type())
	if c.Value.Kind() == constant.String {
		text = constant.StringVal(c.Value)
	}
	return l.addNode(opConstant, types.Typ[types.String], token.NoPos, text)
}

// lowerFunctionValue adds the node of a function literal, a method value or a
// declared function. bindings holds the nodes of a literal's captured
// variables, or of a method value's receiver.
func (l *lowering) lowerFunctionValue(fn *ssa.Function, pos token.Pos, bindings []int) int {
	switch {
	case fn.Parent() != nil:
		return l.withNumber(l.summarizeFunction(fn, ""), l.addNode(opClosure, fn.Signature, fn.Pos(), "", bindings...))
	case fn.Object() == nil:
		return l.addNode(opUnknown, fn.Signature, pos, "")
	case len(bindings) > 0:
		return l.addNode(opMethod, fn.Signature, pos, l.names.id(fn.Object()), bindings...)
	}
	return l.addNode(opFunction, fn.Signature, token.NoPos, l.names.id(fn.Object()))
}

// lowerExtract lowers one component of a tuple: a call's result, a range loop's
// key or value, a value received by a select, or the value of a comma-ok
// expression.
func (l *lowering) lowerExtract(v *ssa.Extract) int {
	switch tuple := v.Tuple.(type) {
	case *ssa.Call:
		return l.withNumber(v.Index, l.addNode(opResult, v.Type(), tuple.Pos(), "", l.nodeOf(tuple)))
	case *ssa.Next:
		loop, op := tuple.Iter.(*ssa.Range), opElement
		if v.Index == 1 {
			op = opKey
		}
		return l.addNode(op, v.Type(), loop.Pos(), "", l.nodeOf(loop.X))
	case *ssa.Select:
		// The tuple is the chosen case, an ok flag, and then a value for each receive case.
		index := 2
		for _, state := range tuple.States {
			if state.Send != nil {
				continue
			}
			if index == v.Index {
				return l.addNode(opElement, v.Type(), state.Pos, "", l.nodeOf(state.Chan))
			}
			index++
		}
		return 0
	}
	return l.nodeOf(v.Tuple)
}

// withoutCommaOk returns T for the tuple (T, bool) of a comma-ok expression,
// and any other type unchanged.
func withoutCommaOk(typ types.Type) types.Type {
	if tuple, ok := typ.(*types.Tuple); ok {
		return tuple.At(0).Type()
	}
	return typ
}

func isString(typ types.Type) bool {
	basic, ok := coreType(typ).(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

// resolveLoad returns the SSA value to use in place of a load. That is normally
// the address, since a summary does not distinguish a pointer from its target.
//
// In a function with a defer, SSA keeps each result in a variable, and a return
// statement stores to the variable, runs the deferred calls and loads it again.
// Using the variable would merge the values of all the return statements, so
// for such a load resolveLoad returns the value just stored.
func resolveLoad(load *ssa.UnOp) ssa.Value {
	variable, ok := load.X.(*ssa.Alloc)
	if !ok || variable.Heap {
		return load.X
	}
	isResult, hasDeferred := false, false
	for _, instruction := range slices.Backward(load.Block().Instrs) {
		switch in := instruction.(type) {
		case *ssa.Return:
			isResult = slices.Contains(in.Results, ssa.Value(load))
		case *ssa.RunDefers:
			hasDeferred = true
		case *ssa.Store:
			if _, isWholeVariable := in.Addr.(*ssa.Alloc); !hasDeferred || !isWholeVariable {
				return variable
			}
			if in.Addr == variable {
				return in.Val
			}
		}
		if !isResult {
			break
		}
	}
	return variable
}
