// This file makes the kinds of edit after which the servers' first answers are timed.

package mcpspeed

import (
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"

	"gosight/benches/internal/corpus"
)

// An editKind is one way to edit a function's package. Every kind also adds a call of the function to
// its own body, on a line with a given word, which the answer must show.
type editKind int

const (
	bodyEdit editKind = iota
	newFunction
	newFile
	editKindCount
)

func (k editKind) String() string {
	return [...]string{"a body edit", "a new exported function", "a new file with a known import"}[k]
}

// addedPath returns the path of the file that a newFile edit writes.
func addedPath(file corpus.EditableFile) string {
	return filepath.Join(filepath.Dir(file.Path()), "benchesadded.go")
}

func (k editKind) apply(file corpus.EditableFile, word string) error {
	call, _ := selfCall(file)
	if k == bodyEdit {
		return file.Write(file.WithStatement(fmt.Sprintf("if %q == \"\" { %s }", word, call)))
	}
	text := file.WithStatement(fmt.Sprintf("if New%s() == nil { %s }", word, call))
	if k == newFunction {
		return file.Write(fmt.Appendf(text, "\nfunc New%s() error { return nil }\n", word))
	}
	header, err := parser.ParseFile(token.NewFileSet(), "", file.Original, parser.PackageClauseOnly)
	if err != nil {
		return err
	}
	added := fmt.Appendf(nil, "package %s\n\nimport \"errors\"\n\nfunc New%s() error { return errors.New(\"new\") }\n", header.Name, word)
	if err := os.WriteFile(addedPath(file), added, 0o644); err != nil {
		return err
	}
	return file.Write(text)
}
