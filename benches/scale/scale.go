// Package scale measures how gosight's cost grows with the size of a repository. It generates two
// modules, one with ten times the packages of the other, and compares their cold builds and the
// time of a callers query after an edit. It does the same for code that is wide or deep in one way
// (shapes.go).
package scale

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"gosight/benches/internal/cmdline"
	"gosight/benches/internal/corpus"
	"gosight/benches/internal/gosight"
	"gosight/benches/internal/process"
	"gosight/benches/internal/report"
	"gosight/benches/internal/stats"
	"gosight/benches/internal/timing"
)

// The larger repository has scaleFactor times the packages. The limits are the most that the cost
// of a build and of an edit may be multiplied by.
const (
	scaleFactor      = 10
	buildGrowthLimit = 12
	editGrowthLimit  = 1.5
	shapeGrowthLimit = 15
)

// A scalePoint is the size of one generated repository, with its median costs.
type scalePoint struct {
	packages, lines int
	build, edit     process.Cost
}

// Run runs the tool and prints its table. A missed target is shown in the table and is not an
// error.
func Run(ctx context.Context, flags *cmdline.Flags) error {
	size := flags.Count("packages", 200, 1, "`number` of packages in the smaller repository")
	runs := flags.Count("runs", 3, 1, "`number` of builds of each repository")
	edits := flags.Count("edits", 40, 0, "`number` of packages to edit in each, 0 for all")
	seed := flags.Uint64("seed", 1, "seed of the generator")
	if err := flags.ParseOperands(0); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "gosight-scale-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	small, large := &scalePoint{packages: *size}, &scalePoint{packages: *size * scaleFactor}
	for _, point := range []*scalePoint{small, large} {
		report.Progress("generating %d packages", point.packages)
		root := filepath.Join(dir, fmt.Sprint(point.packages))
		if point.lines, err = generateRepository(root, point.packages, *seed); err != nil {
			return err
		}
		if point.build, point.edit, err = measureGenerated(ctx, flags.Gosight, root, *runs, *edits); err != nil {
			return err
		}
	}

	t := report.NewTable("measure", small, large, "ratio", "target", "result")
	add := func(name, before, after string, growth, limit float64) {
		t.Add(name, before, after, report.FormatRatio(growth), fmt.Sprint("≤ ", limit), report.Verdict(growth, limit))
	}
	add("precise build, empty cache: time", report.FormatTime(small.build.Elapsed), report.FormatTime(large.build.Elapsed),
		stats.Ratio(large.build.Elapsed, small.build.Elapsed), buildGrowthLimit)
	add("precise build, empty cache: memory", report.FormatMemory(small.build.Peak), report.FormatMemory(large.build.Peak),
		stats.Ratio(large.build.Peak, small.build.Peak), buildGrowthLimit)
	add("body edit, then `callers`: median time", report.FormatTime(small.edit.Elapsed), report.FormatTime(large.edit.Elapsed),
		stats.Ratio(large.edit.Elapsed, small.edit.Elapsed), editGrowthLimit)
	fmt.Println(t)
	shapeTable, err := measureShapes(ctx, flags.Gosight, dir, *runs)
	if err != nil {
		return err
	}
	fmt.Println(shapeTable)
	fmt.Printf("Seed %d. Builds: median of %d.\n", *seed, *runs)
	return report.PrintMachine(ctx, dir)
}

func (p *scalePoint) String() string {
	return fmt.Sprintf("%d packages, %d lines", p.packages, p.lines)
}

// measureGenerated returns the median cost of a cold build of the repository at root, and of a
// callers query after an edit.
func measureGenerated(ctx context.Context, binary, root string, runs, edits int) (build, edit process.Cost, err error) {
	repo, err := corpus.Open(ctx, root)
	if err != nil {
		return build, edit, err
	}
	functions, err := corpus.SampleFunctions(ctx, repo, edits)
	if err != nil {
		return build, edit, err
	}
	err = gosight.WithRunner(binary, repo.Root, func(g *gosight.Runner) error {
		report.Progress("compiling the helper")
		if _, err := g.Build(ctx); err != nil {
			return err
		}
		cold := &timing.Measure{Name: "precise build, empty cache", RunOnce: func(ctx context.Context) (process.Cost, error) {
			a, err := g.ColdBuild(ctx)
			return a.Cost, err
		}}
		if err := timing.Interleave(ctx, []*timing.Measure{cold}, runs); err != nil {
			return err
		}
		edited, err := timing.CallersAfterEdits(ctx, g, functions)
		build, edit = cold.Runs.Median(), edited.Median()
		return err
	})
	return build, edit, err
}
