// This file gives a local slice, array or map a node of its own for its elements,
// if nothing else can refer to it. Otherwise all containers of one kind and
// element type share a cell (flowtypes.go), and a loop over a list of two
// functions would call every function that any such list has.
//
// A variadic parameter gets the elements of its arguments as one node. If the
// function does more than read the slice, those go to the shared cell.

package main

import (
	"go/ast"
	"go/types"
	"slices"
)

// noteContainerUse records that the local variable v is shared, unless this use
// of it only gets at its elements or gives it a new container.
func (w *walker) noteContainerUse(v *types.Var, id *ast.Ident, stack []ast.Node) {
	switch v.Type().Underlying().(type) {
	case *types.Slice, *types.Array, *types.Map:
		if !w.keepsContainerPrivate(v, id, stack) {
			w.sharedContainers[v] = true
		}
	}
}

func (w *walker) keepsContainerPrivate(v *types.Var, id *ast.Ident, stack []ast.Node) bool {
	// A write to a parameter's elements is a write to the caller's container.
	mayWrite := v.Kind() == types.LocalVar
	switch parent, above := parentOf(stack); parent := parent.(type) {
	case *ast.IndexExpr:
		return isExpr(parent.X, id) && (mayWrite || w.writeOf(parent, above) == writeNone)
	case *ast.RangeStmt:
		return isExpr(parent.X, id)
	case *ast.AssignStmt:
		source := counterpart(id, parent.Lhs, parent.Rhs)
		return mayWrite && source != nil && (w.isNewContainer(source) || w.objectOf(w.appendedTo(source)) == v)
	case *ast.CallExpr:
		if name := w.builtinName(parent); name == "len" || name == "cap" || name == "delete" {
			return isExpr(parent.Args[0], id)
		}
		if parent.Ellipsis.IsValid() && isExpr(parent.Args[len(parent.Args)-1], id) {
			return w.builtinName(parent) == "append" || w.spreadCallee(parent) != nil
		}
		// v = append(v, ...)
		outer, _ := parentOf(above)
		assign, ok := outer.(*ast.AssignStmt)
		if ok && isExpr(w.appendedTo(parent), id) {
			target, ok := counterpart(parent, assign.Rhs, assign.Lhs).(*ast.Ident)
			return ok && w.info.Uses[target] == v
		}
	}
	return false
}

// spreadCallee returns f for a call f(s...) whose target is known, unless the
// elements have the type of one of f's type parameters. Otherwise it returns nil.
func (w *walker) spreadCallee(call *ast.CallExpr) *types.Func {
	fn, ok := w.objectOf(call.Fun).(*types.Func)
	if !ok || w.isMethodExpr(call.Fun) || w.dispatchInterface(w.uninstantiated(call.Fun)) != nil || isReflectPackage(fn.Pkg()) {
		return nil
	}
	if declared := fn.Origin().Signature(); asTypeParam(passedType(declared, declared.Params().Len()-1)) != nil {
		return nil
	}
	return fn
}

// passedType returns the type of parameter i or, if that is variadic, of its elements.
func passedType(signature *types.Signature, i int) types.Type {
	typ := signature.Params().At(i).Type()
	if slice, ok := typ.Underlying().(*types.Slice); ok && signature.Variadic() && i == signature.Params().Len()-1 {
		return slice.Elem()
	}
	return typ
}

// writtenBack returns the node of what a function may put in the slice that is
// its variadic parameter. It counts as one more result.
func (b *flowBuilder) writtenBack(id string, signature *types.Signature) *flowNode {
	elem := passedType(signature, signature.Params().Len()-1)
	return b.sharedNode(flowKey{flowResult, id, signature.Results().Len(), b.filterOf(elem)})
}

// declareVariadic joins the node of the variadic arguments of a function to its
// parameter. id is empty for a function literal.
func (b *flowBuilder) declareVariadic(id string, signature *types.Signature, arguments *flowNode) {
	v := signature.Params().At(signature.Params().Len() - 1)
	var writtenBack *flowNode
	if id != "" {
		writtenBack = b.writtenBack(id, signature)
	}
	cell, _ := b.elementsOf(v.Type())
	if cell.kind == flowCell && !b.walker.sharedContainers[v] {
		b.privateCells[v], b.writeBacks[v] = arguments, writtenBack
		return
	}
	b.addEdge(arguments, cell)
	b.addEdge(cell, writtenBack)
}

// spread returns the node of the elements that a call f(s...) passes.
func (b *flowBuilder) spread(call *ast.CallExpr) *flowNode {
	slice := ast.Unparen(call.Args[len(call.Args)-1])
	elements, _ := b.elementsAt(slice)
	id, ok := slice.(*ast.Ident)
	if ok && b.privateCells[b.info.Uses[id]] != nil {
		fn := b.walker.spreadCallee(call)
		writtenBack := b.writtenBack(b.names.id(fn), fn.Origin().Signature())
		b.addEdge(writtenBack, elements)
		b.addEdge(writtenBack, b.writeBacks[b.info.Uses[id]])
	}
	return elements
}

// counterpart returns the expression that stands opposite e in an assignment,
// or nil if e is not in its list or the sides differ in length.
func counterpart(e ast.Expr, side, opposite []ast.Expr) ast.Expr {
	i := slices.IndexFunc(side, func(other ast.Expr) bool { return isExpr(other, e) })
	if i < 0 || len(side) != len(opposite) {
		return nil
	}
	return ast.Unparen(opposite[i])
}

// builtinName returns the name of the builtin function that e calls, or "".
func (w *walker) builtinName(e ast.Expr) string {
	if call, ok := e.(*ast.CallExpr); ok && len(call.Args) > 0 && w.info.Types[call.Fun].IsBuiltin() {
		return nameOf(call.Fun).Name
	}
	return ""
}

// appendedTo returns s if e is append(s, ...) for an identifier s, and otherwise nil.
func (w *walker) appendedTo(e ast.Expr) ast.Expr {
	if w.builtinName(e) == "append" {
		if id, ok := ast.Unparen(e.(*ast.CallExpr).Args[0]).(*ast.Ident); ok {
			return id
		}
	}
	return nil
}

// isNewContainer reports whether e is a composite literal, a call of make or nil.
func (w *walker) isNewContainer(e ast.Expr) bool {
	_, isLiteral := e.(*ast.CompositeLit)
	return isLiteral || w.builtinName(e) == "make" || w.info.Types[e].IsNil()
}

// claimContainers finds the private containers that an assignment or a
// declaration makes. sources is empty for a declaration without values.
func (b *flowBuilder) claimContainers(targets, sources []ast.Expr) {
	for _, target := range targets {
		id, ok := ast.Unparen(target).(*ast.Ident)
		if !ok {
			continue
		}
		source := counterpart(id, targets, sources)
		if v, ok := b.info.Defs[id].(*types.Var); ok && isLocalVar(v) && !b.walker.sharedContainers[v] {
			if len(sources) == 0 || source != nil && b.walker.isNewContainer(source) {
				b.privateCells[v] = b.newPrivateCell(v.Type())
			}
		}
		if literal, ok := source.(*ast.CompositeLit); ok {
			b.literalCells[literal] = b.privateCells[b.info.ObjectOf(id)]
		}
	}
}

// newPrivateCell returns a node for the elements of one container, or nil if containers of its type have no cell.
func (b *flowBuilder) newPrivateCell(container types.Type) *flowNode {
	switch container.Underlying().(type) {
	case *types.Slice, *types.Array, *types.Map:
		if cell, _ := b.elementsOf(container); cell != nil && cell.kind == flowCell {
			return b.union()
		}
	}
	return nil
}

// elementsAt returns the node and the type of the elements of the container e.
func (b *flowBuilder) elementsAt(e ast.Expr) (*flowNode, types.Type) {
	var private *flowNode
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		private = b.privateCells[b.info.Uses[e]]
	case *ast.CompositeLit:
		private = b.literalCells[e]
	}
	cell, elem := b.elementsOf(b.walker.typeOf(e))
	if private != nil {
		return private, elem
	}
	return cell, elem
}
