// This file holds the flow graph of one file while it is built, and writes it
// as rows.
//
// The graph is that of variable type analysis (Sundaresan et al., "Practical
// virtual method call resolution for Java", 2000). Only values that can be
// called through are tracked: interfaces and functions. A field is one node for
// all values of its struct type, and the elements of all containers of one kind
// and element type are one node, so no analysis of pointers is needed. The
// order of statements is ignored.
//
// A nil *flowNode stands for a value that is not tracked.

package main

import (
	"encoding/binary"
	"slices"
)

// A flowKey identifies a node that files share. See flowKind for its fields.
type flowKey struct {
	kind   flowKind
	name   string
	index  int
	filter string
}

// A flowNode is a node that may not have been written yet. A local node is
// written only if something reads it, and one with a single input is replaced
// by that input.
type flowNode struct {
	flowKey
	number int // index into flowFacts.Nodes, or 0 until written

	// These fields are for local nodes.
	inputs []*flowNode
	// isPort reports that the solver adds inputs, as it does to a closure's parameter.
	isPort bool
	// convertedTo is the flowInterface node that gets the inputs, if the node is read.
	convertedTo *flowNode
	isResolving bool // ends the search in a cycle of assignments

	// hasCells reports that a flowType other than a named struct has containers in it.
	hasCells bool
	// isExported reports that the node is in flowFacts.Exports.
	isExported bool
}

func (n *flowNode) isLocal() bool { return n.kind == flowLocal || n.kind == flowAssertion }

// A flowSite is a flowSiteRow that may not have been written yet.
type flowSite struct {
	kind                 siteKind
	value                *flowNode
	method, filter       string
	args, results, parts []*flowNode
	scope                int
	number               int // index into flowFacts.Sites plus one, or 0 until written
}

// A flowFunc is a flowFunctionRow that has not been written yet.
type flowFunc struct {
	id                     string
	literal                int
	inner, iterator        *flowSite
	params, results, parts []*flowNode
}

// A flowGraph collects nodes, edges, sites and functions, one top-level
// declaration at a time.
type flowGraph struct {
	out           *flowFacts
	stringIndexes map[string]int
	listIndexes   map[string]int
	shared        map[flowKey]*flowNode
	writtenEdges  map[flowEdgeRow]bool
	siteNumbers   map[flowSiteRow]int

	// These wait for the end of the declaration, when all inputs of its local nodes are known.
	edges     [][2]*flowNode
	sites     []*flowSite
	functions []*flowFunc
}

func newFlowGraph() flowGraph {
	return flowGraph{
		out:           &flowFacts{Strings: []string{""}, Lists: []int{0}, Nodes: table[flowNodeRow]{{}}},
		stringIndexes: map[string]int{"": 0},
		listIndexes:   map[string]int{"": 0},
		shared:        map[flowKey]*flowNode{},
		writtenEdges:  map[flowEdgeRow]bool{},
		siteNumbers:   map[flowSiteRow]int{},
	}
}

// sharedNode returns the node with a key, creating it on first use.
func (g *flowGraph) sharedNode(key flowKey) *flowNode {
	n := g.shared[key]
	if n == nil {
		n = &flowNode{flowKey: key}
		g.shared[key] = n
	}
	return n
}

// union returns a new local node that holds what the inputs hold.
func (g *flowGraph) union(inputs ...*flowNode) *flowNode {
	n := new(flowNode)
	for _, input := range inputs {
		g.addEdge(input, n)
	}
	return n
}

// filtered returns a node for the values of input that fit filter.
func (g *flowGraph) filtered(input *flowNode, filter string) *flowNode {
	if input == nil || filter == "" {
		return input
	}
	return &flowNode{flowKey: flowKey{kind: flowAssertion, filter: filter}, inputs: []*flowNode{input}}
}

// inletOf returns the node through which generic code adds values to a type parameter.
func (g *flowGraph) inletOf(typeParam *flowNode) *flowNode {
	return g.sharedNode(flowKey{kind: flowInlet, name: typeParam.name, index: typeParam.index})
}

// addEdge records an assignment. Either node may be nil.
func (g *flowGraph) addEdge(from, to *flowNode) {
	const maxSearched = 8 // a longer list of inputs may have duplicates
	switch {
	case from == nil || to == nil || from == to:
	case to.kind == flowTypeParam:
		g.edges = append(g.edges, [2]*flowNode{from, g.inletOf(to)})
	case !to.isLocal():
		g.edges = append(g.edges, [2]*flowNode{from, to})
	case len(to.inputs) > maxSearched || !slices.Contains(to.inputs, from):
		to.inputs = append(to.inputs, from)
	}
}

// alias records that two nodes are the same place.
func (g *flowGraph) alias(a, b *flowNode) {
	g.addEdge(a, b)
	g.addEdge(b, a)
}

// addFunction adds a function and returns its index in flowFacts.Functions.
func (g *flowGraph) addFunction(f *flowFunc) int {
	g.functions = append(g.functions, f)
	return len(g.out.Functions) + len(g.functions) - 1
}

func (g *flowGraph) stringIndex(s string) int { return intern(g.stringIndexes, &g.out.Strings, s) }

// listIndex returns the index of a list in flowFacts.Lists, adding the list if
// new. Zeros at its end are dropped.
func (g *flowGraph) listIndex(elements []int) int {
	for len(elements) > 0 && elements[len(elements)-1] == 0 {
		elements = elements[:len(elements)-1]
	}
	var key []byte
	for _, element := range elements {
		key = binary.AppendUvarint(key, uint64(element))
	}
	index, ok := g.listIndexes[string(key)]
	if !ok {
		index = len(g.out.Lists)
		g.listIndexes[string(key)] = index
		g.out.Lists = append(append(g.out.Lists, len(elements)), elements...)
	}
	return index
}

// write returns the number of the node that holds n's values, and writes that
// node with its inputs if needed. It returns 0 if n can hold nothing.
func (g *flowGraph) write(n *flowNode) int {
	if n == nil || n.isResolving {
		return 0
	}
	if n.convertedTo != nil {
		g.edges = append(g.edges, [2]*flowNode{n, n.convertedTo})
		n.convertedTo = nil
	}
	if n.number != 0 {
		return n.number
	}
	if n.kind == flowLocal && !n.isPort && len(n.inputs) == 0 {
		return 0
	}
	if n.kind == flowLocal && !n.isPort && len(n.inputs) == 1 {
		n.isResolving = true
		n.number = g.write(n.inputs[0])
		n.isResolving = false
		return n.number
	}
	n.number = len(g.out.Nodes)
	g.out.Nodes = append(g.out.Nodes, flowNodeRow{n.kind, g.stringIndex(n.name), n.index, g.stringIndex(n.filter)})
	for _, input := range n.inputs {
		g.edges = append(g.edges, [2]*flowNode{input, n})
	}
	return n.number
}

// writeList writes the nodes, and returns the index of the list of their numbers.
func (g *flowGraph) writeList(nodes []*flowNode) int {
	numbers := make([]int, len(nodes))
	for i, n := range nodes {
		numbers[i] = g.write(n)
	}
	return g.listIndex(numbers)
}

// portList returns the index of a list of nodes that the solver fills. A local
// node that nothing reads is left out.
func (g *flowGraph) portList(nodes []*flowNode) int {
	numbers := make([]int, len(nodes))
	for i, n := range nodes {
		if n != nil && (n.number != 0 || !n.isLocal()) {
			numbers[i] = g.write(n)
		}
	}
	return g.listIndex(numbers)
}

// finishDeclaration writes what has been added since the last call.
func (g *flowGraph) finishDeclaration(id string) {
	// First write every node that is read, which decides the ports that are needed.
	sites := make([]flowSiteRow, len(g.sites))
	for i, s := range g.sites {
		sites[i] = flowSiteRow{
			Kind: s.kind, Value: g.write(s.value), Method: g.stringIndex(s.method), Filter: g.stringIndex(s.filter),
			Args: g.writeList(s.args), Parts: g.writeList(s.parts), Scope: s.scope,
		}
	}
	functions := make([]flowFunctionRow, len(g.functions))
	for i, f := range g.functions {
		functions[i] = flowFunctionRow{ID: g.stringIndex(f.id), Literal: f.literal, Results: g.writeList(f.results), Parts: g.writeList(f.parts)}
	}
	g.writeEdges(id)

	for i, s := range g.sites {
		sites[i].Results = g.portList(s.results)
		if g.siteNumbers[sites[i]] == 0 {
			g.out.Sites = append(g.out.Sites, sites[i])
			g.siteNumbers[sites[i]] = len(g.out.Sites)
		}
		s.number = g.siteNumbers[sites[i]]
	}
	for i, f := range g.functions {
		functions[i].Params = g.portList(f.params)
		if f.inner != nil {
			functions[i].Inner = f.inner.number
		}
		if f.iterator != nil {
			functions[i].Iterator = f.iterator.number
		}
	}
	g.out.Functions = append(g.out.Functions, functions...)
	g.sites, g.functions = nil, nil
}

// writeEdges writes the waiting edges as a section. Writing a node adds the edges from its inputs.
func (g *flowGraph) writeEdges(declarationID string) {
	first := len(g.out.Edges)
	for i := 0; i < len(g.edges); i++ {
		row := flowEdgeRow{From: g.write(g.edges[i][0])}
		if row.From == 0 {
			continue
		}
		if row.To = g.write(g.edges[i][1]); row.To != row.From && !g.writtenEdges[row] {
			g.writtenEdges[row] = true
			g.out.Edges = append(g.out.Edges, row)
		}
	}
	g.edges = g.edges[:0]
	if len(g.out.Edges) > first {
		g.out.Sections = append(g.out.Sections, flowSectionRow{g.stringIndex(declarationID), first})
	}
}
