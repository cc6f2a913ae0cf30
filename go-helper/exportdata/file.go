// Package exportdata writes and reads export data: the declarations through
// which a package is imported, without function bodies or positions.
//
// It takes the place of x/tools' gcexportdata, which copies into each file all
// that the package reaches in other packages, and can only be read whole. Here:
//
//   - A file holds one package's own declarations, and names those of others.
//   - Each declaration can be decoded alone, so that the check after an edit
//     reads only what the edited package uses.
//   - Each declaration has a hash of all that it reaches, in any package. So the
//     digest of a file changes if and only if its importers could see a change,
//     and the hashes say in which names. This is name hashing, as in Zinc.
//   - Each field and interface method has its owner, the type that declares it,
//     which go/types does not record.
//
// Its files:
//
//	file.go      the layout of a file, and the names that differ between two
//	write.go     encodes a package's declarations
//	hash.go      hashes a declaration with all that it reaches
//	read.go      decodes one declaration
//	importer.go  turns files into packages that share their types
//	store.go     keeps files under their digests
//	wire.go      numbers, strings and constants as bytes
package exportdata

import (
	"go/token"
	"slices"
	"strings"
)

// A File is the export data of one package. It never changes.
type File struct {
	packageName string
	// declarations has the exported names and the unexported types that they reach, sorted by name.
	declarations []declaration
}

type declaration struct {
	name string
	hash string // of the declaration and all that it reaches
	data string // what a declarationWriter wrote
}

// The kinds of declaration.
const (
	constDecl = iota
	varDecl
	funcDecl
	aliasDecl
	namedDecl
)

// The kinds of type.
const (
	basicType       = iota
	predeclaredType // byte, rune, any, error or comparable
	declaredType    // a defined type or an alias
	instanceType
	typeParamType
	pointerType
	sliceType
	arrayType
	chanType
	mapType
	unionType
	signatureType
	structType
	interfaceType
	repeatedType // a signature, struct or interface that the declaration already has
)

// In place of a package path, these stand for no package and for the file's own.
// Neither is a valid import path.
const (
	noPackage  = ""
	ownPackage = "."
)

func (f *File) encode() []byte {
	var e encoder
	e.string(f.packageName)
	e.int(len(f.declarations))
	for _, d := range f.declarations {
		e.string(d.name)
		e.string(d.hash)
		e.string(d.data)
	}
	return e.data
}

// parseFile splits bytes that [File.encode] returned into declarations.
func parseFile(data string) *File {
	d := decoder{data: data}
	f := &File{packageName: d.string()}
	f.declarations = make([]declaration, d.int())
	for i := range f.declarations {
		f.declarations[i] = declaration{name: d.string(), hash: d.string(), data: d.string()}
	}
	return f
}

func (f *File) find(name string) (declaration, bool) {
	i, found := slices.BinarySearchFunc(f.declarations, name, func(d declaration, name string) int {
		return strings.Compare(d.name, name)
	})
	if !found {
		return declaration{}, false
	}
	return f.declarations[i], true
}

// ChangedNames returns the sorted exported names of before that mean something
// else in after, or are gone. An importer that uses none of them need not be
// checked again. The result is nil, not empty, if the package has been renamed.
func ChangedNames(before, after *File) []string {
	if before.packageName != after.packageName {
		return nil
	}
	names := []string{}
	for _, old := range before.declarations {
		if now, _ := after.find(old.name); token.IsExported(old.name) && now.hash != old.hash {
			names = append(names, old.name)
		}
	}
	return names
}
