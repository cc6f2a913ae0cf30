// This file times the first answer after edits that change a package's API or files, and the
// questions that read the whole graph.

package speed

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"

	"gosight/benches/internal/corpus"
	"gosight/benches/internal/gosight"
	"gosight/benches/internal/report"
	"gosight/benches/internal/sets"
	"gosight/benches/internal/timing"
)

// measureEditsAndQuestions returns the finished measures of everything but builds and body edits.
func measureEditsAndQuestions(ctx context.Context, g *gosight.Runner, sampled []corpus.Function, packages int) ([]*timing.Measure, error) {
	muchUsed, err := muchUsedFunctions(ctx, g, packages)
	if err != nil {
		return nil, err
	}
	edits := editMeasures{
		function:  &timing.Measure{Name: "gosight: new exported function, then `callers`", Target: newCodeTarget},
		signature: &timing.Measure{Name: "gosight: a changed signature, then `callers`"},
		added:     &timing.Measure{Name: "gosight: new file with a known import, then `callers`", Target: newCodeTarget},
		deleted:   &timing.Measure{Name: "gosight: a deleted file, then `callers`"},
	}
	for _, fn := range muchUsed {
		report.Progress("editing the package of %s", fn.ID)
		if err := edits.add(ctx, g, fn); err != nil {
			return nil, err
		}
	}
	measures := []*timing.Measure{edits.function, edits.signature, edits.added, edits.deleted}
	for _, question := range []struct {
		command string
		target  timing.Target
	}{{"impact", impactTarget}, {"plan", planTarget}} {
		m, err := measureQuestion(ctx, g, question.command, sampled)
		if err != nil {
			return nil, err
		}
		m.Target = question.target
		measures = append(measures, m)
	}
	return append(measures, measureCheckouts(ctx, g, muchUsed[0])...), nil
}

// muchUsedFunctions returns the most called exported function of each of the n packages that have the most called ones.
func muchUsedFunctions(ctx context.Context, g *gosight.Runner, n int) ([]corpus.Function, error) {
	rows, err := g.Rows(ctx, "hotspot")
	if err != nil {
		return nil, err
	}
	var functions []corpus.Function
	folders := sets.Set[string]{}
	for _, row := range rows {
		path := filepath.Join(g.Root, row.File)
		if folders[filepath.Dir(path)] || !token.IsExported(corpus.ShortName(row.ID)) {
			continue
		}
		inFile, err := corpus.FunctionsIn("", path)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(inFile, func(fn corpus.Function) bool { return fn.NamePos.Line == row.Line }); i >= 0 {
			inFile[i].ID, folders[filepath.Dir(path)] = row.ID, true
			if functions = append(functions, inFile[i]); len(functions) == n {
				break
			}
		}
	}
	if len(functions) == 0 {
		return nil, errors.New("no exported function has a caller")
	}
	return functions, nil
}

type editMeasures struct{ function, signature, added, deleted *timing.Measure }

// add makes each kind of edit in the package of fn, and undoes them all. Every name is random, so no cache has the result.
func (e editMeasures) add(ctx context.Context, g *gosight.Runner, fn corpus.Function) (err error) {
	file, err := corpus.ReadEditable(fn)
	if err != nil {
		return err
	}
	header, err := parser.ParseFile(token.NewFileSet(), "", file.Original, parser.PackageClauseOnly)
	if err != nil {
		return err
	}
	newFile := filepath.Join(filepath.Dir(file.Path()), "benches"+rand.Text()+".go")
	defer func() {
		err = errors.Join(err, file.Restore(), os.RemoveAll(newFile))
		_, refreshErr := g.Ask(ctx, false, "callers", fn.ID)
		err = errors.Join(err, refreshErr)
	}()
	// timed records the time of the answer after an edit, whose error is given. m may be nil.
	timed := func(m *timing.Measure, editErr error) error {
		if editErr != nil {
			return editErr
		}
		spent, err := timing.Callers(ctx, g, fn, "succeeded")
		if m != nil {
			m.Runs = append(m.Runs, spent)
		}
		return err
	}
	name := "New" + rand.Text()
	withFunction := func(parameters string) []byte {
		return fmt.Appendf(slices.Clone(file.Original), "\nfunc %s(%s) {}\n", name, parameters)
	}
	newCode := fmt.Appendf(nil, "package %s\n\nimport \"errors\"\n\nfunc %sError() error { return errors.New(\"new\") }\n", header.Name, name)
	if err := timed(e.function, file.Write(withFunction(""))); err != nil {
		return err
	}
	if err := timed(e.added, os.WriteFile(newFile, newCode, 0o644)); err != nil {
		return err
	}
	if err := timed(e.signature, file.Write(withFunction("int"))); err != nil {
		return err
	}
	return timed(e.deleted, os.Remove(newFile))
}

// measureQuestion times a command for each function on the unchanged tree. A first run, which is not
// timed, makes what the command keeps in the cache.
func measureQuestion(ctx context.Context, g *gosight.Runner, command string, functions []corpus.Function) (*timing.Measure, error) {
	report.Progress("timing %s", command)
	m := &timing.Measure{Name: fmt.Sprintf("gosight: `%s`, unchanged tree", command)}
	for _, fn := range functions {
		if _, err := g.Ask(ctx, false, command, fn.ID); err != nil {
			return nil, err
		}
		a, err := g.Ask(ctx, false, command, fn.ID)
		if err != nil {
			return nil, err
		}
		m.Runs = append(m.Runs, a.Cost)
	}
	return m, nil
}
