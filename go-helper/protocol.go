package main

// protocolVersion changes with any change to the messages of this file, whose
// other side is src/oracle/protocol.rs and src/model/facts.rs.
const protocolVersion = 4

type greeting struct {
	Protocol int `json:"protocol"`
}

// A job asks for one unit: a package, its test variant or its external tests.
type job struct {
	Unit      int            `json:"unit"`
	Path      string         `json:"path"`
	GoVersion string         `json:"go_version"`
	Arch      string         `json:"arch"`
	Files     []jobFile      `json:"files"`
	Imports   map[string]int `json:"imports"`
	// Known describes the units that this job reaches and no earlier job did.
	Known []knownUnit `json:"known"`
	// UnderTest is the test variant that external tests are compiled against.
	UnderTest *int `json:"under_test"`
	// Dependency asks for declarations and method sets in place of uses.
	Dependency bool `json:"dependency"`
	FakeC      bool `json:"fake_c"`
	Export     bool `json:"export"`
	// KnownOutline is an outline digest whose export data the caller has.
	KnownOutline string `json:"known_outline"`
	// Isolate prefers reading the direct imports alone to loading all of
	// them for later jobs to share.
	Isolate bool `json:"isolate"`
	// Compare holds the old and new export data of Path, either of which may
	// be empty. It asks for the changes between them in place of a check.
	Compare []string `json:"compare"`
}

type fileRole string

const (
	roleFacts   fileRole = "facts"   // check it and report its facts
	roleSummary fileRole = "summary" // check it and report how its values flow
	roleCheck   fileRole = "check"   // check it and report errors alone
	roleOutline fileRole = "outline" // skip its function bodies
)

type jobFile struct {
	Path string   `json:"path"`
	Role fileRole `json:"role"`
	// Source is the file that cgo translated into Path.
	Source string `json:"source"`
}

type knownUnit struct {
	Unit    int    `json:"unit"`
	Path    string `json:"path"`
	Export  string `json:"export"`
	Imports []int  `json:"imports"`
}

type reply struct {
	Unit int `json:"unit"`
	// Failure is a fault of the environment; nothing else is then set.
	Failure string `json:"failure,omitempty"`
	// Damaged names export data that is missing or corrupt.
	Damaged  string      `json:"damaged,omitempty"`
	Export   string      `json:"export,omitempty"`
	Outline  string      `json:"outline,omitempty"`
	Problems []problem   `json:"problems,omitempty"`
	Files    []fileReply `json:"files,omitempty"`
	API      *api        `json:"api,omitempty"`
	Changes  []apiChange `json:"changes,omitempty"`
}

type apiChange struct {
	// Subject is Name, Type.Member or (*Type).Method.
	Subject  string `json:"subject"`
	Message  string `json:"message"`
	Breaking bool   `json:"breaking"`
}

type problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
}

type fileReply struct {
	Name     string     `json:"name"`
	Digest   string     `json:"digest"`
	Unparsed bool       `json:"unparsed,omitempty"`
	Uses     *uses      `json:"uses,omitempty"`
	Types    *typeFacts `json:"types,omitempty"`
	Summary  *summary   `json:"summary,omitempty"`
}

// api is what a dependency offers.
type api struct {
	// Decls holds rows of name within the package, kind and signature.
	Decls [][3]string `json:"decls,omitempty"`
	Types typeFacts   `json:"types"`
	// Tainted reports an exported declaration of an invalid type.
	Tainted bool `json:"tainted,omitempty"`
}

type typeFacts struct {
	Sets    []methodSet `json:"sets,omitempty"`
	Aliases [][2]string `json:"aliases,omitempty"`
	// AliasSets describes the aliases of instantiations and of unnamed types.
	AliasSets []methodSet `json:"alias_sets,omitempty"`
}

// A methodSet describes a named type, or the interface at a call site.
type methodSet struct {
	ID        string `json:"id"`
	Interface bool   `json:"interface,omitempty"`
	Generic   bool   `json:"generic,omitempty"`
	// Open reports an embedded type that could not be resolved.
	Open bool `json:"open,omitempty"`
	// Comparable is a demand of an interface and a property of other types.
	Comparable bool     `json:"comparable,omitempty"`
	Underlying string   `json:"underlying,omitempty"`
	Methods    []method `json:"methods,omitempty"`
	// Unions lists the unions of a constraint; a type must be in each.
	Unions [][]string `json:"unions,omitempty"`
}

type method struct {
	Key         string `json:"key"`
	Signature   string `json:"signature"`
	Declared    string `json:"declared"`
	PointerOnly bool   `json:"pointer_only,omitempty"`
	Abstract    bool   `json:"abstract,omitempty"`
}

// uses holds one file's facts as rows of numbers. Text is an index into
// Strings, whose first entry is empty; a shape is an index into Shapes plus
// one, or zero for none.
type uses struct {
	Strings []string    `json:"strings"`
	Shapes  []methodSet `json:"shapes,omitempty"`
	// line, column, target, role, write
	Refs [][5]int `json:"refs,omitempty"`
	// line, column, kind, target, shape, concrete method, usage, first argument, argument count
	Calls [][9]int `json:"calls,omitempty"`
	// type, kind, value
	Args [][3]int `json:"args,omitempty"`
	// line, column, last line, last column, signature (zero unless it escapes)
	Closures [][5]int `json:"closures,omitempty"`
	// function, signature, shape
	Taken [][3]int `json:"taken,omitempty"`
	// type, interface
	Conversions [][2]int `json:"conversions,omitempty"`
	// line, column, recipient, shape, value kind, value
	Handoffs [][6]int `json:"handoffs,omitempty"`
	// slot, value kind, value
	Flows [][3]int `json:"flows,omitempty"`
	// call, value kind, value
	Origins [][3]int `json:"origins,omitempty"`
	// line, column, the member that is wanted, the member that serves (zero in a type assertion, or if it has no id)
	Ties [][4]int `json:"ties,omitempty"`
	// line, column, the shape of an asserted interface, the names of the fields of the unnamed structs in the asserted type
	Assertions [][4]int `json:"assertions,omitempty"`
	// line and column of a function literal or a function's name, the field that a literal puts it in
	Holds [][3]int `json:"holds,omitempty"`
	// line, column, what is done, the constant or format that a panic is given
	Operations [][4]int `json:"operations,omitempty"`
}

// summary holds one file's bodies, which src/model/summary.rs describes.
type summary struct {
	Strings []string `json:"strings"`
	Bodies  []*body  `json:"bodies"`
}

type body struct {
	Kind       int `json:"kind"`
	Function   int `json:"function"`
	Line       int `json:"line"`
	Column     int `json:"column"`
	Parameters int `json:"parameters"`
	// op, class, line, column, text, type, number, first operand, operand count
	Nodes    [][9]int `json:"nodes"`
	Operands []int    `json:"operands,omitempty"`
}

// The kind of a body.
const (
	bodyDeclared = iota
	bodyLiteral
	bodyInitializer
)

// What a node is.
const (
	_ = iota
	opUnknown
	opParameter
	opFree
	opConstant
	opFunction
	opClosure
	opMethod
	opVariable
	opNew
	opField
	opElement
	opKey
	opMerge
	opConcat
	opDerive
	opCall
	opInvoke
	opCallValue
	opResult
	opReturn
	opStore
	opPut
	opAssign
)

// The class of a node's type.
const (
	classNone = iota
	classText
	classPointer
	classValue
	classList
	classFunction
	classError
	classContext
	classResults
)

// What an operation does.
const (
	doesGo = iota
	doesMakeChannel
	doesSend
	doesReceive
	doesClose
	doesSelect
	doesPanic
)

// The role of a reference. The last four have no identifier of their own.
const (
	refCall = iota
	refValue
	refRead
	refWrite
	refType
	refEmbed
	refLiteral
	refImpliedLiteral
	refImpliedEmbed
	refReturned
	refPositionalField
)

// How a reference writes.
const (
	writeNone = iota
	writeAssign
	writeIncrement
	writeCompound
	writeAddress
	writeElement
	writeField
	writeAtomic
	writePointerMethod
)

// The kind of a call.
const (
	callStatic = iota
	callInterface
	callValue
)

// What becomes of a call's results.
const (
	usageUsed = iota
	usageDiscarded
	usageAssigned
	usagePartiallyIgnored
	usageReturned
	usagePassed
)

// The kind of an argument.
const (
	argOther = iota
	argConstant
	argFunction
	argParameter
	argCall
	argNumber
	argLongConstant // its value is cut short
	argReceiver     // of a method expression
	argResults      // a call that gives several arguments
)

// The kind of a value that flows.
const (
	valueFunction = iota
	valueClosure
	valueType
	valueSlot
	valueLocal // resolved before it is sent
)
