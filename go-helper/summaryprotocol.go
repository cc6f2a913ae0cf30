// This file defines the data-flow graphs of a file's functions. The Rust side is
// src/model/summary.rs. As in protocol.go, the order of a row's fields and of an
// enum's constants is part of the protocol.

package main

// A summary holds the data-flow graphs of one file's functions (summary.go). A
// symbol id or other text in it is an index into Strings, where 0 is the empty
// string.
type summary struct {
	Strings []string       `json:"strings"`
	Bodies  []*summaryBody `json:"bodies"`
}

// A summaryBody is the data-flow graph of one function.
type summaryBody struct {
	Kind     bodyKind `json:"kind"`
	Function int      `json:"function"` // symbol id, for bodyDeclared
	Line     int      `json:"line"`
	Column   int      `json:"column"`
	// Parameters counts the opParameter nodes. Node 1 is the receiver, even in
	// a function that has none, and the declared parameters follow.
	Parameters int `json:"parameters"`
	// Nodes starts with node 0, a placeholder for any value that is not tracked.
	Nodes table[nodeRow] `json:"nodes"`
	// Operands holds the operands of all nodes, as indexes into Nodes.
	Operands []int `json:"operands,omitempty"`
}

// A nodeRow is a value or an effect in a summaryBody.
type nodeRow struct {
	Op           nodeOp
	Class        typeClass
	Line, Column int // 0 if the node has no position in the file
	Text         int // a constant's value, a symbol id, or the name of a variable or field that has no id
	Type         int // symbol id of T, if the node's type is T, *T, []T or the like
	Number       int // see opClosure, opElement, opResult and opPut
	// FirstOperand and OperandCount give the node's range of summaryBody.Operands.
	FirstOperand, OperandCount int
}

// A bodyKind says which code a summaryBody is made from.
type bodyKind int

const (
	bodyDeclared    bodyKind = iota // a function or method declaration
	bodyLiteral                     // a function literal
	bodyInitializer                 // the initializers of the file's package-level variables and constants
)

// A nodeOp is the operation of a nodeRow. Operands are listed in parentheses.
type nodeOp int

const (
	_           nodeOp = iota // node 0
	opUnknown                 // a value of unknown origin
	opParameter               // the receiver or a parameter
	opFree                    // a variable that this function literal captures
	opConstant                // the constant in Text
	opFunction                // a declared function used as a value
	opClosure                 // the literal summary.Bodies[Number] (captured variables...)
	opMethod                  // a method value (receiver)
	opVariable                // a package-level variable or constant
	opNew                     // a variable in memory, a composite value, a map or a channel
	opField                   // a field (struct)
	opElement                 // an element (container, map key if any); Number is a constant index plus one
	opKey                     // the key of a range loop (container)
	opMerge                   // any one of (values...): a phi, a type assertion or the result of a builtin
	opConcat                  // string concatenation (left, right)
	opDerive                  // any other computation on (values...)
	opCall                    // a static call (receiver or node 0, arguments...)
	opInvoke                  // an interface method call (receiver, arguments...)
	opCallValue               // a call of a function value (function, arguments...)
	opResult                  // result Number of a call with several results (call)
	opReturn                  // a return statement (results...)
	opStore                   // a store to a field (struct, value)
	opPut                     // a store to an element, or a send (container, value, map key if any); Number as in opElement
	opAssign                  // any other store (variable, value)
)

// A typeClass is a coarse classification of a node's type.
type typeClass int

const (
	classNone     typeClass = iota // a number other than a byte or rune, a boolean or no value
	classText                      // a string, byte or rune
	classPointer                   // a pointer, map, channel, or interface other than error and context.Context
	classValue                     // a struct
	classList                      // a slice or array
	classFunction                  // a function
	classError                     // error
	classContext                   // context.Context
	classResults                   // a tuple of results
)
