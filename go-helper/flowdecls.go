// This file builds the flow graph (flowgraph.go) of one file from its
// declarations and statements. Expressions are in flowexprs.go, and calls in
// flowcalls.go.

package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A flowBuilder builds the flow graph of a file that has been walked, and has no type errors.
type flowBuilder struct {
	*checkedUnit
	flowGraph
	walker *walker

	variables  map[*types.Var]*flowNode
	typeNodes  map[types.Type]*flowNode
	genericIDs map[*types.TypeParam]string // the symbol id of the function or type that has each parameter
	isBound    map[*types.Named]bool       // the instances whose edges have been added
	isNoted    map[importedUse]bool
	exports    []*flowNode

	// These have the nodes of the elements of private containers (flowlocals.go).
	privateCells map[types.Object]*flowNode
	literalCells map[*ast.CompositeLit]*flowNode
	writeBacks   map[types.Object]*flowNode // for a variadic parameter, its function's writtenBack

	// callSites has the site of each dynamic call, by its *ast.CallExpr or *ast.RangeStmt.
	callSites map[ast.Node]*flowSite
	handoffs  []handoff

	scope int // of the current declaration, as in flowSiteRow
	// These are the results of the innermost function.
	results     []*flowNode
	resultTypes *types.Tuple
}

// An importedUse is another package's symbol, with its type as instantiated here.
type importedUse struct {
	obj types.Object
	typ types.Type
}

// buildFlow returns the flow graph of the file that w has walked. It also
// numbers the sites of w's calls, and adds w's external arguments.
func buildFlow(w *walker) *flowFacts {
	b := &flowBuilder{
		checkedUnit:  w.checkedUnit,
		flowGraph:    newFlowGraph(),
		walker:       w,
		variables:    map[*types.Var]*flowNode{},
		typeNodes:    map[types.Type]*flowNode{},
		genericIDs:   map[*types.TypeParam]string{},
		isBound:      map[*types.Named]bool{},
		isNoted:      map[importedUse]bool{},
		privateCells: map[types.Object]*flowNode{},
		writeBacks:   map[types.Object]*flowNode{},
		literalCells: map[*ast.CompositeLit]*flowNode{},
		callSites:    map[ast.Node]*flowSite{},
	}
	instantiations := w.instantiations
	finish := func(name *ast.Ident, end token.Pos) {
		for ; len(instantiations) > 0 && instantiations[0].Pos() < end; instantiations = instantiations[1:] {
			b.addInstantiation(instantiations[0])
		}
		id := ""
		if obj := b.info.Defs[name]; obj != nil {
			id = b.names.id(obj)
			b.addExports(obj)
		}
		b.finishDeclaration(id)
		b.scope = 0
	}
	for _, decl := range w.src.syntax.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			b.declareFunction(fn)
			finish(fn.Name, fn.End())
		} else if group, ok := decl.(*ast.GenDecl); ok {
			for _, spec := range group.Specs {
				b.walk(spec)
				for _, name := range namesOfSpec(spec) {
					finish(name, spec.End())
				}
			}
		}
	}
	b.out.Exports = b.writeList(b.exports)
	callNumbers := make(map[ast.Node]int, len(w.callNodes))
	for i, node := range w.callNodes {
		callNumbers[node] = i + 1
		if site := b.callSites[node]; site != nil {
			w.out.Calls[i].Site = site.number
		}
	}
	b.writeHandoffs(callNumbers)
	return b.out
}

func namesOfSpec(spec ast.Spec) []*ast.Ident {
	switch spec := spec.(type) {
	case *ast.ValueSpec:
		return spec.Names
	case *ast.TypeSpec:
		return []*ast.Ident{spec.Name}
	}
	return nil
}

// addExports adds what an importer gets by naming a package-level object. The
// solver finds exported functions by their names.
func (b *flowBuilder) addExports(obj types.Object) {
	if !obj.Exported() || obj.Parent() != b.pkg.Scope() {
		return
	}
	var nodes []*flowNode
	if v, ok := obj.(*types.Var); ok {
		nodes = appendNode(nodes, b.variable(v))
	}
	for param := range typeParamsOf(obj).TypeParams() {
		nodes = append(nodes, b.typeParamNode(param))
	}
	for _, n := range b.appendParts(nodes, obj.Type()) {
		if !n.isExported {
			n.isExported = true
			b.exports = append(b.exports, n)
		}
	}
}

// typeParamsOf returns the type parameters that a function or type declares, or nil.
func typeParamsOf(obj types.Object) *types.TypeParamList {
	_, isVar := obj.(*types.Var)
	_, isConst := obj.(*types.Const)
	if generic, ok := obj.Type().(interface{ TypeParams() *types.TypeParamList }); ok && !isVar && !isConst {
		return generic.TypeParams()
	}
	return nil
}

// enterGeneric brings type parameters into scope, as those of the generic function or type with the given id.
func (b *flowBuilder) enterGeneric(id string, params *types.TypeParamList) {
	if params.Len() == 0 {
		return
	}
	var names []int
	for param := range params.TypeParams() {
		b.genericIDs[param] = id
		names = append(names, b.stringIndex(b.trees.of(param)))
	}
	b.out.Scopes = append(b.out.Scopes, flowScopeRow{b.stringIndex(id), b.listIndex(names)})
	b.scope = len(b.out.Scopes)
}

// addInstantiation adds the edges and the row of the instantiation that id names.
func (b *flowBuilder) addInstantiation(id *ast.Ident) {
	generic, args := b.info.Uses[id], b.info.Instances[id].TypeArgs
	var trees []int
	for arg := range args.Types() {
		trees = append(trees, b.stringIndex(b.trees.of(arg)))
		if b.isReflection(generic) && !types.IsInterface(arg) {
			b.addEdge(b.typeNode(arg), b.reflectionNode(0))
		} else if b.isReflection(generic) {
			b.addEdge(b.cell(cellGeneric, arg), b.reflectionNode(0))
		}
	}
	b.instantiate(b.names.id(generic), typeParamsOf(generic), args)
	b.out.Instances = append(b.out.Instances, flowInstanceRow{b.stringIndex(b.names.id(generic)), b.listIndex(trees), b.scope})
	if _, isFunc := generic.(*types.Func); isFunc {
		for i := range min(typeParamsOf(generic).Len(), args.Len()) {
			if arg := args.At(i); !types.IsInterface(arg) {
				b.handOff(id.Pos(), generic, b.typeNode(arg), arg, typeParamsOf(generic).At(i).Constraint())
			}
		}
	}
}

// declareType adds the rows of a type declaration, at the top level or in a function.
func (b *flowBuilder) declareType(spec *ast.TypeSpec) {
	obj, ok := b.info.Defs[spec.Name].(*types.TypeName)
	if !ok {
		return
	}
	outerScope := b.scope
	b.enterGeneric(b.names.id(obj), typeParamsOf(obj))
	if !obj.IsAlias() && !types.IsInterface(obj.Type()) && b.typeNode(obj.Type()) != nil {
		b.describeContents(b.typeNode(obj.Type()), obj.Type())
	}
	if obj.Parent() != b.pkg.Scope() {
		b.scope = outerScope
	}
}

// declareFunction adds a function or method, and the edges of its body.
func (b *flowBuilder) declareFunction(decl *ast.FuncDecl) {
	fn, ok := b.info.Defs[decl.Name].(*types.Func)
	if !ok {
		return
	}
	id, signature := b.names.id(fn), fn.Signature()
	if receiver := signature.Recv(); receiver != nil && namedOf(receiver.Type()) != nil {
		b.enterGeneric(b.names.id(namedOf(receiver.Type()).Obj()), signature.RecvTypeParams())
		b.variables[receiver] = b.union(b.cell(cellPointee, receiver.Type()))
	}
	b.enterGeneric(id, signature.TypeParams())
	if decl.Body == nil {
		b.out.Bodiless = append(b.out.Bodiless, b.stringIndex(id))
		return
	}
	slot := func(kind flowKind, i int, typ types.Type) *flowNode {
		return b.sharedNode(flowKey{kind, id, i, b.filterOf(typ)})
	}
	f := &flowFunc{id: id}
	b.declareBody(f, signature, slot, decl.Body)
	isTracked := func(n *flowNode) bool { return n != nil }
	if id != "" && (len(f.parts) > 0 || slices.ContainsFunc(f.params, isTracked) || slices.ContainsFunc(f.results, isTracked)) {
		b.addFunction(f)
	}
}

// A slotMaker returns the node of a tracked parameter or result, whose kind is flowParam or flowResult.
type slotMaker func(kind flowKind, index int, typ types.Type) *flowNode

// localSlot is the slotMaker of a function that has no name.
func (b *flowBuilder) localSlot(kind flowKind, _ int, typ types.Type) *flowNode {
	if kind == flowResult {
		return b.union()
	}
	return b.port(typ)
}

// port returns a new local node that the solver fills with values of type typ.
func (b *flowBuilder) port(typ types.Type) *flowNode {
	return &flowNode{flowKey: flowKey{filter: b.filterOf(typ)}, isPort: true}
}

// declareBody gives f its nodes, and adds the edges of its body, which may be nil.
func (b *flowBuilder) declareBody(f *flowFunc, signature *types.Signature, slot slotMaker, body *ast.BlockStmt) {
	declare := func(kind flowKind, variables *types.Tuple) []*flowNode {
		nodes := make([]*flowNode, variables.Len())
		for i := range nodes {
			v := variables.At(i)
			if !b.isTracked(v.Type()) {
				continue
			}
			nodes[i] = slot(kind, i, v.Type())
			if param := asTypeParam(v.Type()); param == nil {
				b.variables[v] = nodes[i]
			} else if kind == flowParam {
				b.addEdge(nodes[i], b.typeParamNode(param))
			} else {
				b.addEdge(b.typeParamNode(param), nodes[i])
			}
		}
		return nodes
	}
	f.params, f.results = declare(flowParam, signature.Params()), declare(flowResult, signature.Results())
	if last := len(f.params) - 1; signature.Variadic() && b.isTracked(passedType(signature, last)) {
		f.params[last] = slot(flowParam, last, passedType(signature, last))
		b.declareVariadic(f.id, signature, f.params[last])
	}
	f.parts = b.signatureParts(signature)
	if body != nil {
		outerResults, outerTypes := b.results, b.resultTypes
		b.results, b.resultTypes = f.results, signature.Results()
		b.walk(body)
		b.results, b.resultTypes = outerResults, outerTypes
	}
}

// closure adds a function that has no name, and returns its constant.
func (b *flowBuilder) closure(f *flowFunc, signature *types.Signature) *flowNode {
	return &flowNode{flowKey: flowKey{kind: flowClosure, index: b.addFunction(f), filter: b.trees.of(signature)}}
}

// walk adds the edges of a statement or a specification.
func (b *flowBuilder) walk(root ast.Node) {
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.AssignStmt:
			b.assignAll(node.Lhs, node.Rhs)
		case *ast.IncDecStmt:
			// m[k]++ inserts the key k.
			b.assign(node.X, operand{nil, b.walker.typeOf(node.X), node.Pos()})
		case *ast.ValueSpec:
			b.assignAll(asExprs(node.Names), node.Values)
		case *ast.TypeSpec:
			b.declareType(node)
		case *ast.ReturnStmt:
			for i, v := range b.operands(node.Results) {
				b.addEdge(b.convert(v.node, v.typ, b.resultTypes.At(i).Type()), b.results[i])
			}
		case *ast.SendStmt:
			b.value(node.Chan)
			cell, elem := b.elementsOf(b.walker.typeOf(node.Chan))
			b.addEdge(b.valueAs(node.Value, elem), cell)
		case *ast.RangeStmt:
			b.rangeLoop(node)
		case *ast.TypeSwitchStmt:
			b.typeSwitch(node)
		case ast.Expr:
			b.value(node)
		default:
			return true
		}
		return false
	})
}

func (b *flowBuilder) assignAll(targets, sources []ast.Expr) {
	b.claimContainers(targets, sources)
	for i, v := range b.operands(sources) {
		b.assign(targets[i], v)
	}
}

// assign adds the edge of an assignment to target, which may be nil or blank.
func (b *flowBuilder) assign(target ast.Expr, v operand) {
	if target == nil {
		return
	}
	target = ast.Unparen(target)
	if id, ok := target.(*ast.Ident); ok && id.Name == "_" {
		return
	}
	var place *flowNode
	typ := b.walker.typeOf(target)
	index, isIndex := target.(*ast.IndexExpr)
	if m, isMap := b.mapIndexedBy(index); isIndex && isMap {
		b.value(index.X)
		b.addEdge(b.valueAs(index.Index, m.Key()), b.cell(cellMapKey, m.Key()))
		place, _ = b.elementsAt(index.X)
	} else {
		place = b.value(target)
	}
	value := b.convert(v.node, v.typ, typ)
	b.addEdge(value, place)
	if variable, ok := b.walker.objectOf(target).(*types.Var); ok {
		b.handOff(v.pos, variable, value, v.typ, typ)
	}
}

// mapIndexedBy returns the type of m if index, which may be nil, is m[k] for a map m.
func (b *flowBuilder) mapIndexedBy(index *ast.IndexExpr) (*types.Map, bool) {
	if index == nil {
		return nil, false
	}
	m, ok := coreType(b.walker.typeOf(index.X)).(*types.Map)
	return m, ok
}

func (b *flowBuilder) rangeLoop(loop *ast.RangeStmt) {
	typ := b.walker.typeOf(loop.X)
	if literal, ok := ast.Unparen(loop.X).(*ast.CompositeLit); ok {
		b.literalCells[literal] = b.newPrivateCell(typ)
	}
	value := b.value(loop.X)
	cell, elem := b.elementsAt(loop.X)
	element := operand{cell, elem, loop.X.Pos()}
	switch under := coreType(typ).(type) {
	case *types.Signature:
		b.rangeOverFunction(loop, value, under)
	case *types.Chan:
		b.assign(loop.Key, element)
	case *types.Map:
		b.assign(loop.Key, operand{b.cell(cellMapKey, under.Key()), under.Key(), loop.X.Pos()})
		b.assign(loop.Value, element)
	case *types.Basic:
		// The key of a range over an integer has that integer's type, which may have methods.
		b.assign(loop.Key, operand{nil, typ, loop.X.Pos()})
	default:
		b.assign(loop.Value, element)
	}
	b.walk(loop.Body)
}

// rangeOverFunction adds the call of an iterator, whose yield function assigns the loop's variables.
func (b *flowBuilder) rangeOverFunction(loop *ast.RangeStmt, iterator *flowNode, signature *types.Signature) {
	yield := coreType(signature.Params().At(0).Type()).(*types.Signature)
	body := &flowFunc{parts: b.signatureParts(yield)}
	for i, target := range []ast.Expr{loop.Key, loop.Value}[:min(2, yield.Params().Len())] {
		typ := yield.Params().At(i).Type()
		port, value := b.filledBySolver(typ)
		body.params = append(body.params, port)
		b.assign(target, operand{value, typ, loop.X.Pos()})
	}
	body.iterator = &flowSite{kind: siteCall, value: iterator, filter: b.trees.of(signature)}
	b.addCallSite(loop, body.iterator, signature, []*flowNode{b.closure(body, yield)})
}

func (b *flowBuilder) typeSwitch(stmt *ast.TypeSwitchStmt) {
	if stmt.Init != nil {
		b.walk(stmt.Init)
	}
	var guard ast.Expr
	switch assign := stmt.Assign.(type) {
	case *ast.AssignStmt:
		guard = assign.Rhs[0]
	case *ast.ExprStmt:
		guard = assign.X
	}
	value := b.value(ast.Unparen(guard).(*ast.TypeAssertExpr).X)
	for _, clause := range stmt.Body.List {
		if v, ok := b.info.Implicits[clause].(*types.Var); ok {
			b.addEdge(b.assert(value, v.Type()), b.variable(v))
		}
		for _, inner := range clause.(*ast.CaseClause).Body {
			b.walk(inner)
		}
	}
}
