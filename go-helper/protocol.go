// This file defines the JSON messages between gosight and the helper: one
// greeting, then a reply for each job. The Rust side is src/oracle/protocol.rs
// and src/model/{facts,summary}.rs. Rows are sent as arrays and enums as
// numbers, so the order of a row's fields and of an enum's constants is part of
// the protocol.
//
// Terms:
//
//   - A unit is the files that are type-checked together: a package, its test
//     variant (the package plus its _test.go files) or its external tests.
//   - A symbol id names a declaration, as in "net/http::(*Client).Do" (names.go).
//   - A type tree is the canonical text of a type (typetree.go).
//   - An outline is a file without its function bodies (outline.go).
//   - A digest is a SHA-256 in hexadecimal.
//
// Lines and columns count from 1, and columns are in bytes.

package main

import (
	"reflect"
	"strconv"

	"gosight/helper/exportdata"
)

// protocolVersion must be raised with any change to the messages of this file,
// of flowprotocol.go or of edit/protocol.go.
const protocolVersion = 10

// A greeting is the first line that the helper writes.
type greeting struct {
	Protocol int `json:"protocol"`
}

// A job asks the helper to type-check one unit or, if Compare is set, to
// compare two versions of a package's API.
type job struct {
	// Unit is the unit's number. Units are numbered in dependency order.
	Unit int `json:"unit"`
	// Path is the package path.
	Path      string    `json:"path"`
	GoVersion string    `json:"go_version"` // language version, such as "go1.22"; empty for the newest
	Arch      string    `json:"arch"`       // GOARCH, which sets the sizes of types
	Files     []jobFile `json:"files"`
	// Imports maps each import path, as written in the source, to a unit number.
	// An import that has no export data is absent.
	Imports map[string]int `json:"imports"`
	// Known lists the transitive imports that no earlier job has listed.
	Known []exportdata.Unit `json:"known"`
	// UnderTest is, for external tests, the number of the test variant that
	// they are compiled against.
	UnderTest *int `json:"under_test"`
	// Dependency asks for reply.API, and skips the checking of function bodies.
	Dependency bool `json:"dependency"`
	// FakeC sets types.Config.FakeImportC, for files that cgo has not translated.
	FakeC bool `json:"fake_c"`
	// Export asks for the unit's export data to be saved.
	Export bool `json:"export"`
	// KnownOutline is the reply.Outline of export data that gosight already
	// has. If the outline is unchanged, no export data is written.
	KnownOutline string `json:"known_outline"`
	// AnnounceOutline asks for a reply.AnnouncedOutline before the check begins.
	AnnounceOutline bool `json:"announce_outline"`
	// PreviousExport asks for reply.ChangedNames. It is the digest of export data of an earlier version of the unit.
	PreviousExport string `json:"previous_export"`
	// Isolate asks to decode only what the files use of their imports, for this
	// job alone, instead of whole packages for later jobs to share.
	Isolate bool `json:"isolate"`
	// Compare holds the unit numbers of the old and the new version of Path. A
	// null means that the package does not exist in that version.
	Compare []*int `json:"compare"`
}

// A fileRole says how much of a file is checked, and what is reported for it.
type fileRole string

const (
	roleFacts   fileRole = "facts"   // report errors, uses and declared types
	roleSummary fileRole = "summary" // report errors and the data-flow summary
	roleCheck   fileRole = "check"   // report only errors
	roleOutline fileRole = "outline" // check only declarations, not function bodies
)

// A jobFile is a Go file for a job to read.
type jobFile struct {
	Path string   `json:"path"`
	Role fileRole `json:"role"`
	// Source is the user's file if Path is cgo's translation of it, and otherwise empty.
	Source string `json:"source"`
}

// A reply is the result of one job. Replies are sent as jobs finish, in any order.
type reply struct {
	Unit int `json:"unit"`
	// AnnouncedOutline is the Outline that the job's real reply will have, which is
	// still to come. With it, gosight can start the check of the package's tests.
	AnnouncedOutline string `json:"announced_outline,omitempty"`
	// Failure says why the job could not run: an I/O error or a panic, not an
	// error in the checked code. If Failure is set, Unit is the only other field
	// that is set.
	Failure string `json:"failure,omitempty"`
	// Damaged is the digest of export data that the job needs and that is
	// missing or corrupt.
	Damaged string `json:"damaged,omitempty"`
	// Export is the digest of the export data that the job saved, if any.
	Export string `json:"export,omitempty"`
	// ChangedNames lists the exported names of job.PreviousExport whose meaning is not
	// the same in Export. It is nil if the two were not compared.
	ChangedNames []string `json:"changed_names,omitzero"`
	// DotImports lists the paths of the packages that a file imports into its own scope.
	DotImports []string `json:"dot_imports,omitempty"`
	// Outline is the digest of the names and outlines of all the unit's files.
	Outline  string         `json:"outline,omitempty"`
	Problems []problem      `json:"problems,omitempty"`
	Files    []fileReply    `json:"files,omitempty"`
	API      *dependencyAPI `json:"api,omitempty"`     // for job.Dependency
	Changes  []apiChange    `json:"changes,omitempty"` // for job.Compare
}

// An apiChange is one difference between two versions of a package's API.
type apiChange struct {
	// Subject is the changed declaration: Name, Type.Member or (*Type).Method.
	Subject  string `json:"subject"`
	Message  string `json:"message"`
	Breaking bool   `json:"breaking"`
}

// A problem is a syntax error, a type error, or code that the helper could not
// resolve.
type problem struct {
	File    string `json:"file"` // base name; empty for the whole package
	Line    int    `json:"line"` // 0 for the whole file, and in a file with roleOutline
	Column  int    `json:"column"`
	Message string `json:"message"`
	// Code is the error code of go/types, as listed in
	// GOROOT/src/internal/types/errors/codes.go. It may be negative, and is 0
	// for a problem that go/types did not report.
	Code int `json:"code,omitempty"`
}

// A fileReply is the part of a reply that is about one jobFile.
type fileReply struct {
	// Name and Digest are the base name and the content digest of the user's file.
	Name   string `json:"name"`
	Digest string `json:"digest"`
	// Unparsed reports that the file has a syntax error.
	Unparsed bool       `json:"unparsed,omitempty"`
	Uses     *uses      `json:"uses,omitempty"`    // for roleFacts
	Types    *typeFacts `json:"types,omitempty"`   // for roleFacts
	Flow     *flowFacts `json:"flow,omitempty"`    // for roleFacts, if the unit has no problems
	Summary  *summary   `json:"summary,omitempty"` // for roleSummary, if the unit has no problems
}

// A dependencyAPI holds the exported declarations of a dependency and the
// method sets of its types.
type dependencyAPI struct {
	// Decls holds a name (the symbol id without its package), a kind and a
	// printed type for each declaration.
	Decls [][3]string `json:"decls,omitempty"`
	Types typeFacts   `json:"types"`
	// Tainted reports that the type of an exported declaration contains an invalid type.
	Tainted bool `json:"tainted,omitempty"`
}

// typeFacts describes the types that a file or a dependency declares.
type typeFacts struct {
	Sets []methodSet `json:"sets,omitempty"`
	// Aliases pairs the symbol id of each alias with the id of the named type T,
	// if the alias denotes T or *T.
	Aliases [][2]string `json:"aliases,omitempty"`
	// AliasSets holds the method sets of aliases of instantiations and of unnamed
	// types other than interfaces and pointers to named types, under the ids of
	// the aliases.
	AliasSets []methodSet `json:"alias_sets,omitempty"`
}

// A methodSet describes a declared type, or the interface at a call site.
type methodSet struct {
	ID        string `json:"id"` // symbol id; empty for an unnamed type
	Interface bool   `json:"interface,omitempty"`
	Generic   bool   `json:"generic,omitempty"` // declared with type parameters
	// Open reports that the type embeds an unresolved type, so Methods may be incomplete.
	Open bool `json:"open,omitempty"`
	// Comparable reports that an interface without unions admits only
	// comparable types, or that a concrete type is comparable.
	Comparable bool `json:"comparable,omitempty"`
	// Underlying is the type tree of a concrete type's underlying type, or just
	// "struct" for any struct.
	Underlying string   `json:"underlying,omitempty"`
	Methods    []method `json:"methods,omitempty"`
	// Unions lists the unions of a constraint; a type must be in every one. A
	// term is a type tree, with a leading ~ if the source has one.
	Unions [][]string `json:"unions,omitempty"`
}

// A method is one entry of a methodSet.
type method struct {
	Key         string `json:"key"`                    // the name, qualified by its package if unexported
	Signature   string `json:"signature"`              // type tree
	Declared    string `json:"declared"`               // symbol id of the declaration
	PointerOnly bool   `json:"pointer_only,omitempty"` // in the method set of *T but not of T
	Abstract    bool   `json:"abstract,omitempty"`     // declared by an interface
	// Embedded is the symbol id of the interface that a struct embeds, and gets an abstract method from.
	Embedded string `json:"embedded,omitempty"`
}

// A table is a list of rows. R must be a struct whose fields are all integers.
type table[R any] []R

// MarshalJSON encodes each row as an array of its fields in declaration order,
// which is much shorter than an object.
func (t table[R]) MarshalJSON() ([]byte, error) {
	rows := reflect.ValueOf(t)
	out := []byte{'['}
	for i := range t {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, '[')
		row := rows.Index(i)
		for column := range row.NumField() {
			if column > 0 {
				out = append(out, ',')
			}
			out = strconv.AppendInt(out, row.Field(column).Int(), 10)
		}
		out = append(out, ']')
	}
	return append(out, ']'), nil
}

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
