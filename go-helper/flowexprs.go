// This file adds the edges of expressions to the flow graph (flowgraph.go), and
// gives each expression its node.

package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// An operand is one value of an expression.
type operand struct {
	node *flowNode
	typ  types.Type
	pos  token.Pos
}

// operands returns the values of a list of expressions. The list may be one
// call with several results, or one comma-ok expression.
func (b *flowBuilder) operands(exprs []ast.Expr) []operand {
	var values []operand
	for _, e := range exprs {
		typ := b.walker.typeOf(e)
		tuple, ok := typ.(*types.Tuple)
		if !ok {
			values = append(values, operand{b.value(e), typ, e.Pos()})
			continue
		}
		nodes := make([]*flowNode, tuple.Len())
		if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
			copy(nodes, b.call(call))
		} else {
			nodes[0] = b.value(e)
		}
		for i, n := range nodes {
			values = append(values, operand{n, tuple.At(i).Type(), e.Pos()})
		}
	}
	return values
}

// valueAs returns the node of e after it is assigned to the type typ.
func (b *flowBuilder) valueAs(e ast.Expr, typ types.Type) *flowNode {
	return b.convert(b.value(e), b.walker.typeOf(e), typ)
}

// value adds the edges of e, which may be nil, and returns its node. For a
// variable, field or element, that node is also the place to assign to.
func (b *flowBuilder) value(e ast.Expr) *flowNode {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return b.value(e.X)
	case *ast.Ident:
		return b.named(b.info.ObjectOf(e), e)
	case *ast.SelectorExpr:
		return b.selector(e)
	case *ast.CallExpr:
		if results := b.call(e); len(results) > 0 {
			return results[0]
		}
	case *ast.FuncLit:
		signature := b.walker.typeOf(e).(*types.Signature)
		f := &flowFunc{literal: b.walker.closureIndex(e) + 1}
		b.declareBody(f, signature, b.localSlot, e.Body)
		return b.closure(f, signature)
	case *ast.CompositeLit:
		b.compositeLiteral(e)
	case *ast.IndexExpr:
		if generic := b.uninstantiated(e); generic != e {
			return b.instantiated(generic, e)
		}
		b.value(e.X)
		b.value(e.Index)
		cell, _ := b.elementsAt(e.X)
		return cell
	case *ast.IndexListExpr:
		return b.instantiated(ast.Unparen(e.X), e)
	case *ast.SliceExpr:
		for _, part := range []ast.Expr{e.X, e.Low, e.High, e.Max} {
			b.value(part)
		}
	case *ast.TypeAssertExpr:
		return b.assert(b.value(e.X), b.walker.typeOf(e.Type))
	case *ast.StarExpr:
		b.value(e.X)
		return b.cell(cellPointee, b.walker.typeOf(e))
	case *ast.UnaryExpr:
		return b.unary(e)
	case *ast.BinaryExpr:
		b.value(e.X)
		b.value(e.Y)
	}
	return b.ofTypeParam(e)
}

// ofTypeParam returns the node of e if its type is a type parameter, as that of a + b or T{} may be.
func (b *flowBuilder) ofTypeParam(e ast.Expr) *flowNode {
	if b.scope == 0 || e == nil {
		return nil
	}
	if param := asTypeParam(b.walker.typeOf(e)); param != nil {
		return b.typeParamNode(param)
	}
	return nil
}

func (b *flowBuilder) unary(e *ast.UnaryExpr) *flowNode {
	value := b.value(e.X)
	switch e.Op {
	case token.AND:
		if value != nil {
			b.alias(value, b.cell(cellPointee, b.walker.typeOf(e.X)))
		}
		return nil
	case token.ARROW:
		cell, _ := b.elementsOf(b.walker.typeOf(e.X))
		return cell
	}
	return value
}

// named returns the node of the variable or function obj, which e names.
func (b *flowBuilder) named(obj types.Object, e ast.Expr) *flowNode {
	switch obj := obj.(type) {
	case *types.Var:
		return b.variable(obj)
	case *types.Func:
		return b.function(obj, b.walker.typeOf(e))
	}
	return nil
}

// instantiated returns the node of e, which is a generic function with its type arguments.
func (b *flowBuilder) instantiated(generic, e ast.Expr) *flowNode {
	if sel, ok := generic.(*ast.SelectorExpr); ok && b.info.Selections[sel] != nil {
		return b.selector(sel)
	}
	return b.named(b.walker.objectOf(generic), e)
}

// function returns the constant of a declared function or concrete method, as a value of type typ.
func (b *flowBuilder) function(fn *types.Func, typ types.Type) *flowNode {
	return b.sharedNode(flowKey{kind: flowFunction, name: b.names.id(fn), filter: b.filterOf(typ)})
}

// variable returns the node of a variable that is not a field.
func (b *flowBuilder) variable(v *types.Var) *flowNode {
	isLocal := isLocalVar(v)
	if !isLocal {
		b.noteImported(v, v.Type(), nil)
	}
	if !b.isTracked(v.Type()) {
		return nil
	}
	if param := asTypeParam(v.Type()); param != nil {
		return b.typeParamNode(param)
	}
	if b.variables[v] == nil && isLocal {
		b.variables[v] = b.union()
	} else if b.variables[v] == nil {
		b.variables[v] = b.sharedNode(flowKey{kind: flowVariable, name: b.names.id(v), filter: b.filterOf(v.Type())})
	}
	return b.variables[v]
}

func (b *flowBuilder) selector(e *ast.SelectorExpr) *flowNode {
	selection := b.info.Selections[e]
	if selection == nil {
		return b.named(b.info.Uses[e.Sel], e)
	}
	if selection.Kind() == types.FieldVal {
		node, _ := b.followFields(b.value(e.X), selection.Recv(), selection.Index())
		return node
	}
	return b.methodValue(e, selection)
}

// methodValue returns the constant of x.m or T.m. Unless it is a concrete method
// with its receiver bound, it is a wrapper that passes its parameters on.
func (b *flowBuilder) methodValue(e *ast.SelectorExpr, selection *types.Selection) *flowNode {
	method, signature := selection.Obj().(*types.Func), selection.Type().(*types.Signature)
	wrapper := &flowFunc{id: b.names.id(method), parts: b.signatureParts(signature)}
	var args []*flowNode
	for i := range signature.Params().Len() {
		port, value := b.filledBySolver(passedType(signature, i))
		wrapper.params, args = append(wrapper.params, port), append(args, value)
	}
	var receiver *flowNode
	if selection.Kind() == types.MethodExpr {
		receiver, args = args[0], args[1:]
	} else {
		receiver = b.value(e.X)
	}
	receiver, receiverType := b.bindReceiver(e.Sel.Pos(), receiver, selection)
	switch {
	case types.IsInterface(receiverType):
		wrapper.inner = b.invocation(receiver, receiverType, method)
	case selection.Kind() == types.MethodExpr:
		wrapper.inner = &flowSite{kind: siteCall, value: b.function(method, method.Type())}
	default:
		return b.function(method, signature)
	}
	wrapper.results = b.addCallSite(nil, wrapper.inner, signature, args)
	return b.closure(wrapper, signature)
}

// compositeLiteral adds the edges from a literal's elements to their fields or cells.
func (b *flowBuilder) compositeLiteral(literal *ast.CompositeLit) {
	typ := pointee(b.walker.typeOf(literal))
	fields, isStruct := coreType(typ).(*types.Struct)
	m, isMap := coreType(typ).(*types.Map)
	place, elem := b.elementsAt(literal)
	var recipient types.Object
	if named := namedOf(typ); named != nil {
		recipient = named.Obj()
	}
	for i, element := range literal.Elts {
		var key ast.Expr
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			key, element = pair.Key, pair.Value
		}
		if isMap {
			b.addEdge(b.valueAs(key, m.Key()), b.cell(cellMapKey, m.Key()))
		} else if isStruct {
			var f *types.Var
			place, f = b.literalField(typ, fields, i, key)
			elem, recipient = f.Type(), f
		}
		if _, isBasic := element.(*ast.BasicLit); !isBasic {
			value := b.valueAs(element, elem)
			b.addEdge(value, place)
			b.handOff(element.Pos(), recipient, value, b.walker.typeOf(element), elem)
		}
	}
}

// literalField returns the field that an element of a struct literal sets. key is nil in a literal without keys.
func (b *flowBuilder) literalField(typ types.Type, fields *types.Struct, position int, key ast.Expr) (*flowNode, *types.Var) {
	if key == nil {
		return b.field(typ, position)
	}
	name := key.(*ast.Ident).Name
	for i := range fields.NumFields() {
		if fields.Field(i).Name() == name {
			return b.field(typ, i)
		}
	}
	// The key is a promoted field.
	_, path, _ := types.LookupFieldOrMethod(typ, true, b.pkg, name)
	_, owner := b.followFields(nil, typ, path[:len(path)-1])
	return b.field(owner, path[len(path)-1])
}
