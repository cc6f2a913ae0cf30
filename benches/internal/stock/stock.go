// Package stock is the baseline that gosight's speed is compared with. The "stock pipeline" builds
// a call graph the way golang.org/x/tools documents it: go/packages with all syntax and tests, then
// SSA for the repository's own packages, then class hierarchy analysis (CHA). A variant builds SSA
// for the dependencies too, and ends in variable type analysis (VTA).
package stock

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/callgraph/cha"
	"golang.org/x/tools/go/callgraph/vta"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"gosight/benches/internal/cmdline"
	"gosight/benches/internal/corpus"
	"gosight/benches/internal/process"
	"gosight/benches/internal/timing"
)

// Subcommand is the hidden subcommand with which this program runs the pipeline in a process of its
// own.
const Subcommand = "stock-pipeline"

// Run runs the pipeline on the repository args[0]. It covers the root's module or workspace, or
// every module if the root has neither. args[1] is "cha" or "vta".
func Run(ctx context.Context, args []string) error {
	if len(args) != 2 {
		return cmdline.UsageError("usage: " + Subcommand + " REPO cha|vta")
	}
	repo, err := corpus.Open(ctx, args[0])
	if err != nil {
		return err
	}
	units := repo.ModuleSets
	if units[0].Dir == repo.Root {
		units = units[:1]
	}
	for _, modules := range units {
		roots, err := modules.Load(ctx, packages.LoadAllSyntax, true)
		if err != nil {
			return err
		}
		for pkg := range packages.Postorder(roots) {
			if err := repo.LoadError(pkg); err != nil {
				return err
			}
		}
		if args[1] == "vta" {
			fmt.Printf("%s: %d functions\n", modules.Dir, len(VTA(roots).Nodes))
			continue
		}
		program, _ := ssautil.Packages(roots, ssa.InstantiateGenerics)
		program.Build()
		fmt.Printf("%s: %d functions\n", modules.Dir, len(cha.CallGraph(program).Nodes))
	}
	return nil
}

// VTA returns the call graph of variable type analysis over packages that are loaded with all syntax.
func VTA(roots []*packages.Package) *callgraph.Graph {
	program, _ := ssautil.AllPackages(roots, ssa.InstantiateGenerics)
	program.Build()
	return vta.CallGraph(ssautil.AllFunctions(program), nil)
}

// VTAMeasure returns a measure that runs the variant with VTA.
func VTAMeasure(root string) *timing.Measure {
	once := func(ctx context.Context) (process.Cost, error) { return runChild(ctx, root, "vta") }
	return &timing.Measure{Name: "stock pipeline: go/packages, SSA, VTA", RunOnce: once}
}

// WarmMeasure runs the pipeline once, untimed, to fill Go's build cache, and returns a measure that
// runs it again.
func WarmMeasure(ctx context.Context, root string) (*timing.Measure, error) {
	once := func(ctx context.Context) (process.Cost, error) { return runChild(ctx, root, "cha") }
	_, err := once(ctx)
	return &timing.Measure{Name: "stock pipeline: go/packages, SSA, CHA", RunOnce: once}, err
}

// runChild runs the pipeline in a child process and returns its cost.
func runChild(ctx context.Context, root, algorithm string) (process.Cost, error) {
	self, err := os.Executable()
	if err != nil {
		return process.Cost{}, err
	}
	_, spent, err := process.Command{Program: self, Args: []string{Subcommand, root, algorithm}, WatchMemory: true}.Run(ctx)
	return spent, err
}
