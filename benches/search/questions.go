// This file turns commits into questions with known answers.

package search

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strings"

	"gosight/benches/internal/corpus"
)

// maxChangedFiles leaves out sweeping commits, for which nearly any answer would be right.
const maxChangedFiles = 10

// A question is a commit's subject, with the names of the functions that it changed, by file.
type question struct {
	commit, subject string
	changed         map[string][]string
}

// isOwnCode reports whether a path is a Go file that is no test, test data or vendored code.
func isOwnCode(file string) bool {
	folders := strings.Split(path.Dir(file), "/")
	return path.Ext(file) == ".go" && !strings.HasSuffix(file, "_test.go") &&
		!slices.Contains(folders, "vendor") && !slices.Contains(folders, "testdata")
}

// lastQuestions returns the newest n commits, other than merges, that change an existing function.
func lastQuestions(ctx context.Context, clone corpus.Clone, n int) ([]question, error) {
	log, err := clone.Git(ctx, "log", "--no-merges", "--min-parents=1", "--format=%H %s", "HEAD")
	if err != nil {
		return nil, err
	}
	var questions []question
	for line := range strings.Lines(log) {
		if len(questions) == n {
			break
		}
		var q question
		q.commit, q.subject, _ = strings.Cut(strings.TrimSpace(line), " ")
		if q.changed, err = changedIn(ctx, clone, q.commit); err != nil {
			return nil, err
		}
		if len(q.changed) > 0 && len(q.changed) <= maxChangedFiles {
			questions = append(questions, q)
		}
	}
	return questions, nil
}

// changedIn returns the functions that a commit changed in or deleted from the files that it modified.
func changedIn(ctx context.Context, clone corpus.Clone, commit string) (map[string][]string, error) {
	files, err := clone.Git(ctx, "diff", "--name-only", "-z", "--no-renames", "--diff-filter=M", commit+"^", commit)
	if err != nil {
		return nil, err
	}
	changed := map[string][]string{}
	for file := range strings.SplitSeq(files, "\x00") {
		if !isOwnCode(file) {
			continue
		}
		before, err := clone.Git(ctx, "show", commit+"^:"+file)
		if err != nil {
			return nil, err
		}
		after, err := clone.Git(ctx, "show", commit+":"+file)
		if err != nil {
			return nil, err
		}
		if names := changedFunctions(before, after); len(names) > 0 {
			changed[file] = names
		}
	}
	return changed, nil
}

// changedFunctions returns the sorted names of the functions of before whose text is not in after.
// A doc comment is no part of the text. A generated file has no functions.
func changedFunctions(before, after string) []string {
	var names []string
	now := functionTexts(after)
	for name, text := range functionTexts(before) {
		if now[name] != text {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func functionTexts(source string) map[string]string {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", source, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil || ast.IsGenerated(file) {
		return nil
	}
	texts := map[string]string{}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			texts[corpus.DeclaredName(fn)] += source[fset.Position(fn.Pos()).Offset:fset.Position(fn.End()).Offset]
		}
	}
	return texts
}
