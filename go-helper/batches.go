// This file checks a very large unit in batches of files. Each batch has the
// function bodies of its own files and the outlines of the others. What go/types
// records of a package is some 40 times the size of its source, so batches take
// much less memory, and they run in parallel.
//
// Two kinds of error can involve the bodies of several files: a cycle of
// initialization, and one of instantiation. If the unit may have either, or has
// any other error, it is checked again as a whole.

package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"gosight/helper/scc"
)

// A batch has at least minBatchBytes of source, and batchToOutlines times as
// much as the outlines that every batch must check.
const (
	minBatchBytes   = 1 << 20
	batchToOutlines = 2
)

// slotsPerBatch is how many ordinary checks a batch takes the place of. It needs more
// memory than they do, and a unit that large would otherwise be the last to finish.
const slotsPerBatch = 2

// splitIntoBatches returns the indexes of the files of each batch. Only files with roleFacts are in one.
func splitIntoBatches(sources []*sourceFile, minBytes int) [][]int {
	outlineBytes := 0
	for _, s := range sources {
		outlineBytes += len(s.outline)
	}
	var batches [][]int
	var rest []int
	size := 0
	for i, s := range sources {
		if s.Role == roleFacts {
			rest, size = append(rest, i), size+len(s.text)
		}
		if size >= max(minBytes, batchToOutlines*outlineBytes) {
			batches, rest, size = append(batches, rest), nil, 0
		}
	}
	if len(batches) > 0 {
		batches[len(batches)-1] = append(batches[len(batches)-1], rest...)
	}
	return batches
}

// checkInBatches returns the result of the whole unit, or nil if it must be checked as a whole.
func (runner *jobRunner) checkInBatches(j *job, sources []*sourceFile, batches [][]int, needsExport bool) *checkResult {
	results := make([]*checkResult, len(batches))
	var (
		group     sync.WaitGroup
		hasFailed atomic.Bool
	)
	checkBatch := func(i int) {
		defer func() {
			// The check of the whole unit reports an error or a panic.
			if recover() != nil || results[i] == nil || len(results[i].problems) > 0 {
				hasFailed.Store(true)
			}
		}()
		options := checkOptions{needsExport: needsExport && i == 0, isBatch: true}
		results[i], _ = runner.check(j, withBodiesOf(sources, batches[i]), options)
	}
	pending := make(chan int, len(batches))
	for i := range batches {
		pending <- i
	}
	close(pending)
	for range min(runner.cores, len(batches)) {
		group.Go(func() {
			defer runner.takeSlots(slotsPerBatch)()
			for i := range pending {
				if !hasFailed.Load() {
					checkBatch(i)
				}
			}
		})
	}
	group.Wait()
	if hasFailed.Load() || mayHaveCycleAcross(results) {
		return nil
	}
	for i, batch := range batches {
		for _, file := range batch {
			results[0].files[file] = results[i].files[file]
		}
	}
	return results[0]
}

// withBodiesOf returns copies of the files, of which only those at the given indexes keep their bodies.
func withBodiesOf(sources []*sourceFile, batch []int) []*sourceFile {
	copies := make([]*sourceFile, len(sources))
	for i, s := range sources {
		own := *s
		if !slices.Contains(batch, i) {
			own.text, own.isInOtherBatch, own.Role = s.outline, s.Role == roleFacts, roleOutline
		}
		copies[i] = &own
	}
	return copies
}

// A packageNode is a package-level declaration or a method. A generic type is one node with its methods.
type packageNode struct {
	id string
	// forbidsCycles is set for a variable, a constant and a generic declaration.
	forbidsCycles bool
}

// A packageUse says that one declaration of a unit mentions another.
type packageUse struct{ from, to packageNode }

// mayHaveCycleAcross reports whether the uses of several batches form a cycle that may be an error.
func mayHaveCycleAcross(batches []*checkResult) (found bool) {
	successors, batchesOf := map[packageNode][]packageNode{}, map[packageNode][]int{}
	for i, batch := range batches {
		for use := range batch.packageUses {
			successors[use.from] = append(successors[use.from], use.to)
			if !slices.Contains(batchesOf[use.from], i) {
				batchesOf[use.from] = append(batchesOf[use.from], i)
			}
		}
	}
	next := func(n packageNode) []packageNode { return successors[n] }
	scc.Visit(slices.Collect(maps.Keys(successors)), next, func(component []packageNode) {
		involved, isForbidden := map[int]bool{}, false
		for _, n := range component {
			isForbidden = isForbidden || n.forbidsCycles
			for _, batch := range batchesOf[n] {
				involved[batch] = true
			}
		}
		found = found || isForbidden && len(involved) > 1
	})
	return found
}

// packageUses returns what the declarations in the files with roleFacts mention of their own package.
func (c *checkedUnit) packageUses() map[packageUse]bool {
	type declaration struct {
		syntax ast.Node
		names  []*ast.Ident
	}
	var declarations []declaration // in the order of their positions
	for _, s := range c.sources {
		if s.Role != roleFacts {
			continue
		}
		for _, decl := range s.syntax.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok {
				declarations = append(declarations, declaration{fn, []*ast.Ident{fn.Name}})
			} else if group, ok := decl.(*ast.GenDecl); ok && group.Tok != token.IMPORT {
				for _, spec := range group.Specs {
					declarations = append(declarations, declaration{spec, namesOfSpec(spec)})
				}
			}
		}
	}
	uses := map[packageUse]bool{}
	for ident, obj := range c.info.Uses {
		to, ok := c.packageNodeOf(obj)
		if !ok {
			continue
		}
		i := sort.Search(len(declarations), func(i int) bool { return declarations[i].syntax.End() > ident.Pos() })
		if i == len(declarations) || ident.Pos() < declarations[i].syntax.Pos() {
			continue
		}
		for _, name := range declarations[i].names {
			if from, ok := c.packageNodeOf(c.info.Defs[name]); ok {
				uses[packageUse{from, to}] = true
			}
		}
	}
	return uses
}

// packageNodeOf returns the node of obj, if obj can be part of a cycle of initialization or instantiation.
func (c *checkedUnit) packageNodeOf(obj types.Object) (packageNode, bool) {
	if obj == nil || obj.Pkg() != c.pkg {
		return packageNode{}, false
	}
	fn, isFunc := obj.(*types.Func)
	if isFunc && fn.Origin().Signature().RecvTypeParams().Len() > 0 {
		return c.packageNodeOf(namedOf(fn.Origin().Signature().Recv().Type()).Obj())
	}
	_, isType := obj.(*types.TypeName)
	if !isFunc && obj.Parent() != c.pkg.Scope() {
		return packageNode{}, false
	}
	isGeneric := typeParamsOf(obj).Len() > 0
	if isType && !isGeneric {
		return packageNode{}, false
	}
	return packageNode{id: c.names.id(obj), forbidsCycles: !isFunc || isGeneric}, true
}
