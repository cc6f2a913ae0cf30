// This file records edits. Nothing is applied until the refactoring has ended,
// so every position and syntax tree stays valid while it runs.

package edit

import (
	"bytes"
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
)

// Code is Go source that may hold placeholders: for a range of existing text
// ([Session.Text]), for a package's name ([Session.Qualified]) and for the place
// of a todo ([Session.TodoHere]). Build it by concatenation, and never inspect it.
//
// Placeholders are filled in last. So text that is moved or wrapped takes along
// the edits inside it, whether they are made earlier or later, and a package gets
// the name that it has in the file where the code ends up.
//
// Two edits must be disjoint, or one must contain the other; only deletions may
// overlap. Of two with the same range, the later wraps the earlier.
type Code = string

// placeholderMark surrounds the index of a placeholder in Code. Go source cannot contain it.
const placeholderMark = "\x00"

// A placeholder is one of: a range of a file, the name of a package, or a todo.
type placeholder struct {
	file       *File
	start, end int
	// cutBy is the edit that took the range out of its place, and that does not apply to this copy.
	cutBy *textEdit

	importPath    string
	preferredName string

	todo *pendingTodo
}

// A textEdit replaces the text from start to end of a file.
type textEdit struct {
	file       *File
	start, end int
	code       Code
	order      int // counts the session's edits
}

// A pendingTodo is a todo whose place after the edits is not known yet.
type pendingTodo struct {
	pos  token.Pos
	kind TodoKind
	text string
}

func (s *Session) placeholder(p placeholder) Code {
	s.placeholders = append(s.placeholders, p)
	return placeholderMark + strconv.Itoa(len(s.placeholders)-1) + placeholderMark
}

// Text returns the code of a node, with the edits inside it.
func (s *Session) Text(node ast.Node) Code { return s.TextRange(node.Pos(), node.End()) }

// TextRange returns the code between two positions of a file, with the edits inside it.
func (s *Session) TextRange(start, end token.Pos) Code {
	f := s.FileAt(start)
	return s.placeholder(placeholder{file: f, start: f.Offset(start), end: f.Offset(end)})
}

// Qualified returns the code for a package's member, such as "context.TODO". The
// import is added, and renamed if something hides it. Inside the package itself
// there is no qualifier.
func (s *Session) Qualified(importPath string, name Code) Code {
	return s.QualifiedAs(importPath, "", name)
}

// QualifiedAs is like [Session.Qualified]. If the import must be added, it is called preferredName if that is free.
func (s *Session) QualifiedAs(importPath, preferredName string, name Code) Code {
	return s.placeholder(placeholder{importPath: importPath, preferredName: preferredName}) + "." + name
}

// TypeCode returns the code for a type.
func (s *Session) TypeCode(t types.Type) Code {
	return types.TypeString(t, func(pkg *types.Package) string {
		return s.placeholder(placeholder{importPath: pkg.Path()})
	})
}

// TodoHere returns empty code that asks a person to look at the code which follows it.
func (s *Session) TodoHere(kind TodoKind, text string) Code {
	return s.placeholder(placeholder{todo: &pendingTodo{kind: kind, text: text}})
}

// Replace replaces a node by code, which may include the node's own [Session.Text].
func (s *Session) Replace(node ast.Node, code Code) { s.ReplaceRange(node.Pos(), node.End(), code) }

// ReplaceRange replaces the text between two positions of a file.
func (s *Session) ReplaceRange(start, end token.Pos, code Code) { s.addEdit(start, end, code) }

// Insert adds code at a position, after what was inserted there before. It is not
// part of the [Session.Text] of a node that starts or ends there.
func (s *Session) Insert(pos token.Pos, code Code) { s.addEdit(pos, pos, code) }

// Cut replaces the text between two positions by code, and returns the text that
// was there, to be put elsewhere. Later edits of exactly this range apply to code.
func (s *Session) Cut(start, end token.Pos, code Code) Code {
	e := s.addEdit(start, end, code)
	return s.placeholder(placeholder{file: e.file, start: e.start, end: e.end, cutBy: e})
}

func (s *Session) addEdit(start, end token.Pos, code Code) *textEdit {
	f := s.FileAt(start)
	s.editCount++
	e := &textEdit{file: f, start: f.Offset(start), end: f.Offset(end), code: code, order: s.editCount}
	f.edits, f.isSorted = append(f.edits, e), false
	return e
}

// WholeLines widens a range to whole lines, with a trailing comment and the last
// line break, if no other code is on those lines. Otherwise it adds only a
// semicolon that follows the range.
func (s *Session) WholeLines(start, end token.Pos) (token.Pos, token.Pos) {
	f := s.FileAt(start)
	first, last := wholeLines(f.text, f.Offset(start), f.Offset(end))
	return f.Pos(first), f.Pos(last)
}

func wholeLines(text []byte, start, end int) (int, int) {
	if after := bytes.TrimLeft(text[end:], " \t"); bytes.HasPrefix(after, []byte(";")) {
		end = len(text) - len(after) + 1
	}
	lineStart := bytes.LastIndexByte(text[:start], '\n') + 1
	lineEnd := len(text)
	if length := bytes.IndexByte(text[end:], '\n'); length >= 0 {
		lineEnd = end + length + 1
	}
	rest := bytes.TrimSpace(text[end:lineEnd])
	isBlockComment := bytes.HasPrefix(rest, []byte("/*")) && bytes.Index(rest, []byte("*/")) == len(rest)-2
	endsLine := len(rest) == 0 || bytes.HasPrefix(rest, []byte("//")) || isBlockComment
	if endsLine && len(bytes.TrimSpace(text[lineStart:start])) == 0 {
		return lineStart, lineEnd
	}
	return start, end
}

// Append adds code at the end of a file.
func (f *File) Append(code Code) { f.appended += code }

// AddBlankImport imports a package for its effects, unless the file ends up importing it anyway.
func (f *File) AddBlankImport(importPath string) { f.blankImports = append(f.blankImports, importPath) }

// Delete deletes the file. Its text can still be used elsewhere.
func (f *File) Delete() { f.newPath = "" }

// MoveTo gives the file another path, and thus the import path of another folder.
func (f *File) MoveTo(path string) { f.newPath = path }

// CreateFile adds a Go file. header is its text up to and including the package
// clause; add the declarations with [File.Append]. Its line ends are those of like.
func (s *Session) CreateFile(path string, header Code, like *File) *File {
	like.Text()
	f := &File{FileInfo: FileInfo{Path: path}, session: s, newPath: path, isCreated: true, appended: header}
	f.raw = bytes.TrimPrefix(like.raw, []byte(byteOrderMark))
	s.created = append(s.created, f)
	return f
}

// MoveOtherFile moves a file that is not among [Session.Files], as it is.
func (s *Session) MoveOtherFile(from, to string) {
	s.result.Files = append(s.result.Files, fileChange{From: from, To: to})
}
