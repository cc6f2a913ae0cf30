// This file adds calls to the flow graph (flowgraph.go). A static call is edges
// to and from the callee's parameters and results. A dynamic call is a site,
// whose edges the solver adds as it finds targets.

package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// A handoff is a value that is passed to a function of another package, or stored in its field or variable.
type handoff struct {
	pos          token.Pos
	recipient    types.Object
	declaredType types.Type // as which the recipient takes the value
	site         *flowSite
	call         ast.Node // the call of which the value is an argument, or nil
}

// call adds the edges of a call or a conversion, and returns the nodes of its results.
func (b *flowBuilder) call(call *ast.CallExpr) []*flowNode {
	callee := b.info.Types[call.Fun]
	if callee.IsType() {
		from := b.walker.typeOf(call.Args[0])
		b.aliasConverted(from, callee.Type)
		b.widenUnsafe(from, callee.Type)
		return []*flowNode{b.valueAs(call.Args[0], callee.Type)}
	}
	if callee.IsBuiltin() {
		return []*flowNode{b.builtinCall(call)}
	}
	signature, ok := coreType(callee.Type).(*types.Signature)
	if !ok {
		return nil
	}
	fn, isDeclared := b.walker.objectOf(call.Fun).(*types.Func)
	if !isDeclared || b.walker.isMethodExpr(call.Fun) {
		site := &flowSite{kind: siteCall, value: b.value(call.Fun), filter: b.trees.of(signature)}
		return b.addCallSite(call, site, signature, b.arguments(call, signature, nil))
	}

	var receiver *flowNode
	var receiverType types.Type
	if sel, ok := b.uninstantiated(call.Fun).(*ast.SelectorExpr); ok && b.info.Selections[sel] != nil {
		receiver, receiverType = b.bindReceiver(sel.Sel.Pos(), b.value(sel.X), b.info.Selections[sel])
	}
	args := b.arguments(call, signature, fn)
	isDynamic := receiverType != nil && types.IsInterface(receiverType)
	switch {
	case b.isReflection(fn):
		if isDynamic {
			b.addCallSite(call, b.invocation(receiver, receiverType, fn), new(types.Signature), nil)
		}
		return b.reflectionCall(fn, signature, append(args, receiver))
	case isDynamic:
		return b.addCallSite(call, b.invocation(receiver, receiverType, fn), signature, args)
	}
	b.noteImported(fn, signature, receiverType)
	return b.staticCall(fn, signature, args)
}

// staticCall adds the edges of a call of fn, whose signature as instantiated here is given.
func (b *flowBuilder) staticCall(fn *types.Func, signature *types.Signature, args []*flowNode) []*flowNode {
	declared := fn.Origin().Signature()
	for i, arg := range args {
		if arg != nil {
			b.addEdge(arg, b.slot(fn, flowParam, i, passedType(declared, i), passedType(signature, i)))
		}
	}
	results := make([]*flowNode, signature.Results().Len())
	for i := range results {
		results[i] = b.slot(fn, flowResult, i, declared.Results().At(i).Type(), signature.Results().At(i).Type())
	}
	return results
}

// slot returns the node through which a static call passes a parameter or a
// result, whose type is declared in the function and actual at the call.
func (b *flowBuilder) slot(fn *types.Func, kind flowKind, index int, declared, actual types.Type) *flowNode {
	if !b.isTracked(actual) {
		return nil
	}
	if asTypeParam(declared) != nil {
		return b.cell(cellGeneric, actual)
	}
	return b.sharedNode(flowKey{kind, b.names.id(fn), index, b.filterOf(declared)})
}

// bindReceiver returns the receiver of a selected method and its type, given
// the node of the operand. A method of a function type takes its receiver from
// that type's cell, so it is stored there.
func (b *flowBuilder) bindReceiver(pos token.Pos, operand *flowNode, selection *types.Selection) (*flowNode, types.Type) {
	path := selection.Index()
	receiver, typ := b.followFields(operand, selection.Recv(), path[:len(path)-1])
	if named := namedOf(typ); named != nil {
		b.bindTypeArguments(named)
	}
	if _, isFunc := typ.Underlying().(*types.Signature); isFunc {
		cell := b.cell(cellPointee, typ)
		b.addEdge(receiver, cell)
		if _, mayAssign := selection.Obj().(*types.Func).Signature().Recv().Type().(*types.Pointer); mayAssign {
			b.addEdge(cell, receiver)
		}
		b.handOff(pos, selection.Obj(), receiver, typ, typ)
	}
	return receiver, typ
}

// arguments returns a node for each parameter of a call. That of a variadic
// parameter has its elements. callee is nil unless the call names a function.
func (b *flowBuilder) arguments(call *ast.CallExpr, signature *types.Signature, callee types.Object) []*flowNode {
	args := make([]*flowNode, signature.Params().Len())
	last := len(args) - 1
	operands := b.operands(call.Args)
	firstHandoff := len(b.handoffs)
	for i, v := range operands {
		typ := passedType(signature, min(i, last))
		if i == last && call.Ellipsis.IsValid() {
			args[last] = b.spread(call)
			if b.filterOf(typ) != "" {
				b.handOff(v.pos, callee, args[last], typ, typ)
			}
			break
		}
		value := b.convert(v.node, v.typ, typ)
		switch {
		case i < last || !signature.Variadic():
			args[i] = value
		case args[last] != nil:
			b.addEdge(value, args[last])
		case value != nil:
			args[last] = b.union(value)
		}
		b.handOff(v.pos, callee, value, v.typ, typ)
	}
	for i := firstHandoff; i < len(b.handoffs); i++ {
		b.handoffs[i].call = call
	}
	return args
}

// invocation returns the site of a call of an interface's method.
func (b *flowBuilder) invocation(receiver *flowNode, iface types.Type, method *types.Func) *flowSite {
	return &flowSite{kind: siteInvoke, value: receiver, method: memberKey(method), filter: b.interfaceFilter(iface)}
}

// addCallSite completes and adds the site of a dynamic call, and returns the
// nodes of its results. node is the call's syntax, or nil in a wrapper.
func (b *flowBuilder) addCallSite(node ast.Node, site *flowSite, signature *types.Signature, args []*flowNode) []*flowNode {
	site.args, site.parts, site.scope = args, b.signatureParts(signature), b.scope
	var values []*flowNode
	for result := range signature.Results().Variables() {
		port, value := b.filledBySolver(result.Type())
		site.results, values = append(site.results, port), append(values, value)
	}
	b.sites = append(b.sites, site)
	if node != nil {
		b.callSites[node] = site
	}
	return values
}

// filledBySolver returns a port for values of type typ, and the node from which to read them.
func (b *flowBuilder) filledBySolver(typ types.Type) (port, value *flowNode) {
	if !b.isTracked(typ) {
		return nil, nil
	}
	port = b.port(typ)
	if param := asTypeParam(typ); param != nil {
		b.addEdge(port, b.typeParamNode(param))
		return port, b.typeParamNode(param)
	}
	return port, port
}

// builtinCall adds the edges of a call of a builtin function, and returns the node of its result.
func (b *flowBuilder) builtinCall(call *ast.CallExpr) *flowNode {
	args := b.operands(call.Args)
	panicked := flowKey{kind: flowVariable, name: "builtin::panic"}
	switch nameOf(call.Fun).Name {
	case "append":
		b.appendElements(call, args)
	case "panic":
		b.addEdge(b.convert(args[0].node, args[0].typ, types.Universe.Lookup("any").Type()), b.sharedNode(panicked))
	case "recover":
		return b.sharedNode(panicked)
	case "new":
		b.addEdge(args[0].node, b.cell(cellPointee, args[0].typ))
	case "Slice": // of package unsafe
		elem := pointee(args[0].typ)
		b.alias(b.cell(cellPointee, elem), b.cell(cellElement, elem))
	case "SliceData":
		cell, elem := b.elementsOf(args[0].typ)
		b.alias(cell, b.cell(cellPointee, elem))
	}
	return b.ofTypeParam(call)
}

// appendElements adds the edges of a call of append with the given operands.
func (b *flowBuilder) appendElements(call *ast.CallExpr, args []operand) {
	cell, elem := b.elementsOf(args[0].typ)
	if len(call.Args) == len(args) {
		cell, _ = b.elementsAt(call.Args[0])
	}
	for _, v := range args[1:] {
		if call.Ellipsis.IsValid() {
			spread, _ := b.elementsAt(call.Args[1])
			b.addEdge(spread, cell)
		} else {
			b.addEdge(b.convert(v.node, v.typ, elem), cell)
		}
	}
}

// handOff records that a value of type from gets to recipient as declaredType,
// if recipient belongs to another package. Should that be a dependency, it may
// call the value back. Errors and contexts are left out, since they go everywhere.
func (b *flowBuilder) handOff(pos token.Pos, recipient types.Object, value *flowNode, from, declaredType types.Type) {
	if recipient == nil || recipient.Pkg() == b.pkg || recipient.Pkg() == nil {
		return
	}
	if value == nil && !b.isTracked(from) {
		// Hand off the elements of a container, unless they may be anything.
		if value, from = b.elementsOf(from); value == nil || b.filterOf(from) == "" {
			return
		}
		declaredType = from
	}
	if class := classOf(from); value != nil && class != classError && class != classContext {
		site := &flowSite{kind: siteHandoff, value: value, filter: b.filterOf(declaredType)}
		b.sites = append(b.sites, site)
		b.handoffs = append(b.handoffs, handoff{pos: pos, recipient: recipient, declaredType: declaredType, site: site})
	}
}

// writeHandoffs adds a row to the file's uses for each handoff. callNumbers
// has the index plus one of each call in those uses.
func (b *flowBuilder) writeHandoffs(callNumbers map[ast.Node]int) {
	w := b.walker
	for _, h := range b.handoffs {
		row := externalArgRow{Recipient: w.symbolIndex(h.recipient), Site: h.site.number, Call: callNumbers[h.call]}
		row.Line, row.Column = w.src.position(h.pos)
		if iface, ok := h.declaredType.Underlying().(*types.Interface); ok && iface.NumMethods() > 0 {
			row.Shape = w.shapeNumber(h.declaredType)
		}
		if row.Recipient != 0 {
			w.out.ExternalArgs = append(w.out.ExternalArgs, row)
		}
	}
}
