// This file defines the tables of a file's references and calls. The Rust side
// is src/model/facts.rs. As in protocol.go, the order of a row's fields and of an
// enum's constants is part of the protocol.

package main

// uses holds what one file refers to, calls and assigns.
//
// In its rows, a symbol id, a type tree or any other text is an index into
// Strings, where 0 is the empty string. A Shape is an index into Shapes plus
// one, or 0 for none.
type uses struct {
	Strings []string `json:"strings"`
	// Shapes holds the method sets of the interfaces that the rows mention.
	Shapes         []methodSet             `json:"shapes,omitempty"`
	Refs           table[refRow]           `json:"refs,omitempty"`
	Calls          table[callRow]          `json:"calls,omitempty"`
	Args           table[argRow]           `json:"args,omitempty"`
	Closures       table[closureRow]       `json:"closures,omitempty"`
	AddressTaken   table[addressTakenRow]  `json:"address_taken,omitempty"`
	Conversions    table[conversionRow]    `json:"conversions,omitempty"`
	ExternalArgs   table[externalArgRow]   `json:"external_args,omitempty"`
	Satisfactions  table[satisfactionRow]  `json:"satisfactions,omitempty"`
	Assertions     table[assertionRow]     `json:"assertions,omitempty"`
	FuncFieldInits table[funcFieldInitRow] `json:"func_field_inits,omitempty"`
	Operations     table[operationRow]     `json:"operations,omitempty"`
}

// A refRow is a reference to a symbol.
type refRow struct {
	Line, Column int
	Target       int // symbol id
	Role         refRole
	Write        writeKind
}

// A callRow is a call site, positioned at the callee's name if it has one.
type callRow struct {
	Line, Column int
	Kind         callKind
	// Target is the callee's symbol id. For callValue it is the type tree of
	// the signature, or 0 if the callee can only be a function literal of the
	// same declaration.
	Target int
	// Shape is the receiver's static interface, for callInterface.
	Shape int
	// Concrete is the symbol id of the method that an interface call is proved
	// to reach, or 0.
	Concrete int
	Usage    resultUsage
	// FirstArg and ArgCount give the call's range of uses.Args.
	FirstArg, ArgCount int
	// Site is the index plus one of a dynamic call in flowFacts.Sites, or 0.
	Site int
}

// An argRow is one argument of a call.
type argRow struct {
	Type  int // as types.TypeString prints it
	Kind  argKind
	Value int // text whose meaning depends on Kind
}

// A closureRow is a function literal.
type closureRow struct {
	Line, Column       int
	EndLine, EndColumn int
	// Signature is a type tree, or 0 if the literal cannot escape its declaration.
	Signature int
	// CalledLocally is 1 if the declaration calls the literal through a variable that holds nothing else.
	CalledLocally int
	// Passed is 1 if the literal is an argument of a call.
	Passed int
}

// An addressTakenRow is a function or method that is used as a value, and so
// may be the target of a dynamic call.
type addressTakenRow struct {
	Function  int // symbol id
	Signature int // type tree of the value
	Shape     int // the receiver's interface, for an interface method
}

// A conversionRow is a concrete named type that is converted to an interface.
type conversionRow struct {
	Line, Column int
	Type         int // symbol id
	// Interface is a symbol id. It is 0 if the interface is unnamed, or if Type
	// is only a part of the converted type, as T is of []T.
	Interface int
}

// An externalArgRow is a value that reaches another package: as an argument or
// type argument of its function, or stored in its field or variable.
type externalArgRow struct {
	Line, Column int
	Recipient    int // symbol id of the function, field or variable
	Shape        int // the recipient's declared interface, if it has methods
	Site         int // index plus one into flowFacts.Sites
	Call         int // for an argument, the index plus one of its call in uses.Calls
}

// A satisfactionRow is a pair of members that must keep the same name and type
// for the code to compile (satisfy.go).
type satisfactionRow struct {
	Line, Column int
	// Required is the symbol id of an interface's method, or of a field of the
	// struct type that is converted to.
	Required int
	// Provided is the symbol id of the matching member. It is 0 if the match is
	// made at run time, as in x.(I). If only one of two fields has an id, that
	// id is in Required and Provided is 0.
	Provided int
}

// An assertionRow is a run-time type test, such as x.(T), whose outcome depends
// on the names of T's members.
type assertionRow struct {
	Line, Column int
	Shape        int // T, if it is an interface
	Fields       int // field names of the unnamed structs in T, separated by spaces
}

// A funcFieldInitRow is a function literal or function name that is the value
// of a field in a keyed struct literal, as f is in T{Run: f}.
type funcFieldInitRow struct {
	Line, Column int // of the function
	Field        int // symbol id
}

// An operationRow is a go or select statement, a channel operation or a call of
// panic.
type operationRow struct {
	Line, Column int
	Op           concurrencyOp
	Message      int // a panic's constant argument or format string
}

// A concurrencyOp is the kind of an operationRow.
type concurrencyOp int

const (
	concurrencyGo concurrencyOp = iota
	concurrencyMakeChannel
	concurrencySend
	concurrencyReceive // <-c, or a range over a channel
	concurrencyClose
	concurrencySelect
	concurrencyPanic
)

// A refRole says how a reference uses its target. In the last four roles the
// source does not spell the target's name at the row's position.
type refRole int

const (
	refCall            refRole = iota // f(), where f is a function, method, variable or field
	refValue                          // a function used as a value
	refRead                           // a read of a variable, field or constant
	refWrite                          // a write of a variable or field
	refType                           // any other use of a type
	refEmbed                          // T in struct{ T } or interface{ T }
	refLiteral                        // T or F in T{F: x}
	refImpliedLiteral                 // a composite literal whose type is elided or is an alias of the target
	refImpliedEmbed                   // an embedded alias of the target
	refReturned                       // the name of a function that returns the target
	refPositionalField                // the value of the target field in an unkeyed struct literal
)

// A writeKind says how a reference to x modifies x.
type writeKind int

const (
	writeNone          writeKind = iota
	writeAssign                  // x = y
	writeIncrement               // x++ or x--
	writeCompound                // x += y
	writeAddress                 // &x
	writeElement                 // x[i] = y, *x = y, or x as the first argument of delete, clear or copy
	writeField                   // x.f = y
	writeAtomic                  // through sync/atomic or a method of sync.Map
	writePointerMethod           // x.m() takes &x implicitly, and may or may not write
)

// A callKind says how a call finds its callee.
type callKind int

const (
	callStatic    callKind = iota // a declared function or concrete method
	callInterface                 // a method of an interface or type parameter
	callValue                     // a function value
)

// A resultUsage says what the caller does with a call's results.
type resultUsage int

const (
	usageUsed             resultUsage = iota // in any other expression
	usageDiscarded                           // f(), go f(), defer f() or _ = f()
	usageAssigned                            // x = f()
	usagePartiallyIgnored                    // x, _ = f()
	usageReturned                            // return f()
	usagePassed                              // g(f())
)

// An argKind classifies an argument, and says what argRow.Value holds.
type argKind int

const (
	argOther        argKind = iota
	argConstant             // a string or boolean constant: its value
	argFunction             // a declared function: its symbol id
	argParameter            // a parameter of an enclosing function: its name
	argCall                 // a call of a declared function or method with one result: its symbol id
	argNumber               // a numeric constant: its value
	argLongConstant         // a constant that is too long or is not UTF-8: a prefix of its value
	argReceiver             // x in the method expression call T.m(x)
	argResults              // f() in g(f()), where f has several results
)
