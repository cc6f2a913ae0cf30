// Package trace records which middleware and which handler run for a request.
package trace

var names []string

// Ran records that the function with this name is running.
func Ran(name string) { names = append(names, name) }

// Take returns the names recorded since its last call.
func Take() []string {
	taken := names
	names = nil
	return taken
}
