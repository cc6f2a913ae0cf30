// This file gives the nodes of the flow graph (flowgraph.go) that follow from
// types alone: containers, fields, type parameters and concrete types. It also
// adds the edges of conversions.
//
// Generic code is not instantiated. All values of a type parameter are one
// node, which holds each concrete type argument and, for an argument that is an
// interface or a function type, the contents of that type's cells.

package main

import (
	"go/types"
	"slices"
)

// isTracked reports whether values of typ have nodes.
func (b *flowBuilder) isTracked(typ types.Type) bool {
	switch typ.Underlying().(type) {
	case *types.Interface, *types.Signature:
		return true
	case *types.Struct:
		return b.isReflective(typ)
	}
	return false
}

// filterOf returns the text by which the solver decides what fits typ: a type
// tree, the symbol id of a named interface, or "" if anything may.
func (b *flowBuilder) filterOf(typ types.Type) string {
	if signature, ok := typ.Underlying().(*types.Signature); ok {
		return b.trees.of(signature)
	}
	if asTypeParam(typ) != nil || b.isReflective(typ) {
		return ""
	}
	return b.interfaceFilter(typ)
}

// interfaceFilter returns the filter of an interface, or of a type parameter's constraint.
func (b *flowBuilder) interfaceFilter(typ types.Type) string {
	if param := asTypeParam(typ); param != nil {
		typ = param.Constraint()
	}
	if iface, ok := typ.Underlying().(*types.Interface); !ok || iface.NumMethods() == 0 {
		return ""
	}
	if named, ok := types.Unalias(typ).(*types.Named); ok {
		return b.names.id(named.Obj())
	}
	return b.trees.of(typ)
}

func asTypeParam(typ types.Type) *types.TypeParam {
	param, _ := types.Unalias(typ).(*types.TypeParam)
	return param
}

// typeParamNode returns the node of a type parameter that is in scope.
func (b *flowBuilder) typeParamNode(param *types.TypeParam) *flowNode {
	return b.sharedNode(flowKey{kind: flowTypeParam, name: b.genericIDs[param], index: param.Index()})
}

// cell returns the node of all values of type elem that are stored in one way.
func (b *flowBuilder) cell(kind cellKind, elem types.Type) *flowNode {
	switch {
	case !b.isTracked(elem):
		return nil
	case asTypeParam(elem) != nil:
		return b.typeParamNode(asTypeParam(elem))
	case b.isReflective(elem):
		return b.reflectionNode(0)
	}
	return b.sharedNode(flowKey{flowCell, b.trees.of(elem), int(kind), b.filterOf(elem)})
}

// elementsOf returns the cell and the type of a container's elements. For a map, those are its values.
func (b *flowBuilder) elementsOf(container types.Type) (*flowNode, types.Type) {
	switch under := coreType(container).(type) {
	case *types.Pointer: // to an array
		return b.elementsOf(under.Elem())
	case *types.Map:
		return b.cell(cellMapValue, under.Elem()), under.Elem()
	case *types.Chan:
		return b.cell(cellChannel, under.Elem()), under.Elem()
	case interface{ Elem() types.Type }:
		return b.cell(cellElement, under.Elem()), under.Elem()
	}
	return nil, types.Typ[types.Invalid]
}

// field returns the node and the declaration of a field of the struct that owner is or points to.
func (b *flowBuilder) field(owner types.Type, index int) (*flowNode, *types.Var) {
	owner = pointee(owner)
	fields := coreType(owner).(*types.Struct)
	f := fields.Field(index)
	b.noteImported(f, f.Type(), nil)
	named, isNamed := types.Unalias(owner).(*types.Named)
	if isNamed {
		b.bindTypeArguments(named)
	}
	if !b.isTracked(f.Type()) {
		return nil, f
	}
	if id := b.names.id(f); isNamed && id != "" {
		if asTypeParam(f.Origin().Type()) != nil {
			return b.cell(cellGeneric, f.Type()), f
		}
		return b.sharedNode(flowKey{kind: flowVariable, name: id, filter: b.filterOf(f.Origin().Type())}), f
	}
	// Equal unnamed structs are one type, wherever they are written.
	n := b.sharedNode(flowKey{flowCell, b.trees.of(fields), int(cellFirstField) + index, b.filterOf(f.Type())})
	if param := asTypeParam(f.Type()); param != nil {
		b.alias(n, b.typeParamNode(param))
		return b.typeParamNode(param), f
	}
	return n, f
}

// followFields selects the fields at a path of indexes, starting from a value
// of type typ. It returns the last field's node and type.
func (b *flowBuilder) followFields(value *flowNode, typ types.Type, path []int) (*flowNode, types.Type) {
	for _, index := range path {
		var f *types.Var
		value, f = b.field(typ, index)
		typ = f.Type()
	}
	return value, typ
}

// typeNode returns the constant that stands for the values of a concrete type.
// T and *T share one, and so do the instances of a generic type. It returns nil
// for an unnamed type that has neither methods nor tracked contents.
func (b *flowBuilder) typeNode(typ types.Type) *flowNode {
	typ = types.Unalias(typ)
	if named := namedOf(typ); named != nil && !types.IsInterface(named) {
		typ = named
	} else if fields, ok := types.Unalias(pointee(typ)).(*types.Struct); ok {
		typ = fields
	}
	n, isKnown := b.typeNodes[typ]
	if isKnown {
		return n
	}
	switch typ := typ.(type) {
	case *types.Basic:
	case *types.Named:
		if id := b.names.id(typ.Obj()); id != "" {
			n = b.sharedNode(flowKey{kind: flowType, name: id})
			b.typeNodes[typ] = n
			b.bindTypeArguments(typ)
			// A dependency that is not read describes none of its types. The solver knows its fields by their ids.
			if _, isStruct := typ.Underlying().(*types.Struct); !isStruct && typ.Obj().Pkg() != b.pkg {
				n.hasCells = b.describeContents(n, typ)
			}
		}
	default:
		n = b.sharedNode(flowKey{kind: flowType, name: b.trees.of(typ)})
		if n.hasCells = b.describeContents(n, typ); !n.hasCells {
			n = nil
		}
	}
	b.typeNodes[typ] = n
	return n
}

// describeContents adds the rows that say what is inside the values of a
// concrete type, whose node is n. It reports whether there is anything.
func (b *flowBuilder) describeContents(n *flowNode, typ types.Type) bool {
	var parts, privateParts []*flowNode
	switch under := typ.Underlying().(type) {
	case *types.Struct:
		for i := range under.NumFields() {
			node, f := b.field(typ, i)
			if f.Exported() || f.Embedded() {
				parts = b.appendParts(appendNode(parts, node), f.Type())
			} else {
				privateParts = b.appendParts(appendNode(privateParts, node), f.Type())
			}
		}
		b.describeEmbedding(n, typ, under)
	case *types.Signature:
		parts = appendNode(parts, b.cell(cellPointee, typ))
	default:
		parts = b.appendParts(parts, under)
	}
	if len(parts)+len(privateParts) == 0 {
		return false
	}
	b.out.Types = append(b.out.Types, flowTypeRow{b.write(n), b.writeList(parts), b.writeList(privateParts)})
	return true
}

// describeEmbedding adds the rows for the methods that a struct gets from its embedded fields.
func (b *flowBuilder) describeEmbedding(n *flowNode, typ types.Type, fields *types.Struct) {
	embeds := false
	for i := range fields.NumFields() {
		if f := fields.Field(i); f.Embedded() {
			embeds = true
			if _, isFunc := f.Type().Underlying().(*types.Signature); isFunc {
				node, _ := b.field(typ, i)
				b.alias(node, b.cell(cellPointee, f.Type()))
			}
		}
	}
	if !embeds {
		return
	}
	for selection := range types.NewMethodSet(types.NewPointer(typ)).Methods() {
		if embedded, _ := embeddedReceiver(selection); types.IsInterface(embedded) {
			path := selection.Index()
			node, _ := b.followFields(nil, typ, path[:len(path)-1])
			b.out.Forwards = append(b.out.Forwards,
				flowForwardRow{b.write(n), b.stringIndex(memberKey(selection.Obj())), b.write(node), b.stringIndex(b.interfaceFilter(embedded))})
		}
	}
	if typ == fields {
		set := b.concreteSet(typ)
		set.ID = n.name
		b.out.Sets = append(b.out.Sets, set)
	}
}

// appendNode appends n to a set of nodes, unless it is nil or in the set.
func appendNode(nodes []*flowNode, n *flowNode) []*flowNode {
	if n == nil || slices.Contains(nodes, n) {
		return nodes
	}
	return append(nodes, n)
}

// appendParts appends what code can get at if it is given a value of type typ,
// besides the value's own node: the cells of containers, and the named types
// and structs in them.
func (b *flowBuilder) appendParts(parts []*flowNode, typ types.Type) []*flowNode {
	switch typ := types.Unalias(typ).(type) {
	case *types.Named:
		if !types.IsInterface(typ) {
			return appendNode(parts, b.typeNode(typ))
		}
		b.bindTypeArguments(typ)
	case *types.Struct:
		return appendNode(parts, b.typeNode(typ))
	case *types.Array:
		if typ.Len() == 0 {
			return parts // such as the [0]func() that makes a struct incomparable
		}
		return b.appendParts(appendNode(parts, b.cell(cellElement, typ.Elem())), typ.Elem())
	case *types.Pointer:
		return b.appendParts(appendNode(parts, b.cell(cellPointee, typ.Elem())), typ.Elem())
	case *types.Map:
		parts = b.appendParts(appendNode(parts, b.cell(cellMapKey, typ.Key())), typ.Key())
		return b.appendParts(appendNode(parts, b.cell(cellMapValue, typ.Elem())), typ.Elem())
	case interface{ Elem() types.Type }:
		cell, elem := b.elementsOf(typ.(types.Type))
		return b.appendParts(appendNode(parts, cell), elem)
	}
	return parts
}

// signatureParts returns the parts of a signature's parameters and results.
func (b *flowBuilder) signatureParts(signature *types.Signature) (parts []*flowNode) {
	for _, list := range []*types.Tuple{signature.Params(), signature.Results()} {
		for v := range list.Variables() {
			parts = b.appendParts(parts, v.Type())
		}
	}
	return parts
}

// noteImported adds a flowImportedRow if obj belongs to another package and
// has containers in its type, typ. receiver is the type of a method's receiver, or nil.
func (b *flowBuilder) noteImported(obj types.Object, typ, receiver types.Type) {
	if obj.Pkg() == b.pkg || b.isNoted[importedUse{obj, typ}] {
		return
	}
	b.isNoted[importedUse{obj, typ}] = true
	var parts []*flowNode
	if _, isFunc := obj.(*types.Func); isFunc {
		parts = b.signatureParts(coreType(typ).(*types.Signature))
	} else {
		parts = b.appendParts(nil, typ)
	}
	if receiver != nil {
		parts = b.appendParts(parts, receiver)
	}
	parts = slices.DeleteFunc(parts, func(n *flowNode) bool { return n.kind == flowType && !n.hasCells })
	if id := b.names.id(obj); len(parts) > 0 && id != "" {
		row := flowImportedRow{b.stringIndex(id), b.writeList(parts)}
		if !slices.Contains(b.out.Imported, row) {
			b.out.Imported = append(b.out.Imported, row)
		}
	}
}

// bindTypeArguments adds the edges of an instance of a generic type. It does nothing for any other type.
func (b *flowBuilder) bindTypeArguments(named *types.Named) {
	if named.TypeArgs().Len() > 0 && !b.isBound[named] {
		b.isBound[named] = true
		b.instantiate(b.names.id(named.Obj()), named.TypeParams(), named.TypeArgs())
	}
}

// instantiate adds the edges between the type parameters of a generic and their arguments.
func (b *flowBuilder) instantiate(genericID string, params *types.TypeParamList, args *types.TypeList) {
	for i := range min(params.Len(), args.Len()) {
		arg := args.At(i)
		param := b.sharedNode(flowKey{kind: flowTypeParam, name: genericID, index: i})
		// addEdge would lead these edges to the inlet.
		if cell := b.cell(cellGeneric, arg); cell != nil && cell != param {
			b.edges = append(b.edges, [2]*flowNode{cell, param})
			b.addEdge(b.filtered(b.inletOf(param), b.filterOf(arg)), cell)
		}
		if !types.IsInterface(arg) {
			b.edges = append(b.edges, [2]*flowNode{b.typeNode(arg), param})
		}
		if fields, ok := coreType(params.At(i)).(*types.Struct); ok && types.IdenticalIgnoreTags(fields, arg.Underlying()) {
			b.aliasConverted(arg, fields)
		}
	}
}

// convert returns the node of a value of type from, after it is assigned or converted to the type to.
func (b *flowBuilder) convert(value *flowNode, from, to types.Type) *flowNode {
	if from == to {
		return value
	}
	if param := asTypeParam(to); param != nil {
		b.addEdge(value, b.typeParamNode(param))
		return b.typeParamNode(param)
	}
	switch to.Underlying().(type) {
	case *types.Interface:
		if !types.IsInterface(from) {
			value = b.box(value, from)
		}
		return b.asInterface(value, to)
	case *types.Struct:
		b.aliasConverted(from, to)
	}
	return value
}

// box returns the node of an interface value that is made from a value of a concrete type.
func (b *flowBuilder) box(value *flowNode, typ types.Type) *flowNode {
	if value == nil {
		return b.typeNode(typ)
	}
	// An assertion, or a method of a function type, takes the function from the cell. The
	// function also travels with its type, so that a dependency's callback can be named.
	b.addEdge(value, b.cell(cellPointee, typ))
	return b.union(b.typeNode(typ), value)
}

// asInterface returns a node with the values of value, which count as reaching the interface iface if they are used.
func (b *flowBuilder) asInterface(value *flowNode, iface types.Type) *flowNode {
	named, ok := types.Unalias(iface).(*types.Named)
	if value == nil || !ok {
		return value
	}
	n := b.union(value)
	n.convertedTo = b.sharedNode(flowKey{kind: flowInterface, name: b.names.id(named.Obj())})
	return n
}

// assert returns the node of x.(typ), where value is the node of x.
func (b *flowBuilder) assert(value *flowNode, typ types.Type) *flowNode {
	if param := asTypeParam(typ); param != nil {
		b.addEdge(value, b.typeParamNode(param))
		return b.typeParamNode(param)
	}
	if types.IsInterface(typ) {
		return b.asInterface(b.filtered(value, b.filterOf(typ)), typ)
	}
	return b.cell(cellPointee, typ)
}

// aliasConverted joins the fields and cells of two types, of which one is converted to the other.
func (b *flowBuilder) aliasConverted(from, to types.Type) {
	if types.Identical(from, to) {
		return
	}
	switch target := coreType(to).(type) {
	case *types.Struct:
		if source, ok := coreType(from).(*types.Struct); ok && source.NumFields() == target.NumFields() {
			for i := range target.NumFields() {
				sourceNode, sourceField := b.field(from, i)
				targetNode, targetField := b.field(to, i)
				b.alias(sourceNode, targetNode)
				b.aliasConverted(sourceField.Type(), targetField.Type())
			}
		}
	case *types.Pointer:
		if source, ok := coreType(from).(*types.Pointer); ok {
			b.alias(b.cell(cellPointee, source.Elem()), b.cell(cellPointee, target.Elem()))
			b.aliasConverted(source.Elem(), target.Elem())
		}
	case interface{ Elem() types.Type }:
		if source, ok := coreType(from).(interface{ Elem() types.Type }); ok {
			b.aliasConverted(source.Elem(), target.Elem())
		}
	}
}
