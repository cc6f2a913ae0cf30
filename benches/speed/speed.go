// Package speed measures the time and memory of gosight's builds and of a callers query, beside the
// stock pipeline (go/packages, SSA and CHA), gopls, scip-go and rg.
//
// Every figure is of a whole process. Builds and peers run in interleaved rounds, and every build
// must give the same graph fingerprint. The query is timed on an unchanged tree, after an edit of
// one function body in each sampled package, and after other kinds of edit in the packages of the
// most called functions.
package speed

import (
	"context"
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

// The targets, as ratios to the stock pipeline.
var (
	coldBuildTarget = timing.Target{Time: 0.5, Memory: 0.2}
	editTarget      = timing.Target{Time: 1.0 / 100}
	newCodeTarget   = timing.Target{Time: 1.0 / 50}
	impactTarget    = timing.Target{Time: 1.0 / 100}
	planTarget      = timing.Target{Time: 1.0 / 40}
	worktreeTarget  = timing.Target{Time: 1.0 / 10}
	unchangedTarget = timing.Target{Time: 1.0 / 250}
)

// Run runs the tool and prints its table. A missed target is shown in the table and is not an
// error.
func Run(ctx context.Context, flags *cmdline.Flags) error {
	runs := flags.Count("runs", 3, 1, "`number` of runs of each build and peer")
	sampled := flags.Count("packages", 40, 0, "`number` of packages to edit and ask about, 0 for all")
	muchUsed := flags.Count("much-used", 8, 1, "`number` of much-used packages to add declarations and files to")
	withLimits := flags.Bool("memory-limits", true, "also time builds with limits on memory")
	withPeers := flags.Bool("peers", true, "also time gopls, scip-go and rg")
	repo, err := flags.ParseRepository(ctx)
	if err != nil {
		return err
	}
	functions, err := corpus.SampleFunctions(ctx, repo, *sampled)
	if err != nil {
		return err
	}
	return gosight.WithRunner(flags.Gosight, repo.Root, func(g *gosight.Runner) error {
		report.Progress("compiling the helper and warming Go's build cache")
		first, err := g.Build(ctx)
		if err != nil {
			return err
		}
		baseline, err := stock.WarmMeasure(ctx, repo.Root)
		if err != nil {
			return err
		}
		popular, err := mostCalled(ctx, g, functions)
		if err != nil {
			return err
		}
		unchanged, err := measureUnchanged(ctx, g, functions)
		if err != nil {
			return err
		}
		edits, err := timing.CallersAfterEdits(ctx, g, functions)
		if err != nil {
			return err
		}
		otherEdits, err := measureEditsAndQuestions(ctx, g, functions, *muchUsed)
		if err != nil {
			return err
		}
		builds := append([]*timing.Measure{baseline}, buildMeasures(g, first.State.Fingerprint, *withLimits)...)
		var others []*timing.Measure
		if *withPeers {
			others = peerMeasures(ctx, g, popular)
		}
		if err := timing.Interleave(ctx, append(builds, others...), *runs); err != nil {
			return err
		}

		t := stock.NewTable(baseline.Runs.Median())
		t.AddMeasures(builds)
		t.AddCost(fmt.Sprintf("gosight: body edit, then `callers`, median of %d packages", len(edits)), edits.Median(), editTarget)
		t.AddCost("gosight: body edit, then `callers`, 90th percentile", edits.Quantile(0.9), timing.Target{})
		t.AddCost(fmt.Sprintf("gosight: `callers`, unchanged tree, median of %d runs", len(unchanged)), unchanged.Median(), unchangedTarget)
		t.AddMeasures(otherEdits)
		t.AddMeasures(others)
		fmt.Println(t)
		fmt.Printf("Builds and peers: median of %d, interleaved. Memory is the peak resident sum over the process tree.\n", *runs)
		fmt.Printf("Every build gave the graph fingerprint `%.12s`.\n", first.State.Fingerprint)
		if *withPeers {
			fmt.Printf("gopls and rg looked for `%s`.\n", popular.ID)
		}
		return report.PrintMachine(ctx, repo.Root)
	})
}

// buildMeasures returns the measures of gosight's builds, each of which must produce the given
// graph fingerprint. They must run in order: --max-memory is half of the first build's peak, and
// the last build uses the cache that the others fill.
func buildMeasures(g *gosight.Runner, fingerprint string, withLimits bool) []*timing.Measure {
	sameGraph := func(a gosight.Answer, err error) (process.Cost, error) {
		if err == nil && (fingerprint == "" || a.State.Fingerprint != fingerprint) {
			err = fmt.Errorf("the graph fingerprint is %q, and the first build's was %q", a.State.Fingerprint, fingerprint)
		}
		return a.Cost, err
	}
	cold := &timing.Measure{Name: "gosight: precise build, empty cache", Target: coldBuildTarget}
	cold.RunOnce = func(ctx context.Context) (process.Cost, error) { return sameGraph(g.ColdBuild(ctx)) }

	low := &timing.Measure{Name: "gosight: the same with `--memory-mode low`"}
	low.RunOnce = func(ctx context.Context) (process.Cost, error) {
		return sameGraph(g.ColdBuild(ctx, "--memory-mode", "low"))
	}

	limited := &timing.Measure{Name: "gosight: the same with `--max-memory`"}
	limited.RunOnce = func(ctx context.Context) (process.Cost, error) {
		half := cold.Runs[0].Peak / 2 >> 20
		if half == 0 {
			limited.Optional = true
			return process.Cost{}, errors.New("no peak was measured to take half of")
		}
		limit := fmt.Sprintf("%dMiB", half)
		limited.Name = "gosight: the same with `--max-memory " + limit + "`"
		return sameGraph(g.ColdBuild(ctx, "--max-memory", limit))
	}

	warm := &timing.Measure{Name: "gosight: precise build, warm cache, no graph"}
	warm.RunOnce = func(ctx context.Context) (process.Cost, error) {
		if err := g.DropGraph(); err != nil {
			return process.Cost{}, err
		}
		return sameGraph(g.Build(ctx))
	}
	if !withLimits {
		return []*timing.Measure{cold, warm}
	}
	return []*timing.Measure{cold, low, limited, warm}
}
