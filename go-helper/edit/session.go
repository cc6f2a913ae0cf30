// This file runs one refactoring: it holds the session's state, asks gosight
// questions, and collects the remarks that go with the edits.

package edit

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"io"
	"os"
	"runtime/debug"

	"gosight/helper/exportdata"
)

// A Host supplies what a session shares with the rest of the helper.
type Host struct {
	// Exports holds the export data that packages are checked against.
	Exports *exportdata.Store
	// NewNamer returns the function that gives the objects of a checked package their symbol ids.
	NewNamer func(fset *token.FileSet, files []*ast.File, pkg *types.Package, info *types.Info) func(types.Object) string
}

// A Session is one refactoring in progress. It is not safe for concurrent use.
type Session struct {
	Request
	Fset *token.FileSet
	// Files holds the repository's Go files of all platforms, sorted by path.
	Files []*File

	// KeepsImports says that the edits leave every import in use, whatever names they write.
	KeepsImports bool

	host    Host
	encoder *json.Encoder
	decoder *json.Decoder

	byPath       map[string]*File
	byFolder     map[string][]*File
	units        map[folderOn][]*Unit
	exports      map[importedFrom]*int
	declarations map[string][]Site
	references   map[string][]Site
	couplings    map[string]Coupling
	standard     map[string][]string // the standard library's paths by package name; nil until needed
	// ownImportVotes counts the sampled files by whether they set the repository's imports apart; nil until needed.
	ownImportVotes map[bool]int
	skipped        []SkippedFile // nil until needed

	placeholders []placeholder
	editCount    int
	created      []*File
	todo         []pendingTodo
	result       result
}

// A Refactoring edits the session's files. It returns an error only for a
// mistake in what the user typed; it reports an obstacle with [Session.Refuse].
type Refactoring func(*Session) error

// An abort is a panic that ends the session with a result, which is not a bug.
type abort result

// Serve reads a request from in, runs the refactoring of its kind, and writes the result to out.
func Serve(in io.Reader, out io.Writer, host Host, kinds map[string]Refactoring) error {
	s := &Session{
		Fset:         token.NewFileSet(),
		host:         host,
		encoder:      json.NewEncoder(out),
		decoder:      json.NewDecoder(in),
		byPath:       map[string]*File{},
		byFolder:     map[string][]*File{},
		units:        map[folderOn][]*Unit{},
		exports:      map[importedFrom]*int{},
		declarations: map[string][]Site{},
		references:   map[string][]Site{},
		couplings:    map[string]Coupling{},
	}
	if err := s.decoder.Decode(&s.Request); err != nil {
		return err
	}
	refactoring := kinds[s.Kind]
	if refactoring == nil {
		return errors.New("unknown refactoring " + s.Kind)
	}
	for _, info := range s.Tree.Files {
		f := &File{FileInfo: info, session: s, newPath: info.Path}
		s.Files = append(s.Files, f)
		s.byPath[f.Path] = f
		s.byFolder[f.Folder()] = append(s.byFolder[f.Folder()], f)
	}
	return s.encoder.Encode(message{Result: s.run(refactoring)})
}

// run runs a refactoring, and turns an error or a panic into a result.
func (s *Session) run(refactoring Refactoring) (r *result) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case abort:
			r = (*result)(&cause)
		default:
			fmt.Fprintf(os.Stderr, "%v\n%s", cause, debug.Stack())
			r = &result{Failure: fmt.Sprintf("%v\n%s", cause, debug.Stack())}
		}
	}()
	if err := refactoring(s); err != nil {
		return &result{Usage: err.Error()}
	}
	if !s.IsRefused() {
		s.finish()
	}
	return &s.result
}

// ask sends gosight a question, and decodes the answer into answer.
func (s *Session) ask(question message, answer any) {
	err := s.encoder.Encode(question)
	if err == nil {
		err = s.decoder.Decode(answer)
	}
	if err != nil {
		panic(abort{Failure: err.Error()})
	}
}

// FilesBelow returns the paths of all files at any depth in a folder, whether or
// not they are Go files, and whether or not git ignores them.
func (s *Session) FilesBelow(folder string) []string {
	var paths []string
	s.ask(message{FilesBelow: &folder}, &paths)
	return paths
}

// remarkAt returns a remark at a position of a file as it is before the edits.
func (s *Session) remarkAt(pos token.Pos, text string) remark {
	position := s.Fset.PositionFor(pos, false)
	return remark{File: position.Filename, Line: position.Line, Column: position.Column, Message: text}
}

// Place returns pos as "file:line", for a message.
func (s *Session) Place(pos token.Pos) string {
	r := s.remarkAt(pos, "")
	return fmt.Sprintf("%s:%d", r.File, r.Line)
}

// Refuse records that the code at pos prevents the refactoring, and what the user can do next.
func (s *Session) Refuse(pos token.Pos, cause, next string) {
	r := s.remarkAt(pos, cause)
	r.Next = next
	s.result.Conflicts = append(s.result.Conflicts, r)
}

// RefuseFile is like [Session.Refuse], for a whole file or folder.
func (s *Session) RefuseFile(path, cause, next string) {
	s.result.Conflicts = append(s.result.Conflicts, remark{File: path, Message: cause, Next: next})
}

// IsRefused reports whether any conflict has been recorded.
func (s *Session) IsRefused() bool { return len(s.result.Conflicts) > 0 }

// Unchecked records that the code at pos may need an edit, and could not be
// analysed. The refactoring is then written only with --force.
func (s *Session) Unchecked(pos token.Pos, cause string) {
	s.result.Unchecked = append(s.result.Unchecked, s.remarkAt(pos, cause))
}

// Todo asks a person to look at the code at pos. The user gets the place that this code has after the edits.
func (s *Session) Todo(pos token.Pos, kind TodoKind, text string) {
	s.todo = append(s.todo, pendingTodo{pos: pos, kind: kind, text: text})
}

// Step records that the code at pos is edited and why, as a row for "gosight plan".
func (s *Session) Step(pos token.Pos, group StepGroup, reason string) {
	r := s.remarkAt(pos, reason)
	r.Kind = string(group)
	s.result.Steps = append(s.result.Steps, r)
}

// Match records that a search found node.
func (s *Session) Match(node ast.Node) {
	s.result.Matches = append(s.result.Matches, s.remarkAt(node.Pos(), s.Source(node)))
}

// Note adds a sentence to the summary, such as which helpers moved along.
func (s *Session) Note(text string) { s.result.Notes = append(s.result.Notes, text) }

// SymbolChanged records that the symbol with this old id is renamed, moved,
// removed or given a new signature. gosight then looks for what the type checker
// cannot see: strings, templates, reflection, assembly and build files.
func (s *Session) SymbolChanged(id string) {
	s.result.ChangedSymbols = append(s.result.ChangedSymbols, id)
}

// FolderVanished records that a folder no longer holds a package. gosight then
// looks for strings and build files that spell its path.
func (s *Session) FolderVanished(folder string) {
	s.result.VanishedFolders = append(s.result.VanishedFolders, folder)
}
