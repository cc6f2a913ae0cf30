// This file reads and parses one Go file of a job (a request to type-check).
// For a file that cgo has translated, it also maps positions back to the file
// that the user wrote.

package main

import (
	"bytes"
	"cmp"
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gosight/helper/exportdata"
)

// A sourceFile is one file of a job, with its text and its syntax tree.
type sourceFile struct {
	jobFile
	name    string // base name of the user's file
	digest  string // SHA-256 of the user's file
	text    []byte // the text to parse; nil after parsing
	outline []byte // the text without function bodies; nil after parsing
	syntax  *ast.File
	file    *token.File
	// preCgoLines holds the lines of the user's file if cgo translated it, and
	// is otherwise nil.
	preCgoLines [][]byte
	unparsed    bool // the file has a syntax error
	// isInOtherBatch is set if the file has roleOutline only because another batch has its bodies.
	isInOtherBatch bool
}

// hasFacts reports whether the job asks for the file's facts.
func (s *sourceFile) hasFacts() bool { return s.Role == roleFacts || s.isInOtherBatch }

// readSource reads a job's file and computes its outline and digest.
func readSource(f jobFile) (*sourceFile, error) {
	text, err := os.ReadFile(f.Path)
	if err != nil {
		return nil, err
	}
	s := &sourceFile{jobFile: f, name: filepath.Base(f.Path), text: text, outline: outline(text)}
	if f.Source != "" {
		if text, err = os.ReadFile(f.Source); err != nil {
			return nil, err
		}
		s.name, s.preCgoLines = filepath.Base(f.Source), bytes.Split(text, []byte("\n"))
	}
	s.digest = exportdata.Digest(text)
	if f.Role == roleOutline {
		s.text = s.outline
	}
	return s, nil
}

// maxReparses bounds how many times a file that nests too deeply is simplified
// and parsed again.
const maxReparses = 16

// parse sets s.syntax to whatever the parser recovers, and returns the first
// syntax error or nil.
//
// If the file exceeds go/parser's nesting limit, parse retries: first without
// redundant parentheses, then without each offending function body or
// declaration. Code that is dropped is reported as a problem.
func (s *sourceFile) parse(fset *token.FileSet) *problem {
	var nestingProblem *problem
	text := s.text
	s.text, s.outline = nil, nil
	for round := 0; ; round++ {
		var err error
		s.syntax, err = parser.ParseFile(fset, s.Path, text, parser.SkipObjectResolution)
		s.file = fset.File(s.syntax.FileStart)
		if err == nil {
			return nestingProblem
		}
		var list scanner.ErrorList
		if !errors.As(err, &list) || len(list) == 0 {
			s.unparsed = true
			return &problem{File: s.name, Message: "syntax error"}
		}
		tooDeep := slices.IndexFunc(list, func(e *scanner.Error) bool { return strings.HasPrefix(e.Msg, "exceeded max nesting") })
		if tooDeep < 0 || round == maxReparses {
			s.unparsed = true
			return s.problemAt(s.file.Pos(list[0].Pos.Offset), "syntax error: "+list[0].Msg)
		}
		if round == 0 {
			text = withoutDoubledParentheses(text)
		} else {
			offset := list[tooDeep].Pos.Offset
			nestingProblem = cmp.Or(nestingProblem, s.problemAt(s.file.Pos(offset), "this nests too deeply for go/parser, and is left out"))
			text = withoutCodeAt(text, offset)
		}
		fset.RemoveFile(s.file)
	}
}

// problemAt returns a problem at pos. It has no line or column if only the
// file's outline was parsed, since positions in an outline are not those of the
// file.
func (s *sourceFile) problemAt(pos token.Pos, message string) *problem {
	p := &problem{File: s.name, Message: message}
	if s.Role != roleOutline {
		p.Line, p.Column = s.position(pos)
	}
	return p
}

// lastArgumentPos returns the position of the last argument of the call whose
// closing parenthesis is at end, or of the call if it has no arguments. The
// compiler reports "not enough arguments" there, whereas go/types reports it at
// end.
func (s *sourceFile) lastArgumentPos(end token.Pos) token.Pos {
	at := end
	ast.Inspect(s.syntax, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok && call.Rparen == end {
			if at = call.Pos(); len(call.Args) > 0 {
				at = call.Args[len(call.Args)-1].Pos()
			}
		}
		return node != nil && node.Pos() <= end && end <= node.End()
	})
	return at
}

// position returns the line and column of pos. It ignores //line directives
// except in cgo's output, where they point back to the user's file.
func (s *sourceFile) position(pos token.Pos) (line, column int) {
	p := s.file.PositionFor(pos, s.preCgoLines != nil)
	return p.Line, max(p.Column, 1)
}

// locate returns the position of an identifier in the user's file, and whether
// it was found. cgo moves the arguments of C calls and marks their positions
// only roughly, so in a cgo file locate searches the user's text for the name,
// on the marked line and the next few.
func (s *sourceFile) locate(id *ast.Ident) (line, column int, ok bool) {
	line, column = s.position(id.Pos())
	if s.preCgoLines == nil {
		return line, column, true
	}
	for l := line; l >= 1 && l <= len(s.preCgoLines) && l < line+8; l++ {
		if found := nearestWord(s.preCgoLines[l-1], id.Name, column-1); found >= 0 {
			return l, found + 1, true
		}
		column = 1
	}
	return 0, 0, false
}

// nearestWord returns the offset in line of the whole-word occurrence of word
// that is closest to the offset near, or -1 if there is none.
func nearestWord(line []byte, word string, near int) int {
	best := -1
	for at := 0; at+len(word) <= len(line); at++ {
		end := at + len(word)
		whole := (at == 0 || !isWordByte(line[at-1])) && (end == len(line) || !isWordByte(line[end]))
		if whole && string(line[at:end]) == word && (best < 0 || max(at-near, near-at) < max(best-near, near-best)) {
			best = at
		}
	}
	return best
}
