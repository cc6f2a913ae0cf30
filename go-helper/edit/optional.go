// This file reads the table of methods that libraries look for at run time.

package edit

import (
	_ "embed"
	"go/types"
	"strings"
)

//go:embed optional_methods.txt
var optionalMethods string

// An OptionalMethod is a method that a library looks for at run time.
type OptionalMethod struct {
	Library string // the code that looks for it, such as "fmt"
	// IsReserved reports that types have the method only for that code, as they have MarshalJSON.
	IsReserved bool
}

// FindOptionalMethod returns the table's entry for a method, and whether it has one.
func FindOptionalMethod(name string, signature *types.Signature) (OptionalMethod, bool) {
	key := MethodKey(name, signature)
	for line := range strings.Lines(optionalMethods) {
		if columns := strings.Split(strings.TrimSpace(line), "\t"); columns[0] == key {
			return OptionalMethod{Library: columns[1], IsReserved: columns[2] == "reserved"}, true
		}
	}
	return OptionalMethod{}, false
}

// IsOptionalMethod reports whether a library looks for some method of this name at run time.
func IsOptionalMethod(name string) bool {
	return strings.Contains(optionalMethods, "\n"+name+"(")
}

// MethodKey returns a method as optional_methods.txt spells it. Methods of different units can be
// compared by their keys.
func MethodKey(name string, signature *types.Signature) string {
	list := func(variables *types.Tuple) string {
		var keys []string
		for v := range variables.Variables() {
			keys = append(keys, TypeKey(v.Type()))
		}
		return strings.Join(keys, ", ")
	}
	key := strings.TrimSpace(name + "(" + list(signature.Params()) + ") " + list(signature.Results()))
	return strings.NewReplacer("interface{}", "any", "uint8", "byte", "int32", "rune").Replace(key)
}
