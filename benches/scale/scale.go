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
	root            string
	build, edit     process.Cost
}

// Run runs the tool and prints its table. A missed target is shown in the table and is not an
// error.
func Run(ctx context.Context, flags *cmdline.Flags) error {
	size := flags.Count("packages", 200, 1, "`number` of packages in the smaller repository")
	runs := flags.Count("runs", 3, 1, "`number` of builds of each repository")
	edits := flags.Count("edits", 40, 0, "`number` of packages to edit in each, 0 for as many as the smaller has")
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
		point.root = filepath.Join(dir, fmt.Sprint(point.packages))
		if point.lines, err = generateRepository(point.root, point.packages, *seed); err != nil {
			return err
		}
	}
	err = gosight.WithRunner(flags.Gosight, small.root, func(inSmall *gosight.Runner) error {
		return gosight.WithRunner(flags.Gosight, large.root, func(inLarge *gosight.Runner) error {
			return measureInTurns(ctx, []*scalePoint{small, large}, []*gosight.Runner{inSmall, inLarge}, *runs, *edits)
		})
	})
	if err != nil {
		return err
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

// measureInTurns sets each point's median cost of a cold build, and of a callers query after an
// edit. The points take turns, so that a change in the machine's speed affects them alike.
func measureInTurns(ctx context.Context, points []*scalePoint, runners []*gosight.Runner, runs, edits int) error {
	var builds []*timing.Measure
	var functions [][]corpus.Function
	for _, g := range runners {
		repo, err := corpus.Open(ctx, g.Root)
		if err != nil {
			return err
		}
		sample, err := corpus.SampleFunctions(ctx, repo, edits)
		if err != nil {
			return err
		}
		report.Progress("compiling the helper")
		if _, err := g.Build(ctx); err != nil {
			return err
		}
		functions = append(functions, sample)
		builds = append(builds, &timing.Measure{Name: "precise build, empty cache", RunOnce: func(ctx context.Context) (process.Cost, error) {
			a, err := g.ColdBuild(ctx)
			return a.Cost, err
		}})
	}
	if err := timing.Interleave(ctx, builds, runs); err != nil {
		return err
	}
	edited := make([]timing.Costs, len(points))
	for turn := range len(functions[0]) {
		for i, g := range runners {
			spent, err := timing.CallersAfterEdits(ctx, g, functions[i][turn:turn+1])
			if err != nil {
				return err
			}
			edited[i] = append(edited[i], spent...)
		}
	}
	for i, point := range points {
		point.build, point.edit = builds[i].Runs.Median(), edited[i].Median()
	}
	return nil
}
