package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
)

// ident records one identifier.
func (w *walker) ident(id *ast.Ident, stack []ast.Node) {
	obj := w.info.Uses[id]
	if obj == nil {
		def, defined := w.info.Defs[id]
		if !defined && id.Name != "_" {
			w.unproved(w.src, id.Pos(), id.Name+" could not be resolved")
		} else if v, ok := def.(*types.Var); ok && id.Name != "_" && isInvalid(v.Type()) {
			w.unproved(w.src, id.Pos(), "the type of "+id.Name+" is not known")
		}
		return
	}
	if isLocal(obj) {
		w.useLocal(obj.(*types.Var), id, stack)
		return
	}
	target := w.symbol(obj)
	if target == 0 {
		return
	}
	if _, builtin := obj.(*types.Builtin); !builtin && !w.vetted[obj] {
		w.vetted[obj] = true
		if mentionsInvalid(obj.Type()) {
			w.unproved(w.src, id.Pos(), "the type of "+id.Name+" is not known")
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
		if target := namedOf(obj.Type()); role == refEmbed && obj.IsAlias() && target != nil {
			w.ref(id, w.symbol(target.Obj()), refImpliedEmbed, writeNone)
		}
	case *types.Builtin:
		role = refCall
	case *types.Func:
		role = w.funcRole(obj, expr, stack)
	case *types.Var:
		role, write = w.varRole(obj, expr, stack)
	}
	w.ref(id, target, role, write)
	if instance, ok := w.info.Instances[id]; ok {
		w.instantiate(id, obj, instance)
	}
}

func (w *walker) ref(id *ast.Ident, target, role, write int) {
	if line, column, ok := w.src.locate(id); ok && target != 0 {
		w.out.Refs = append(w.out.Refs, [5]int{line, column, target, role, write})
	} else if !ok && !strings.HasPrefix(w.out.Strings[target], "unsafe::") && !strings.HasPrefix(w.out.Strings[target], "builtin::") {
		w.unproved(w.src, id.Pos(), "cgo's output gives no position for "+id.Name)
	}
}

// instantiated climbs from a generic name to its instantiation, if written.
func instantiated(expr ast.Expr, stack []ast.Node) (ast.Expr, []ast.Node) {
	switch parent, above := parentOf(stack); parent := parent.(type) {
	case *ast.IndexExpr:
		if is(parent.X, expr) {
			return parent, above
		}
	case *ast.IndexListExpr:
		if is(parent.X, expr) {
			return parent, above
		}
	}
	return expr, stack
}

func typeRole(expr ast.Expr, stack []ast.Node) int {
	expr, stack = instantiated(expr, stack)
	parent, above := parentOf(stack)
	if literal, ok := parent.(*ast.CompositeLit); ok && is(literal.Type, expr) {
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
		return is(parent.Fun, expr)
	case *ast.RangeStmt:
		_, isFunc := coreOf(w.typeOf(parent.X)).(*types.Signature)
		return isFunc && is(parent.X, expr)
	}
	return false
}

func (w *walker) funcRole(fn *types.Func, name ast.Expr, stack []ast.Node) int {
	expr, stack := instantiated(name, stack)
	if w.isCalled(expr, stack) {
		return refCall
	}
	signature := w.typeOf(expr)
	if instance, ok := w.info.Instances[nameOf(name)]; ok {
		signature = instance.Type
	}
	taken := [3]int{w.symbol(fn), w.text(w.trees.of(signature))}
	if iface := w.dispatchedOn(name); iface != nil {
		taken[2] = w.shape(iface)
	}
	if !w.seenTaken[taken] {
		w.seenTaken[taken] = true
		w.out.Taken = append(w.out.Taken, taken)
	}
	return refValue
}

func (w *walker) varRole(v *types.Var, expr ast.Expr, stack []ast.Node) (role, write int) {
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

// writeOf says how the place expr is written by the code around it, be it as
// a whole or in one of its fields or elements.
func (w *walker) writeOf(expr ast.Expr, stack []ast.Node) int {
	parent, above := parentOf(stack)
	through := func(outer ast.Expr, part int) int {
		switch write := w.writeOf(outer, above); write {
		case writeNone, writeAddress, writeAtomic, writePointerMethod:
			return write
		}
		return part
	}
	switch parent := parent.(type) {
	case *ast.AssignStmt:
		if among(parent.Lhs, expr) {
			if parent.Tok == token.ASSIGN || parent.Tok == token.DEFINE {
				return writeAssign
			}
			return writeCompound
		}
	case *ast.IncDecStmt:
		return writeIncrement
	case *ast.RangeStmt:
		if is(parent.Key, expr) || is(parent.Value, expr) {
			return writeAssign
		}
	case *ast.UnaryExpr:
		if parent.Op == token.AND {
			return w.addressWrite(parent, above)
		}
	case *ast.StarExpr:
		return through(parent, writeElement)
	case *ast.IndexExpr:
		if is(parent.X, expr) {
			return through(parent, writeElement)
		}
	case *ast.SliceExpr:
		if is(parent.X, expr) {
			return through(parent, writeElement)
		}
	case *ast.CallExpr:
		if len(parent.Args) > 0 && is(parent.Args[0], expr) {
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
		} else if !selection.Indirect() {
			return through(parent, writeField)
		}
	}
	return writeNone
}

func (w *walker) addressWrite(address *ast.UnaryExpr, stack []ast.Node) int {
	parent, _ := parentOf(stack)
	if call, ok := parent.(*ast.CallExpr); ok && len(call.Args) > 0 && is(call.Args[0], address) {
		if fn, ok := w.objectOf(call.Fun).(*types.Func); ok && inPackage(fn, "sync/atomic") && fn.Signature().Recv() == nil {
			if strings.HasPrefix(fn.Name(), "Load") {
				return writeNone
			}
			return writeAtomic
		}
	}
	return writeAddress
}

// methodWrite says what selecting a method does to its receiver.
func methodWrite(fn *types.Func, indirect bool) int {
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

func inPackage(obj types.Object, path string) bool {
	return obj.Pkg() != nil && obj.Pkg().Path() == path
}

// literal records a composite literal that does not spell its type's own name.
func (w *walker) literal(literal *ast.CompositeLit) {
	named := namedOf(w.typeOf(literal))
	if named == nil || w.symbol(named.Obj()) == 0 {
		return
	}
	if literal.Type == nil {
		line, column := w.src.position(literal.Lbrace)
		w.out.Refs = append(w.out.Refs, [5]int{line, column, w.symbol(named.Obj()), refImpliedLiteral, writeNone})
	} else if id := baseIdent(literal.Type); id != nil && w.info.Uses[id] != named.Obj() {
		w.ref(id, w.symbol(named.Obj()), refImpliedLiteral, writeNone)
	}
}

// positionalFields records the fields that a struct literal without keys sets, each at its value.
func (w *walker) positionalFields(literal *ast.CompositeLit) {
	typ := coreOf(w.typeOf(literal))
	if pointer, ok := typ.(*types.Pointer); ok {
		typ = coreOf(pointer.Elem())
	}
	fields, ok := typ.(*types.Struct)
	if !ok {
		return
	}
	for i, value := range literal.Elts[:min(len(literal.Elts), fields.NumFields())] {
		if _, keyed := value.(*ast.KeyValueExpr); keyed {
			return
		}
		if field := w.symbol(fields.Field(i)); field != 0 {
			line, column := w.src.position(value.Pos())
			w.out.Refs = append(w.out.Refs, [5]int{line, column, field, refPositionalField, writeNone})
		}
	}
}

// results records the named types that a function returns.
func (w *walker) results(decl *ast.FuncDecl) {
	fn, ok := w.info.Defs[decl.Name].(*types.Func)
	if !ok {
		return
	}
	seen := map[int]bool{0: true}
	for result := range fn.Signature().Results().Variables() {
		if named := namedOf(result.Type()); named != nil && !seen[w.symbol(named.Obj())] {
			seen[w.symbol(named.Obj())] = true
			w.ref(decl.Name, w.symbol(named.Obj()), refReturned, writeNone)
		}
	}
}
