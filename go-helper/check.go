// This file runs one job, a request from gosight: it parses and type-checks a
// unit (a package, the package plus its _test.go files, or its external tests),
// collects the errors and assembles the reply.

package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/semaphore"

	"gosight/helper/edit"
	"gosight/helper/exportdata"
)

// maxProblems bounds the problems reported for one unit. One extra problem is
// kept, so that gosight can see that the list was truncated.
const maxProblems = 10_000

// spareJobs is how many more jobs than cores gosight keeps in flight.
const spareJobs = 2

// A jobRunner holds what the jobs of one process share.
type jobRunner struct {
	fset          *token.FileSet
	store         *exportdata.Store
	importer      *exportdata.Importer // for the jobs that are not isolated
	minBatchBytes int
	cores         int                 // how many batches may run at once
	slots         *semaphore.Weighted // bounds the checks and batches that run at once
	send          func(message any)   // writes a line to gosight
}

func newJobRunner(store *exportdata.Store) *jobRunner {
	fset, cores := token.NewFileSet(), runtime.GOMAXPROCS(0)
	return &jobRunner{
		fset:          fset,
		store:         store,
		importer:      store.NewSharedImporter(fset),
		minBatchBytes: minBatchBytes,
		cores:         cores,
		slots:         semaphore.NewWeighted(int64(cores + spareJobs)),
	}
}

// takeSlots waits until count slots are free, and returns a function that frees them again.
func (runner *jobRunner) takeSlots(count int64) (free func()) {
	// Acquire fails only if its context is cancelled.
	_ = runner.slots.Acquire(context.Background(), count)
	return func() { runner.slots.Release(count) }
}

// A checkedUnit holds a unit's files and the results of type-checking them.
type checkedUnit struct {
	fset     *token.FileSet
	sources  []*sourceFile
	pkg      *types.Package
	info     *types.Info  // nil unless a file has roleFacts or roleSummary
	names    *symbolNamer // gives each object its symbol id
	trees    *typeTrees   // gives each type its canonical text
	problems []problem
}

// run runs a check or an API comparison, and turns any error into a reply.
func (runner *jobRunner) run(j *job) *reply {
	run := runner.checkUnit
	if len(j.Compare) == 2 {
		run = runner.compareAPI
	}
	r, err := run(j)
	var damaged exportdata.DamagedError
	if errors.As(err, &damaged) {
		return &reply{Unit: j.Unit, Damaged: string(damaged)}
	} else if err != nil {
		return &reply{Unit: j.Unit, Failure: err.Error()}
	}
	return r
}

// checkUnit type-checks the job's files. Errors in the Go code are in the
// reply; the error result is for failures to read or write files.
func (runner *jobRunner) checkUnit(j *job) (*reply, error) {
	var sources []*sourceFile
	outlineHash := sha256.New()
	for _, f := range j.Files {
		s, err := readSource(f)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(outlineHash, "%s %d\n", s.name, len(s.outline))
		outlineHash.Write(s.outline)
		sources = append(sources, s)
	}
	r := &reply{Unit: j.Unit, Outline: hex.EncodeToString(outlineHash.Sum(nil))}
	if j.AnnounceOutline {
		runner.send(reply{Unit: j.Unit, AnnouncedOutline: r.Outline})
	}
	needsExport := j.Export && r.Outline != j.KnownOutline

	var result *checkResult
	var err error
	if batches := splitIntoBatches(sources, runner.minBatchBytes); len(batches) > 1 {
		result = runner.checkInBatches(j, sources, batches, needsExport)
	}
	if result == nil {
		defer runner.takeSlots(1)()
		if result, err = runner.check(j, sources, checkOptions{needsExport: needsExport}); err != nil {
			return nil, err
		}
	}
	r.Files, r.Problems, r.DotImports, r.API = result.files, result.problems, result.dotImports, result.api
	if needsExport {
		if r.Export, err = runner.store.Save(result.export); err != nil {
			return nil, err
		}
		if j.PreviousExport != "" && j.PreviousExport != r.Export {
			r.ChangedNames = changedNames(runner.store, j.PreviousExport, r.Export)
		}
	}
	return r, nil
}

type checkOptions struct {
	needsExport bool
	isBatch     bool // see batches.go
}

// A checkResult is what remains of a checkedUnit once its syntax and types are dropped.
type checkResult struct {
	files       []fileReply
	problems    []problem
	dotImports  []string
	api         *dependencyAPI
	export      []byte
	packageUses map[packageUse]bool // only for a batch
}

// check parses and type-checks sources, and collects what the job asks for.
func (runner *jobRunner) check(j *job, sources []*sourceFile, options checkOptions) (*checkResult, error) {
	c := &checkedUnit{fset: runner.fset, sources: sources}
	for _, s := range sources {
		c.report(s.parse(c.fset))
		// All jobs share the file set, which would otherwise keep growing.
		defer c.fset.RemoveFile(s.file)
	}
	imports, importer, err := runner.loadImports(j, sources)
	if err != nil {
		return nil, err
	}
	c.typeCheck(j, imports)
	c.names = newSymbolNamer(c)
	c.trees = newTypeTrees(c.names)

	result := &checkResult{dotImports: c.dotImports()}
	if j.Dependency {
		result.api = c.describeAPI()
	}
	result.files = c.fileReplies()
	result.problems = c.problems
	if options.needsExport {
		result.export = importer.Encode(c.pkg, c.names.ownerOf)
	}
	if options.isBatch && len(c.problems) == 0 {
		result.packageUses = c.packageUses()
	}
	return result, nil
}

// changedNames returns [reply.ChangedNames] for two digests of export data.
func changedNames(store *exportdata.Store, oldExport, newExport string) []string {
	before, oldErr := store.Open(oldExport)
	after, newErr := store.Open(newExport)
	if oldErr != nil || newErr != nil {
		return nil
	}
	return exportdata.ChangedNames(before, after)
}

func (c *checkedUnit) dotImports() []string {
	var paths []string
	for _, s := range c.sources {
		for _, spec := range s.syntax.Imports {
			if path, err := strconv.Unquote(spec.Path.Value); err == nil && spec.Name != nil && spec.Name.Name == "." {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// typeCheck sets c.pkg and c.info, and reports type errors. The keys of imports
// are unit numbers.
func (c *checkedUnit) typeCheck(j *job, imports map[int]*types.Package) {
	if j.Path == "unsafe" {
		c.pkg = types.Unsafe
		return
	}
	config := types.Config{
		GoVersion:        j.GoVersion,
		Sizes:            types.SizesFor("gc", j.Arch),
		IgnoreFuncBodies: j.Dependency,
		FakeImportC:      j.FakeC,
		Error:            c.reportTypeError,
		Importer: edit.ImporterFunc(func(path string) (*types.Package, error) {
			if unit, ok := j.Imports[path]; ok {
				return imports[unit], nil
			}
			return nil, errors.New("not available")
		}),
	}
	if c.hasRole(roleFacts) || c.hasRole(roleSummary) {
		c.info = newInfo(c.sources)
	}
	var files []*ast.File
	for _, s := range c.sources {
		if s.syntax.Name.Name != "" {
			files = append(files, s.syntax)
		}
	}
	c.pkg, _ = config.Check(j.Path, c.fset, files, c.info)
}

func (c *checkedUnit) hasRole(role fileRole) bool {
	return slices.ContainsFunc(c.sources, func(s *sourceFile) bool { return s.Role == role })
}

// newInfo returns a types.Info whose large maps are presized from the length of
// the source text, since growing them costs as much as filling them.
func newInfo(sources []*sourceFile) *types.Info {
	size := 0
	for _, s := range sources {
		size += s.file.Size()
	}
	return &types.Info{
		Types:        make(map[ast.Expr]types.TypeAndValue, size/12),
		Uses:         make(map[*ast.Ident]types.Object, size/18),
		Defs:         make(map[*ast.Ident]types.Object, size/160),
		Selections:   make(map[*ast.SelectorExpr]*types.Selection, size/128),
		Implicits:    map[ast.Node]types.Object{},
		Instances:    map[*ast.Ident]types.Instance{},
		FileVersions: map[*ast.File]string{},
	}
}

// reportTypeError records an error from go/types as a problem. It drops
// continuation errors, such as "\tother declaration of x", which start with a
// tab and only add a position to the preceding error.
func (c *checkedUnit) reportTypeError(err error) {
	var e types.Error
	if !errors.As(err, &e) || strings.HasPrefix(e.Msg, "\t") {
		return
	}
	message := strings.ReplaceAll(e.Msg, "\t", "")
	s := c.sourceAt(e.Pos)
	switch {
	case s == nil:
		c.report(&problem{Message: message, Code: errorCode(e)})
	case s.Role == roleOutline && e.Soft && strings.Contains(message, "imported") && strings.HasSuffix(message, "not used"):
		// The import may be used in the function bodies that were stripped.
	default:
		// Cached replies are shared between checkouts, so messages must not
		// contain directories.
		for _, other := range c.sources {
			message = strings.ReplaceAll(message, other.Path, other.name)
		}
		if strings.HasPrefix(message, "not enough arguments") {
			e.Pos = s.lastArgumentPos(e.Pos)
		}
		p := s.problemAt(e.Pos, message)
		p.Code = errorCode(e)
		c.report(p)
	}
}

// errorCode returns the code of a go/types error, or 0 if this version of Go
// has none. The field is unexported, so it is read by reflection, as
// ErrorCodeStartEnd in golang.org/x/tools/internal/typesinternal does.
func errorCode(err types.Error) int {
	field := reflect.ValueOf(err).FieldByName("go116code")
	if !field.CanInt() {
		return 0
	}
	return int(field.Int())
}

// sourceAt returns the unit's file that contains pos, or nil.
func (c *checkedUnit) sourceAt(pos token.Pos) *sourceFile {
	for _, s := range c.sources {
		if base := token.Pos(s.file.Base()); base <= pos && pos <= base+token.Pos(s.file.Size()) {
			return s
		}
	}
	return nil
}

// report records p, unless p is nil or the list of problems is full.
func (c *checkedUnit) report(p *problem) {
	if p != nil && len(c.problems) <= maxProblems {
		c.problems = append(c.problems, *p)
	}
}

// reportUnresolved reports code that go/types left unresolved without an error,
// such as a selection on an imported value of invalid type. It does nothing if
// the unit already has a problem.
func (c *checkedUnit) reportUnresolved(s *sourceFile, pos token.Pos, message string) {
	if len(c.problems) == 0 {
		c.report(s.problemAt(pos, message))
	}
}

// fileReplies returns, for each file, the references, types or data-flow
// summary that its fileRole asks for. Flow graphs, devirtualization and
// summaries can be made only for a unit without errors.
func (c *checkedUnit) fileReplies() []fileReply {
	replies := make([]fileReply, len(c.sources))
	var walkers []*walker
	for i, s := range c.sources {
		replies[i] = fileReply{Name: s.name, Digest: s.digest, Unparsed: s.unparsed}
		if s.Role == roleFacts {
			w := walkFile(c, s)
			walkers = append(walkers, w)
			replies[i].Uses, replies[i].Types = w.out, c.declaredTypes(s)
		}
	}
	if len(c.problems) == 0 {
		for _, w := range walkers {
			replies[slices.Index(c.sources, w.src)].Flow = buildFlow(w)
		}
		devirtualize(c, walkers)
		if c.hasRole(roleSummary) {
			c.dropNumericLiterals()
			c.summarize(replies)
		}
	}
	return replies
}
