// This file records references to symbols (package-level declarations, fields,
// methods and local types), and classifies each by its role and by whether it
// writes its target. A parameter named stack lists a node's ancestors,
// outermost first.

package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// recordIdent records the reference that id makes, if any. It reports a problem
// if id is unresolved or has an invalid type, unless the unit already has a
// problem.
func (w *walker) recordIdent(id *ast.Ident, stack []ast.Node) {
	obj := w.info.Uses[id]
	if obj == nil {
		def, defined := w.info.Defs[id]
		if !defined && id.Name != "_" {
			w.reportUnresolved(w.src, id.Pos(), id.Name+" could not be resolved")
		} else if v, ok := def.(*types.Var); ok && id.Name != "_" && isInvalid(v.Type()) {
			w.reportUnresolved(w.src, id.Pos(), "the type of "+id.Name+" is not known")
		}
		return
	}
	if isLocalVar(obj) {
		w.recordLocalUse(obj.(*types.Var), id, stack)
		w.noteContainerUse(obj.(*types.Var), id, stack)
		return
	}
	target := w.symbolIndex(obj)
	if target == 0 {
		return
	}
	if _, builtin := obj.(*types.Builtin); !builtin && !w.validated[obj] {
		w.validated[obj] = true
		if mentionsInvalid(obj.Type()) {
			w.reportUnresolved(w.src, id.Pos(), "the type of "+id.Name+" is not known")
		}
	}

	var expr ast.Expr = id
	if sel, ok := stack[len(stack)-1].(*ast.SelectorExpr); ok && sel.Sel == id {
		expr, stack = sel, stack[:len(stack)-1]
	}
	role, write := refRead, writeNone
	switch obj := obj.(type) {
	case *types.TypeName:
		role = typeRole(expr, stack)
		if aliased := namedOf(obj.Type()); role == refEmbed && obj.IsAlias() && aliased != nil {
			w.addRef(id, w.symbolIndex(aliased.Obj()), refImpliedEmbed, writeNone)
		}
	case *types.Builtin:
		role = refCall
	case *types.Func:
		role = w.funcRole(obj, expr, stack)
	case *types.Var:
		role, write = w.varRole(obj, expr, stack)
	}
	w.addRef(id, target, role, write)
	if instance, ok := w.info.Instances[id]; ok {
		w.recordInstantiation(id, obj, instance)
	}
}

// addRef adds a reference at id. target is the string index of a symbol id; no
// row is added if it is 0.
func (w *walker) addRef(id *ast.Ident, target int, role refRole, write writeKind) {
	line, column, found := w.src.locate(id)
	if !found {
		// cgo's generated code has uses of unsafe and of builtins that are not
		// in the user's file.
		symbol := w.out.Strings[target]
		if !strings.HasPrefix(symbol, "unsafe::") && !strings.HasPrefix(symbol, "builtin::") {
			w.reportUnresolved(w.src, id.Pos(), "cgo's output gives no position for "+id.Name)
		}
		return
	}
	if target != 0 {
		w.out.Refs = append(w.out.Refs, refRow{line, column, target, role, write})
	}
}

// enclosingInstantiation returns the expression expr[T] and its ancestors if
// expr is followed by type arguments. Otherwise it returns expr and stack
// unchanged.
func enclosingInstantiation(expr ast.Expr, stack []ast.Node) (ast.Expr, []ast.Node) {
	switch parent, above := parentOf(stack); parent := parent.(type) {
	case *ast.IndexExpr:
		if isExpr(parent.X, expr) {
			return parent, above
		}
	case *ast.IndexListExpr:
		if isExpr(parent.X, expr) {
			return parent, above
		}
	}
	return expr, stack
}

// typeRole returns the role of the type name expr: refLiteral, refEmbed or
// refType.
func typeRole(expr ast.Expr, stack []ast.Node) refRole {
	expr, stack = enclosingInstantiation(expr, stack)
	parent, above := parentOf(stack)
	if literal, ok := parent.(*ast.CompositeLit); ok && isExpr(literal.Type, expr) {
		return refLiteral
	}
	if _, ok := parent.(*ast.StarExpr); ok {
		parent, above = parentOf(above)
	}
	if field, ok := parent.(*ast.Field); ok && len(field.Names) == 0 && len(above) >= 2 {
		switch above[len(above)-2].(type) {
		case *ast.StructType, *ast.InterfaceType:
			return refEmbed
		}
	}
	return refType
}

// isCalled reports whether expr is called, or ranged over as a function.
func (w *walker) isCalled(expr ast.Expr, stack []ast.Node) bool {
	switch parent, _ := parentOf(stack); parent := parent.(type) {
	case *ast.CallExpr:
		return isExpr(parent.Fun, expr)
	case *ast.RangeStmt:
		_, isFunc := coreType(w.typeOf(parent.X)).(*types.Signature)
		return isFunc && isExpr(parent.X, expr)
	}
	return false
}

// funcRole returns refCall if name, a reference to fn, is called. Otherwise it
// records fn as address-taken and returns refValue.
func (w *walker) funcRole(fn *types.Func, name ast.Expr, stack []ast.Node) refRole {
	expr, stack := enclosingInstantiation(name, stack)
	if w.isCalled(expr, stack) {
		return refCall
	}
	signature := w.typeOf(expr)
	if instance, ok := w.info.Instances[nameOf(name)]; ok {
		signature = instance.Type
	}
	taken := addressTakenRow{Function: w.symbolIndex(fn), Signature: w.stringIndex(w.trees.of(signature))}
	if iface := w.dispatchInterface(name); iface != nil {
		taken.Shape = w.shapeNumber(iface)
	}
	if !w.seenAddressTaken[taken] {
		w.seenAddressTaken[taken] = true
		w.out.AddressTaken = append(w.out.AddressTaken, taken)
	}
	return refValue
}

// varRole classifies expr, a reference to the variable or field v.
func (w *walker) varRole(v *types.Var, expr ast.Expr, stack []ast.Node) (role refRole, write writeKind) {
	if pair, ok := stack[len(stack)-1].(*ast.KeyValueExpr); ok && v.IsField() && pair.Key == expr {
		if _, bare := expr.(*ast.Ident); bare {
			return refLiteral, writeNone
		}
	}
	if w.isCalled(expr, stack) {
		return refCall, writeNone
	}
	if write = w.writeOf(expr, stack); write == writeNone || write == writePointerMethod {
		return refRead, write
	}
	return refWrite, write
}

// writeOf returns how the surrounding code writes expr, either as a whole or in
// one of its fields or elements.
func (w *walker) writeOf(expr ast.Expr, stack []ast.Node) writeKind {
	parent, above := parentOf(stack)
	// writeOfPart classifies expr when outer is a field or element of it: a
	// direct write of outer becomes partKind.
	writeOfPart := func(outer ast.Expr, partKind writeKind) writeKind {
		switch write := w.writeOf(outer, above); write {
		case writeNone, writeAddress, writeAtomic, writePointerMethod:
			return write
		}
		return partKind
	}
	switch parent := parent.(type) {
	case *ast.AssignStmt:
		if containsExpr(parent.Lhs, expr) {
			if parent.Tok == token.ASSIGN || parent.Tok == token.DEFINE {
				return writeAssign
			}
			return writeCompound
		}
	case *ast.IncDecStmt:
		return writeIncrement
	case *ast.RangeStmt:
		if isExpr(parent.Key, expr) || isExpr(parent.Value, expr) {
			return writeAssign
		}
	case *ast.UnaryExpr:
		if parent.Op == token.AND {
			return w.addressWrite(parent, above)
		}
	case *ast.StarExpr:
		return writeOfPart(parent, writeElement)
	case *ast.IndexExpr:
		if isExpr(parent.X, expr) {
			return writeOfPart(parent, writeElement)
		}
	case *ast.SliceExpr:
		if isExpr(parent.X, expr) {
			return writeOfPart(parent, writeElement)
		}
	case *ast.CallExpr:
		if len(parent.Args) > 0 && isExpr(parent.Args[0], expr) {
			if b, ok := w.objectOf(parent.Fun).(*types.Builtin); ok && (b.Name() == "delete" || b.Name() == "clear" || b.Name() == "copy") {
				return writeElement
			}
		}
	case *ast.SelectorExpr:
		selection := w.info.Selections[parent]
		if selection == nil {
			break
		}
		if fn, ok := selection.Obj().(*types.Func); ok {
			return methodWrite(fn, selection.Indirect())
		}
		if !selection.Indirect() {
			return writeOfPart(parent, writeField)
		}
	}
	return writeNone
}

// addressWrite classifies &x. It is writeAddress, unless the address is the
// first argument of a sync/atomic function: then it is writeNone for a load,
// and otherwise writeAtomic.
func (w *walker) addressWrite(address *ast.UnaryExpr, stack []ast.Node) writeKind {
	parent, _ := parentOf(stack)
	if call, ok := parent.(*ast.CallExpr); ok && len(call.Args) > 0 && isExpr(call.Args[0], address) {
		if fn, ok := w.objectOf(call.Fun).(*types.Func); ok && inPackage(fn, "sync/atomic") && fn.Signature().Recv() == nil {
			if strings.HasPrefix(fn.Name(), "Load") {
				return writeNone
			}
			return writeAtomic
		}
	}
	return writeAddress
}

// methodWrite returns how selecting the method fn may write its receiver.
// indirect reports that the receiver is reached through a pointer.
func methodWrite(fn *types.Func, indirect bool) writeKind {
	recv := fn.Signature().Recv()
	if recv == nil {
		return writeNone
	}
	named := namedOf(recv.Type())
	if inPackage(fn, "sync/atomic") || inPackage(fn, "sync") && named != nil && named.Obj().Name() == "Map" {
		if fn.Name() == "Load" || fn.Name() == "Range" {
			return writeNone
		}
		return writeAtomic
	}
	if _, pointer := types.Unalias(recv.Type()).(*types.Pointer); pointer && !indirect {
		return writePointerMethod
	}
	return writeNone
}

// recordImpliedLiteral records a reference to the named type of a composite
// literal that does not spell that name, because the type is elided or is
// written as an alias.
func (w *walker) recordImpliedLiteral(literal *ast.CompositeLit) {
	named := namedOf(w.typeOf(literal))
	if named == nil || w.symbolIndex(named.Obj()) == 0 {
		return
	}
	if literal.Type == nil {
		line, column := w.src.position(literal.Lbrace)
		w.out.Refs = append(w.out.Refs, refRow{line, column, w.symbolIndex(named.Obj()), refImpliedLiteral, writeNone})
	} else if id := baseIdent(literal.Type); id != nil && w.info.Uses[id] != named.Obj() {
		w.addRef(id, w.symbolIndex(named.Obj()), refImpliedLiteral, writeNone)
	}
}

// recordPositionalFields records a reference to each field that an unkeyed
// struct literal sets, at the position of the field's value.
func (w *walker) recordPositionalFields(literal *ast.CompositeLit) {
	typ := coreType(w.typeOf(literal))
	if pointer, ok := typ.(*types.Pointer); ok {
		typ = coreType(pointer.Elem())
	}
	fields, ok := typ.(*types.Struct)
	if !ok {
		return
	}
	for i, value := range literal.Elts[:min(len(literal.Elts), fields.NumFields())] {
		if _, keyed := value.(*ast.KeyValueExpr); keyed {
			return
		}
		if field := w.symbolIndex(fields.Field(i)); field != 0 {
			line, column := w.src.position(value.Pos())
			w.out.Refs = append(w.out.Refs, refRow{line, column, field, refPositionalField, writeNone})
		}
	}
}

// recordResultTypes records a reference, at the function's name, to each named
// type T that the function returns as T or *T.
func (w *walker) recordResultTypes(decl *ast.FuncDecl) {
	fn, ok := w.info.Defs[decl.Name].(*types.Func)
	if !ok {
		return
	}
	seen := map[int]bool{0: true}
	for result := range fn.Signature().Results().Variables() {
		if named := namedOf(result.Type()); named != nil && !seen[w.symbolIndex(named.Obj())] {
			seen[w.symbolIndex(named.Obj())] = true
			w.addRef(decl.Name, w.symbolIndex(named.Obj()), refReturned, writeNone)
		}
	}
}
