// Package scc finds the strongly connected components of a directed graph, with Tarjan's algorithm.
package scc

// Visit calls emit with each component that can be reached from roots, after all the components
// that it leads to. emit may reorder the slice, and must not keep it.
func Visit[N comparable](roots []N, successors func(N) []N, emit func(component []N)) {
	const emitted = -1
	var stack []N
	// places has the index in stack of each node that has been visited, or emitted.
	places := make(map[N]int, len(roots))

	// visit returns the lowest index in stack that n is known to reach, or emitted.
	var visit func(n N) int
	visit = func(n N) int {
		if place, isVisited := places[n]; isVisited {
			return place
		}
		place := len(stack)
		places[n], stack = place, append(stack, n)
		lowest := place
		for _, next := range successors(n) {
			if reached := visit(next); reached != emitted {
				lowest = min(lowest, reached)
			}
		}
		if lowest < place {
			return lowest
		}
		for _, member := range stack[place:] {
			places[member] = emitted
		}
		emit(stack[place:])
		stack = stack[:place]
		return emitted
	}
	for _, root := range roots {
		visit(root)
	}
}
