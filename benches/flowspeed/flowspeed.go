// Package flowspeed measures the time and memory of solving type flow, beside go/packages with SSA
// and variable type analysis (VTA).
//
// A first solve starts from an empty cache, and includes the build. An edit adds a statement to a
// sampled function, and impact is then asked about that function, as a whole process.
package flowspeed

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"gosight/benches/internal/cmdline"
	"gosight/benches/internal/corpus"
	"gosight/benches/internal/gosight"
	"gosight/benches/internal/process"
	"gosight/benches/internal/report"
	"gosight/benches/internal/stock"
	"gosight/benches/internal/timing"
)

var (
	solveTarget = timing.Target{Time: 0.5, Memory: 0.3}
	editTarget  = timing.Target{Time: 1.0 / 50}
)

// An editKind is a statement to add, with a verb for a random text.
type editKind struct {
	name, statement string
	target          timing.Target
}

var editKinds = []editKind{
	{"a body edit", "_ = %q", editTarget},
	{"an edit that adds a dynamic call", "{ var f func(); f = func() { _ = %q }; f() }", timing.Target{}},
}

// Run runs the tool and prints its table. A missed target is shown in the table and is not an error.
func Run(ctx context.Context, flags *cmdline.Flags) error {
	n := flags.Count("n", 9, 1, "`number` of edits of each kind")
	runs := flags.Count("runs", 3, 1, "`number` of first solves, and of runs of the stock pipeline")
	repo, err := flags.ParseRepository(ctx)
	if err != nil {
		return err
	}
	functions, err := corpus.SampleFunctions(ctx, repo, *n)
	if err != nil {
		return err
	}
	// The first build compiles gosight's helper and fills Go's build cache, and is not timed.
	return gosight.WithGraph(ctx, flags.Gosight, repo.Root, func(g *gosight.Runner) error {
		baseline := stock.VTAMeasure(repo.Root)
		measures := []*timing.Measure{baseline, firstSolve(g, functions[0]), firstSolve(g, functions[0], "--deps")}
		if err := timing.Interleave(ctx, measures, *runs); err != nil {
			return err
		}
		t := stock.NewTable(baseline.Runs.Median())
		t.AddMeasures(measures)
		for _, buildFlags := range [][]string{nil, {"--deps"}} {
			if _, err := buildAndSolve(ctx, g, functions[0], buildFlags); err != nil {
				return err
			}
			for _, kind := range editKinds {
				costs, err := impactAfterEdits(ctx, g, functions, kind.statement)
				if err != nil {
					return err
				}
				t.AddCost(fmt.Sprintf("gosight%s: %s, then `impact`", withFlags(buildFlags), kind.name), costs.Median(), kind.target)
			}
		}
		fmt.Println(t)
		fmt.Printf("Medians of %d runs, and of %d edits.\n", *runs, len(functions))
		return report.PrintMachine(ctx, repo.Root)
	})
}

func withFlags(buildFlags []string) string {
	if len(buildFlags) == 0 {
		return ""
	}
	return " with `" + buildFlags[0] + "`"
}

func firstSolve(g *gosight.Runner, fn corpus.Function, buildFlags ...string) *timing.Measure {
	once := func(ctx context.Context) (process.Cost, error) {
		built, err := g.ColdBuild(ctx, buildFlags...)
		if err != nil {
			return process.Cost{}, err
		}
		asked, err := g.Ask(ctx, true, "impact", fn.ID)
		return process.Cost{Elapsed: built.Cost.Elapsed + asked.Cost.Elapsed, Peak: max(built.Cost.Peak, asked.Cost.Peak)}, err
	}
	name := fmt.Sprintf("gosight%s: a cold build, then `impact`", withFlags(buildFlags))
	return &timing.Measure{Name: name, RunOnce: once, Target: solveTarget}
}

func buildAndSolve(ctx context.Context, g *gosight.Runner, fn corpus.Function, buildFlags []string) (gosight.Answer, error) {
	if a, err := g.Build(ctx, buildFlags...); err != nil {
		return a, err
	}
	return g.Ask(ctx, false, "impact", fn.ID)
}

func impactAfterEdits(ctx context.Context, g *gosight.Runner, functions []corpus.Function, statement string) (timing.Costs, error) {
	var costs timing.Costs
	for _, fn := range functions {
		file, err := corpus.ReadEditable(fn)
		if err != nil {
			return nil, err
		}
		var a gosight.Answer
		if err = file.Write(file.WithStatement(fmt.Sprintf(statement, rand.Text()))); err == nil {
			a, err = g.Ask(ctx, false, "impact", fn.ID)
		}
		if err := errors.Join(err, file.Restore()); err != nil {
			return nil, err
		}
		// The refresh that undoes the edit is not part of the next one.
		if _, err := g.Ask(ctx, false, "stats"); err != nil {
			return nil, err
		}
		costs = append(costs, a.Cost)
		report.Progress("%s: %s", fn.ID, report.FormatTime(a.Cost.Elapsed))
	}
	return costs, nil
}
