// This file defines a file's flow graph, the input of gosight's type flow
// solver. The Rust side is src/model/flow_facts.rs, which says what the solver
// does with each row. As in protocol.go, the order of a row's fields and of an
// enum's constants is part of the protocol.
//
// A flow graph has no positions, so that most edits of a body leave it equal.

package main

// flowFacts is the flow graph of one file.
//
// In its rows, a text is an index into Strings, a node is an index into Nodes,
// and a list is an index into Lists. Index 0 is the empty text, no node and the
// empty list.
type flowFacts struct {
	Strings []string `json:"strings"`
	// Lists holds each list as its length and then its elements.
	Lists     []int                  `json:"lists"`
	Nodes     table[flowNodeRow]     `json:"nodes"`
	Edges     table[flowEdgeRow]     `json:"edges,omitempty"`
	Sections  table[flowSectionRow]  `json:"sections,omitempty"`
	Functions table[flowFunctionRow] `json:"functions,omitempty"`
	Sites     table[flowSiteRow]     `json:"sites,omitempty"`
	Types     table[flowTypeRow]     `json:"types,omitempty"`
	Forwards  table[flowForwardRow]  `json:"forwards,omitempty"`
	Imported  table[flowImportedRow] `json:"imported,omitempty"`
	Scopes    table[flowScopeRow]    `json:"scopes,omitempty"`
	Instances table[flowInstanceRow] `json:"instances,omitempty"`
	// Bodiless holds the symbol ids of the functions that have no body in Go.
	Bodiless []int `json:"bodiless,omitempty"`
	// Exports is the list of the nodes that an importer can name.
	Exports int `json:"exports"`
	// Sets holds the method sets of unnamed structs, with their type trees as ids.
	Sets []methodSet `json:"sets,omitempty"`
}

// A flowNodeRow is a place that holds interface values or functions, or a
// constant value. The constants of flowKind say what its fields mean.
type flowNodeRow struct {
	Kind   flowKind
	Name   int // text
	Index  int
	Filter int // text: the static type, as filterOf writes it
}

// A flowEdgeRow says that whatever one node holds, another may hold too.
type flowEdgeRow struct{ From, To int }

// A flowSectionRow starts the edges of one top-level declaration.
type flowSectionRow struct {
	Declaration int // symbol id
	FirstEdge   int
}

// A flowFunctionRow is a function that a dynamic call can run.
type flowFunctionRow struct {
	ID      int // symbol id; 0 for a function literal and for the body of a range loop
	Literal int // for a function literal, its index in uses.Closures plus one
	// Inner is set for the wrapper behind an interface's method value or a method
	// expression. It is the index plus one of the site that calls the method.
	Inner int
	// Iterator is set for the body of a range loop. It is the index plus one of the site that calls the iterator.
	Iterator        int
	Params, Results int // lists of nodes, without the receiver
	Parts           int // list of nodes: what is inside the parameters and results
}

// A flowSiteRow is a dynamic call, or a value that is handed to another package.
type flowSiteRow struct {
	Kind          siteKind
	Value         int // node of the receiver, the function value or the handed value
	Method        int // text: the method's key, for siteInvoke
	Filter        int // text: the receiver's interface, or the signature
	Args, Results int // lists of nodes
	Parts         int // list of nodes: what is inside the arguments and results
	Scope         int // index into Scopes plus one, or 0 outside generic code
}

// A flowTypeRow says what is inside the values of a type.
type flowTypeRow struct {
	Type         int // node of kind flowType
	Parts        int // list of nodes: elements, exported fields, and their types
	PrivateParts int // list of nodes: unexported fields, and their types
}

// A flowForwardRow is a method that a struct gets from an embedded interface.
type flowForwardRow struct {
	Type   int // node of kind flowType
	Method int // text: the method's key
	Field  int // node of the embedded field
	Filter int // text: the field's interface
}

// A flowImportedRow lists the containers in the type of another package's
// function, variable or field, which that package can fill and read.
type flowImportedRow struct {
	Symbol int // symbol id
	Parts  int // list of nodes
}

// A flowScopeRow names the type parameters that are in scope in a declaration.
type flowScopeRow struct {
	Generic int // symbol id of the generic function or type
	Names   int // list of texts
}

// A flowInstanceRow is an instantiation of a generic function or type.
type flowInstanceRow struct {
	Generic int // symbol id
	Args    int // list of texts: type trees
	Scope   int // as in flowSiteRow
}

// A flowKind is the kind of a flowNodeRow.
type flowKind int

const (
	flowLocal      flowKind = iota // a local variable or a temporary value
	flowAssertion                  // a flowLocal that takes only the values that fit Filter
	flowVariable                   // the field or package-level variable Name
	flowParam                      // parameter Index of the function Name
	flowResult                     // result Index of the function Name
	flowCell                       // all values of the type tree Name that are stored in the way Index, a cellKind
	flowTypeParam                  // all values of type parameter Index of the generic Name
	flowInlet                      // the values that generic code converts to that type parameter
	flowReflection                 // the values that the package Name reflects on; Index is a reflectionUse
	flowInterface                  // the values that are converted to the interface Name
	flowType                       // constant: a value of the concrete type Name, a symbol id or a type tree
	flowFunction                   // constant: the declared function Name, with the signature Filter
	flowClosure                    // constant: Functions[Index], with the signature Filter
)

// A cellKind says how the values of a flowCell are stored.
type cellKind int

const (
	cellGeneric cellKind = iota // as a value of a type parameter
	cellPointee                 // behind a pointer or, for a function, in an interface
	cellElement                 // in a slice or an array
	cellMapKey
	cellMapValue
	cellChannel
	// cellFirstField plus i is field i of an unnamed struct. Name is then the struct's tree.
	cellFirstField
)

// A reflectionUse is a set of things that a package does with package reflect, beyond reading.
type reflectionUse int

const (
	reflectionWrites reflectionUse = 1 << iota
	reflectionCallsFunctions
	reflectionCallsMethods
	reflectionSeesPrivateFields
	reflectionMakesFunctions
)

// A siteKind is the kind of a flowSiteRow.
type siteKind int

const (
	siteCall    siteKind = iota // a call of a function value
	siteInvoke                  // a call of an interface's method
	siteHandoff                 // a value that is passed to, or stored in, another package's symbol
)
