// This file decodes one declaration. Each method has its counterpart in write.go.

package exportdata

import (
	"go/token"
	"go/types"
)

var invalidType = types.Typ[types.Invalid]

type declarationReader struct {
	decoder
	load *load
	pkg  *importedPackage

	typeParams []*types.TypeParam // those in scope
	literals   []types.Type
	// lastOwner is the owner of the last member, and lastOwnerPos its position.
	lastOwner    string
	lastOwnerPos token.Pos
}

// declare adds the declaration to the package's scope.
func (r *declarationReader) declare(name string) {
	pkg := r.pkg.types
	switch r.int() {
	case constDecl:
		pkg.Scope().Insert(types.NewConst(token.NoPos, pkg, name, r.typ(), r.constant()))
	case varDecl:
		pkg.Scope().Insert(types.NewVar(token.NoPos, pkg, name, r.typ()))
	case funcDecl:
		pkg.Scope().Insert(types.NewFunc(token.NoPos, pkg, name, r.function()))
	case aliasDecl:
		params := r.declareTypeParams()
		r.constraints()
		alias := types.NewAlias(types.NewTypeName(token.NoPos, pkg, name, nil), r.typ())
		alias.SetTypeParams(params)
		// If the aliased type leads back here, the alias has been declared meanwhile, and that one stays.
		pkg.Scope().Insert(alias.Obj())
	case namedDecl:
		// The name is declared first, since the type may refer to itself.
		named := types.NewNamed(types.NewTypeName(token.NoPos, pkg, name, nil), nil, nil)
		pkg.Scope().Insert(named.Obj())
		r.load.namedCount++
		named.SetTypeParams(r.declareTypeParams())
		r.constraints()
		named.SetUnderlying(r.typeDefinedAs(named))
		r.load.pendingMethods = append(r.load.pendingMethods, func() {
			for range r.int() {
				named.AddMethod(types.NewFunc(token.NoPos, pkg, r.string(), r.function()))
			}
		})
	}
}

func (r *declarationReader) function() *types.Signature {
	r.typeParams = nil
	recvParams, params := r.declareTypeParams(), r.declareTypeParams()
	r.constraints()
	var recv *types.Var
	if r.bool() {
		recv = r.variable(types.RecvVar)
	}
	return r.signature(recv, recvParams, params)
}

func (r *declarationReader) declareTypeParams() []*types.TypeParam {
	var params []*types.TypeParam
	for range r.int() {
		params = append(params, types.NewTypeParam(types.NewTypeName(token.NoPos, r.pkg.types, r.string(), nil), nil))
	}
	r.typeParams = append(r.typeParams, params...)
	return params
}

func (r *declarationReader) constraints() {
	for _, param := range r.typeParams {
		r.load.constraints = append(r.load.constraints, constraint{param, r.typ()})
	}
}

func (r *declarationReader) signature(recv *types.Var, recvParams, typeParams []*types.TypeParam) *types.Signature {
	return types.NewSignatureType(recv, recvParams, typeParams, r.tuple(types.ParamVar), r.tuple(types.ResultVar), r.bool())
}

func (r *declarationReader) tuple(kind types.VarKind) *types.Tuple {
	variables := make([]*types.Var, r.int())
	for i := range variables {
		variables[i] = r.variable(kind)
	}
	return types.NewTuple(variables...)
}

func (r *declarationReader) variable(kind types.VarKind) *types.Var {
	v := types.NewParam(token.NoPos, r.pkg.types, r.string(), r.typ())
	v.SetKind(kind)
	return v
}

func (r *declarationReader) typ() types.Type { return r.typeDefinedAs(nil) }

// typeDefinedAs reads a type. named, if not nil, is the type whose underlying type it is.
func (r *declarationReader) typeDefinedAs(named *types.Named) types.Type {
	switch r.int() {
	case basicType:
		return types.Typ[r.int()]
	case predeclaredType:
		return types.Universe.Lookup(r.string()).Type()
	case declaredType:
		if obj, ok := r.load.lookup(r.packageAtPath(), r.string()).(*types.TypeName); ok {
			return obj.Type()
		}
	case instanceType:
		return r.instance()
	case typeParamType:
		if i := r.int(); i >= 0 {
			return r.typeParams[i]
		}
	case pointerType:
		return types.NewPointer(r.typ())
	case sliceType:
		return types.NewSlice(r.typ())
	case arrayType:
		return types.NewArray(r.typ(), r.int64())
	case chanType:
		return types.NewChan(types.ChanDir(r.int()), r.typ())
	case mapType:
		return types.NewMap(r.typ(), r.typ())
	case unionType:
		terms := make([]*types.Term, r.int())
		for i := range terms {
			terms[i] = types.NewTerm(r.bool(), r.typ())
		}
		return types.NewUnion(terms)
	case signatureType:
		return r.remember(r.signature(nil, nil, nil))
	case structType:
		return r.remember(r.structType())
	case interfaceType:
		return r.remember(r.interfaceType(named))
	case repeatedType:
		return r.literals[r.int()]
	}
	return invalidType
}

func (r *declarationReader) remember(literal types.Type) types.Type {
	r.literals = append(r.literals, literal)
	return literal
}

func (r *declarationReader) instance() types.Type {
	arguments := make([]types.Type, r.int())
	for i := range arguments {
		arguments[i] = r.typ()
	}
	origin, ok := r.typ().(interface {
		types.Type
		TypeParams() *types.TypeParamList
	})
	if !ok || origin.TypeParams().Len() != len(arguments) {
		return invalidType
	}
	instance, _ := types.Instantiate(nil, origin, arguments, false) // fails only if asked to validate
	r.load.possibleInterfaces = append(r.load.possibleInterfaces, instance)
	return instance
}

func (r *declarationReader) structType() *types.Struct {
	fields := make([]*types.Var, r.int())
	tags := make([]string, len(fields))
	for i := range fields {
		pos, pkg, name := r.member()
		fields[i], tags[i] = types.NewField(pos, pkg, name, r.typ(), r.bool()), r.string()
	}
	return types.NewStruct(fields, tags)
}

func (r *declarationReader) interfaceType(named *types.Named) *types.Interface {
	methods := make([]*types.Func, r.int())
	for i := range methods {
		pos, pkg, name := r.member()
		var recv *types.Var
		if named != nil {
			recv = types.NewParam(token.NoPos, pkg, "", named)
			recv.SetKind(types.RecvVar)
		}
		methods[i] = types.NewFunc(pos, pkg, name, r.signature(recv, nil, nil))
	}
	embedded := make([]types.Type, r.int())
	for i := range embedded {
		embedded[i] = r.typ()
	}
	t := types.NewInterfaceType(methods, embedded)
	if r.bool() {
		t.MarkImplicit()
	}
	r.load.possibleInterfaces = append(r.load.possibleInterfaces, t)
	return t
}

// member reads what identifies a field or an interface method. The position is for [OwnerOf].
func (r *declarationReader) member() (token.Pos, *types.Package, string) {
	if owner := r.repeatedString(); owner != r.lastOwner {
		r.lastOwner, r.lastOwnerPos = owner, token.NoPos
		if owner != "" {
			r.lastOwnerPos = r.load.fset.AddFile(owner, -1, 0).Pos(0)
		}
	}
	if pkg := r.packageAtPath(); pkg != nil {
		return r.lastOwnerPos, pkg.types, r.string()
	}
	return r.lastOwnerPos, nil, r.string()
}

// OwnerOf returns the owner of an imported field or interface method, or "" if it has none. The
// owner is the name of a file that exists only in fset, since a position is all that an object
// can carry, and the instances of a generic type keep it.
func OwnerOf(fset *token.FileSet, member types.Object) string {
	if file := fset.File(member.Pos()); file != nil {
		return file.Name()
	}
	return ""
}

func (r *declarationReader) packageAtPath() *importedPackage {
	switch path := r.repeatedString(); path {
	case noPackage:
		return nil
	case ownPackage:
		return r.pkg
	default:
		return r.load.referencedPackage(r.pkg, path)
	}
}
