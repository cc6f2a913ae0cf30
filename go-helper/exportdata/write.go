// This file encodes a package's declarations. Each method has its counterpart in read.go.

package exportdata

import (
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// Encode returns the export data of pkg, which was type-checked with packages from imp.
// ownerOf returns the owner of a field or an interface method, or "" if it has none.
func (imp *Importer) Encode(pkg *types.Package, ownerOf func(types.Object) string) []byte {
	nodes := map[types.Object]*hashNode{}
	var order []types.Object
	nodeOf := func(obj types.Object) *hashNode {
		if nodes[obj] == nil {
			nodes[obj], order = &hashNode{declaration: declaration{name: obj.Name()}}, append(order, obj)
		}
		return nodes[obj]
	}
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			nodeOf(pkg.Scope().Lookup(name))
		}
	}
	var buffer []byte
	for i := 0; i < len(order); i++ {
		w := declarationWriter{encoder: encoder{data: buffer[:0]}, pkg: pkg, ownerOf: ownerOf}
		w.declaration(order[i])
		node := nodes[order[i]]
		node.data, buffer = string(w.data), w.data
		for _, used := range w.used {
			if used.Pkg() == pkg {
				node.uses = append(node.uses, nodeOf(used))
			} else {
				node.importedHashes = append(node.importedHashes, imp.hashOf(used))
			}
		}
	}

	all := slices.Collect(maps.Values(nodes))
	setHashes(pkg.Name(), all)
	file := File{packageName: pkg.Name(), declarations: make([]declaration, len(all))}
	for i, node := range all {
		file.declarations[i] = node.declaration
	}
	slices.SortFunc(file.declarations, func(a, b declaration) int { return strings.Compare(a.name, b.name) })
	return file.encode()
}

// A declarationWriter encodes one declaration. The bytes do not depend on any other declaration.
type declarationWriter struct {
	encoder
	pkg     *types.Package
	ownerOf func(types.Object) string

	typeParams []*types.TypeParam // those in scope
	// literals numbers the signatures, structs and interfaces written so far. Without it, a type
	// such as struct{ a, b struct{ a, b ... } } would double in size at each level.
	literals map[types.Type]int
	used     []*types.TypeName // the declared types that are mentioned, without repeats
}

func (w *declarationWriter) declaration(obj types.Object) {
	switch obj := obj.(type) {
	case *types.Const:
		w.int(constDecl)
		w.typ(obj.Type())
		w.constant(obj.Val())
	case *types.Func:
		w.int(funcDecl)
		w.function(obj.Signature())
	case *types.TypeName:
		w.typeDeclaration(obj)
	default:
		w.int(varDecl)
		w.typ(obj.Type())
	}
}

func (w *declarationWriter) typeDeclaration(obj *types.TypeName) {
	if named, ok := obj.Type().(*types.Named); ok && named.Obj() == obj {
		w.int(namedDecl)
		w.declareTypeParams(named.TypeParams())
		w.constraints()
		w.typ(named.Underlying())
		w.int(named.NumMethods())
		for method := range named.Methods() {
			w.string(method.Name())
			w.function(method.Signature())
		}
		return
	}
	w.int(aliasDecl)
	if alias, ok := obj.Type().(*types.Alias); ok && alias.Obj() == obj {
		w.declareTypeParams(alias.TypeParams())
		w.constraints()
		w.typ(alias.Rhs())
	} else {
		// The declaration has an error.
		w.declareTypeParams(nil)
		w.typ(obj.Type())
	}
}

// function writes the signature of a declared function or method.
func (w *declarationWriter) function(sig *types.Signature) {
	w.typeParams = nil
	w.declareTypeParams(sig.RecvTypeParams())
	w.declareTypeParams(sig.TypeParams())
	w.constraints()
	w.bool(sig.Recv() != nil)
	if recv := sig.Recv(); recv != nil {
		w.string(recv.Name())
		w.typ(recv.Type())
	}
	w.signature(sig)
}

func (w *declarationWriter) declareTypeParams(list *types.TypeParamList) {
	w.int(list.Len())
	for param := range list.TypeParams() {
		w.string(param.Obj().Name())
		w.typeParams = append(w.typeParams, param)
	}
}

// constraints writes those of the type parameters in scope, which may mention each other.
func (w *declarationWriter) constraints() {
	for _, param := range w.typeParams {
		w.typ(param.Constraint())
	}
}

func (w *declarationWriter) signature(sig *types.Signature) {
	for _, list := range []*types.Tuple{sig.Params(), sig.Results()} {
		w.int(list.Len())
		for v := range list.Variables() {
			w.string(v.Name())
			w.typ(v.Type())
		}
	}
	w.bool(sig.Variadic())
}

func (w *declarationWriter) typ(t types.Type) {
	switch t := t.(type) {
	case *types.Basic:
		w.basic(t)
	case *types.Named:
		w.nameAndArguments(t.Origin().Obj(), t.TypeArgs())
	case *types.Alias:
		w.nameAndArguments(t.Origin().Obj(), t.TypeArgs())
	case *types.TypeParam:
		w.int(typeParamType)
		w.int(slices.Index(w.typeParams, t))
	case *types.Pointer:
		w.int(pointerType)
		w.typ(t.Elem())
	case *types.Slice:
		w.int(sliceType)
		w.typ(t.Elem())
	case *types.Array:
		w.int(arrayType)
		w.typ(t.Elem())
		w.int64(t.Len())
	case *types.Chan:
		w.int(chanType)
		w.int(int(t.Dir()))
		w.typ(t.Elem())
	case *types.Map:
		w.int(mapType)
		w.typ(t.Key())
		w.typ(t.Elem())
	case *types.Union:
		w.int(unionType)
		w.int(t.Len())
		for term := range t.Terms() {
			w.bool(term.Tilde())
			w.typ(term.Type())
		}
	case *types.Signature, *types.Struct, *types.Interface:
		w.literal(t)
	default:
		w.basic(types.Typ[types.Invalid])
	}
}

func (w *declarationWriter) basic(t *types.Basic) {
	if t == types.Typ[t.Kind()] {
		w.int(basicType)
		w.int(int(t.Kind()))
	} else {
		w.int(predeclaredType)
		w.string(t.Name())
	}
}

func (w *declarationWriter) nameAndArguments(obj *types.TypeName, arguments *types.TypeList) {
	if obj.Pkg() == nil {
		w.int(predeclaredType)
		w.string(obj.Name())
		return
	}
	if obj.Pkg().Scope().Lookup(obj.Name()) != obj {
		// Only code with errors can expose a type that is not declared at package level.
		w.basic(types.Typ[types.Invalid])
		return
	}
	if arguments.Len() > 0 {
		w.int(instanceType)
		w.int(arguments.Len())
		for argument := range arguments.Types() {
			w.typ(argument)
		}
	}
	w.int(declaredType)
	w.packagePath(obj.Pkg())
	w.string(obj.Name())
	if !slices.Contains(w.used, obj) {
		w.used = append(w.used, obj)
	}
}

func (w *declarationWriter) packagePath(pkg *types.Package) {
	switch pkg {
	case nil:
		w.repeatedString(noPackage)
	case w.pkg:
		w.repeatedString(ownPackage)
	default:
		w.repeatedString(pkg.Path())
	}
}

// literal writes a signature, a struct or an interface.
func (w *declarationWriter) literal(t types.Type) {
	if number, isWritten := w.literals[t]; isWritten {
		w.int(repeatedType)
		w.int(number)
		return
	}
	switch t := t.(type) {
	case *types.Signature:
		w.int(signatureType)
		w.signature(t)
	case *types.Struct:
		w.int(structType)
		w.int(t.NumFields())
		for i := range t.NumFields() {
			w.member(t.Field(i))
			w.typ(t.Field(i).Type())
			w.bool(t.Field(i).Embedded())
			w.string(t.Tag(i))
		}
	case *types.Interface:
		w.int(interfaceType)
		w.interfaceElements(t)
	}
	if w.literals == nil {
		w.literals = map[types.Type]int{}
	}
	number := len(w.literals)
	w.literals[t] = number
}

func (w *declarationWriter) interfaceElements(t *types.Interface) {
	// After "type C comparable", the interface has no element that says what it is.
	if named := types.Universe.Lookup("comparable").Type(); t == named.Underlying() {
		t = types.NewInterfaceType(nil, []types.Type{named})
	}
	w.int(t.NumExplicitMethods())
	for method := range t.ExplicitMethods() {
		w.member(method)
		w.signature(method.Signature())
	}
	w.int(t.NumEmbeddeds())
	for embedded := range t.EmbeddedTypes() {
		w.typ(embedded)
	}
	w.bool(t.IsImplicit())
}

// member writes what identifies a field or an interface method.
func (w *declarationWriter) member(obj types.Object) {
	w.repeatedString(w.ownerOf(obj))
	w.packagePath(obj.Pkg())
	w.string(obj.Name())
}
