// This file defines the JSON messages between gosight and the helper: one
// greeting, then a reply for each job. The Rust side is src/oracle/protocol.rs.
// usesprotocol.go, flowprotocol.go and summaryprotocol.go define the rows of a
// reply. Rows are sent as arrays and enums as numbers, so the order of a row's
// fields and of an enum's constants is part of the protocol.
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
// to their rows or to edit/protocol.go.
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
