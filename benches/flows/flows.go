// Package flows checks the targets that gosight says flow to dynamic calls, against the calls that the
// repository's tests really make and against x/tools' variable type analysis (VTA).
//
// An edge leads from a top-level declaration of the repository to one of its functions, methods or
// function literals. A pair in which the declaration also calls the target statically is left out
// on all three sides. So is the call of a local variable that only ever holds one literal.
package flows

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/tools/go/packages"

	"gosight/benches/internal/cmdline"
	"gosight/benches/internal/gosight"
	"gosight/benches/internal/report"
	"gosight/benches/internal/sets"
)

// leastRecall is the least share of the recorded edges that must flow.
const leastRecall = 0.995

// A mode is one way of asking gosight.
type mode struct {
	name         string
	build, query []string // flags
}

var modes = []mode{
	{"default", nil, nil},
	{"`--deps`, `--roots main`", []string{"--deps"}, []string{"--roots", "main"}},
}

// Run runs the tool. It returns an error if too few of the recorded edges flow.
func Run(ctx context.Context, flags *cmdline.Flags) error {
	var r recorder
	flags.StringVar(&r.skip, "skip", "", "run no test of the folders whose path from the root matches this `regexp`")
	flags.BoolVar(&r.short, "short", false, "run the tests with -short")
	flags.DurationVar(&r.timeout, "timeout", 2*time.Minute, "time limit of each package's tests")
	flags.StringVar(&r.file, "calls", "", "absolute `path` of the recording to reuse; if it is absent, the tests are run and it is written")
	repo, err := flags.ParseRepository(ctx)
	if err != nil {
		return err
	}
	if r.file != "" && !filepath.IsAbs(r.file) {
		return cmdline.UsageError("-calls must be an absolute path, because go run -C changes the working directory")
	}
	report.Progress("loading the packages")
	roots, err := repo.ModuleSets[0].Load(ctx, packages.LoadAllSyntax, true)
	if err != nil {
		return err
	}
	code, err := indexSource(repo, roots)
	if err != nil {
		return err
	}
	report.Progress("running VTA")
	reference := code.vtaEdges(roots)
	debug.FreeOSMemory()
	recorded, err := r.edges(ctx, code)
	if err != nil {
		return err
	}
	return gosight.WithRunner(flags.Gosight, repo.Root, func(g *gosight.Runner) error {
		return compare(ctx, g, code, recorded, reference)
	})
}

// compare prints a row for VTA and for each mode, and then the recorded edges that do not flow.
func compare(ctx context.Context, g *gosight.Runner, code *source, recorded, reference sets.Set[edge]) error {
	t := report.NewTable("", "edges", "edges / VTA's", "recorded edges among them", "share")
	addRow := func(name string, edges sets.Set[edge]) (missed []edge) {
		missed = slices.DeleteFunc(slices.SortedFunc(maps.Keys(recorded), compareEdges), func(e edge) bool { return edges[e] })
		found := len(recorded) - len(missed)
		t.Add(name, len(edges), report.FormatShare(len(edges), len(reference)),
			fmt.Sprintf("%d of %d", found, len(recorded)), report.FormatShare(found, len(recorded)))
		return missed
	}
	addRow("x/tools' VTA", reference)
	var failure error
	var misses []string
	for _, m := range modes {
		report.Progress("asking gosight: %s", m.name)
		edges, traced, err := code.flowingEdges(ctx, g, m)
		if err != nil {
			return err
		}
		missed := addRow("gosight, "+m.name, edges)
		addRow("the same, `traced` alone", traced)
		for _, e := range missed {
			misses = append(misses, fmt.Sprintf("- not `flows` (%s): %s", m.name, e))
		}
		if float64(len(missed)) > (1-leastRecall)*float64(len(recorded)) {
			failure = fmt.Errorf("%s: %d of %d recorded edges do not flow", m.name, len(missed), len(recorded))
		}
	}
	fmt.Println(t)
	for _, line := range misses {
		fmt.Println(line)
	}
	return failure
}
