package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// The larger repository has scaleFactor times the packages, and may cost these multiples.
const (
	scaleFactor      = 10
	buildGrowthLimit = 12
	editGrowthLimit  = 3
)

// A scalePoint is what one generated repository cost.
type scalePoint struct {
	packages, lines int
	build, edit     cost
}

func runScale(ctx context.Context, args []string) error {
	flags := newCommandLine("scale")
	size := flags.count("packages", 200, 1, "`number` of packages in the smaller repository")
	runs := flags.count("runs", 3, 1, "`number` of builds of each repository")
	edits := flags.count("edits", 40, 0, "`number` of packages to edit in each, 0 for all")
	seed := flags.Uint64("seed", 1, "seed of the generator")
	if err := flags.parse(args, 0); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "gosight-scale-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	machine, err := describeMachine(ctx, dir)
	if err != nil {
		return err
	}

	small, large := &scalePoint{packages: *size}, &scalePoint{packages: *size * scaleFactor}
	for _, point := range []*scalePoint{small, large} {
		progress("generating %d packages", point.packages)
		root := filepath.Join(dir, fmt.Sprint(point.packages))
		if point.lines, err = generateRepository(root, point.packages, *seed); err != nil {
			return err
		}
		if point.build, point.edit, err = measureGenerated(ctx, flags.gosight, root, *runs, *edits); err != nil {
			return err
		}
	}

	t := newTable("measure", small, large, "ratio", "target", "result")
	add := func(name, before, after string, growth, limit float64) {
		t.add(name, before, after, formatRatio(growth), fmt.Sprint("≤ ", limit), verdict(growth, limit))
	}
	add("precise build, empty cache: time", formatTime(small.build.elapsed), formatTime(large.build.elapsed),
		ratio(large.build.elapsed, small.build.elapsed), buildGrowthLimit)
	add("precise build, empty cache: memory", formatMemory(small.build.peak), formatMemory(large.build.peak),
		ratio(large.build.peak, small.build.peak), buildGrowthLimit)
	add("body edit, then `callers`: median time", formatTime(small.edit.elapsed), formatTime(large.edit.elapsed),
		ratio(large.edit.elapsed, small.edit.elapsed), editGrowthLimit)
	fmt.Println(t)
	fmt.Printf("Seed %d. Builds: median of %d.\nMachine: %s.\n", *seed, *runs, machine)
	return nil
}

func (p *scalePoint) String() string {
	return fmt.Sprintf("%d packages, %d lines", p.packages, p.lines)
}

// measureGenerated gives the median cold build and the median edit.
func measureGenerated(ctx context.Context, binary, root string, runs, edits int) (build, edit cost, err error) {
	repo, err := openRepository(ctx, root)
	if err != nil {
		return build, edit, err
	}
	functions, err := sampleFunctions(ctx, repo, edits)
	if err != nil {
		return build, edit, err
	}
	err = withGosight(binary, repo.root, func(g *gosight) error {
		progress("compiling the helper")
		if _, err := g.build(ctx); err != nil {
			return err
		}
		cold := &measure{name: "precise build, empty cache", once: func(ctx context.Context) (cost, error) {
			a, err := g.coldBuild(ctx)
			return a.cost, err
		}}
		if err := interleave(ctx, []*measure{cold}, runs); err != nil {
			return err
		}
		edited, err := measureEdits(ctx, g, functions)
		build, edit = cold.runs.median(), edited.median()
		return err
	})
	return build, edit, err
}
