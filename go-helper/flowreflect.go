// This file widens the flow graph (flowgraph.go) where code uses the packages
// reflect and unsafe.
//
// All that one package reflects on is one node. The solver adds to it whatever
// is inside those values, and writes or calls them if the package does so
// anywhere. A reflect.Value or reflect.Type is tracked like an interface that
// holds those values, which carries them to other packages.

package main

import "go/types"

// reflectionUses says what the functions and methods of package reflect do beyond reading.
var reflectionUses = map[string]reflectionUse{
	"Append": reflectionWrites, "AppendSlice": reflectionWrites, "Convert": reflectionWrites, "Copy": reflectionWrites,
	"Select": reflectionWrites, "Send": reflectionWrites, "TrySend": reflectionWrites, "Set": reflectionWrites,
	"SetIterKey": reflectionWrites, "SetIterValue": reflectionWrites, "SetMapIndex": reflectionWrites,

	"Call": reflectionCallsFunctions, "CallSlice": reflectionCallsFunctions,
	"Seq": reflectionCallsFunctions, "Seq2": reflectionCallsFunctions,
	"Method": reflectionCallsMethods, "MethodByName": reflectionCallsMethods, "Methods": reflectionCallsMethods,
	"NewAt": reflectionSeesPrivateFields, "MakeFunc": reflectionMakesFunctions,
}

func isReflectPackage(pkg *types.Package) bool {
	return pkg != nil && (pkg.Path() == "reflect" || pkg.Path() == "internal/reflectlite")
}

// isReflective reports whether typ is reflect.Value or reflect.Type, as another package sees it.
func (b *flowBuilder) isReflective(typ types.Type) bool {
	named, ok := types.Unalias(typ).(*types.Named)
	if !ok || named.Obj().Name() != "Value" && named.Obj().Name() != "Type" {
		return false
	}
	return b.isReflection(named.Obj())
}

// isReflection reports whether obj belongs to package reflect, and this file does not.
func (b *flowBuilder) isReflection(obj types.Object) bool {
	return isReflectPackage(obj.Pkg()) && !isReflectPackage(b.pkg)
}

// reflectionNode returns the node of all that this package reflects on, and records a use of it.
func (b *flowBuilder) reflectionNode(use reflectionUse) *flowNode {
	return b.sharedNode(flowKey{kind: flowReflection, name: b.pkg.Path(), index: int(use)})
}

// reflectionCall adds the edges of a call of package reflect, and returns the nodes of its results.
func (b *flowBuilder) reflectionCall(fn *types.Func, signature *types.Signature, operands []*flowNode) []*flowNode {
	use, yieldsValues := reflectionUses[fn.Name()], false
	for result := range signature.Results().Variables() {
		if _, isBasic := result.Type().Underlying().(*types.Basic); !isBasic {
			yieldsValues = true
		}
	}
	results := make([]*flowNode, signature.Results().Len())
	if use == 0 && !yieldsValues {
		return results
	}
	reflected := b.reflectionNode(use)
	b.write(reflected)
	for _, operand := range operands {
		b.addEdge(operand, reflected)
	}
	for i := range results {
		typ := signature.Results().At(i).Type()
		if types.IsInterface(typ) && b.isReflective(typ) && fn.Signature().Recv() == nil {
			// The calls of reflect.Type's methods need the type that implements it.
			b.addEdge(b.slot(fn, flowResult, i, typ, typ), reflected)
		}
		results[i] = b.assert(reflected, typ)
	}
	return results
}

// widenUnsafe handles a conversion between a pointer and unsafe.Pointer. What
// the pointer points to may then be read and written as any other such type.
func (b *flowBuilder) widenUnsafe(from, to types.Type) {
	// These packages implement the language and reflection, whose effects are modelled where they are used.
	if path := b.pkg.Path(); path == "runtime" || path == "internal/abi" || isReflectPackage(b.pkg) {
		return
	}
	for _, pair := range [][2]types.Type{{from, to}, {to, from}} {
		basic, isBasic := coreType(pair[0]).(*types.Basic)
		if pointer, ok := coreType(pair[1]).(*types.Pointer); ok && isBasic && basic.Kind() == types.UnsafePointer {
			b.shareUnsafely(b.cell(cellPointee, pointer.Elem()), pointer.Elem(), map[types.Type]bool{})
		}
	}
}

// shareUnsafely joins a place of type typ, and the places laid out inside it, with all that unsafe code reaches.
func (b *flowBuilder) shareUnsafely(place *flowNode, typ types.Type, seen map[types.Type]bool) {
	if place != nil {
		memory := b.sharedNode(flowKey{kind: flowVariable, name: "unsafe::Pointer"})
		b.addEdge(place, memory)
		b.addEdge(b.filtered(memory, b.filterOf(typ)), place)
		return
	}
	if seen[typ] {
		return
	}
	seen[typ] = true
	switch under := coreType(typ).(type) {
	case *types.Struct:
		for i := range under.NumFields() {
			node, f := b.field(typ, i)
			b.shareUnsafely(node, f.Type(), seen)
		}
	case *types.Array, *types.Slice:
		if array, ok := under.(*types.Array); ok && array.Len() == 0 {
			return
		}
		cell, elem := b.elementsOf(under)
		b.shareUnsafely(cell, elem, seen)
	}
}
