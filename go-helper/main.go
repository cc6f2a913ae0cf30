// Command helper type-checks Go packages for gosight. It reads one JSON job per
// line of standard input and writes one JSON reply per line of standard output.
//
// A job covers one unit: a package, its test variant (the package plus its
// _test.go files) or its external tests. The reply holds the unit's errors and
// its facts, such as references, calls and method sets. The helper knows no
// framework and keeps no graph: gosight's Rust core schedules the jobs and
// stores the facts.
//
// Start with protocol.go, which defines the messages, and checkUnit in check.go.
//
// Running a job:
//
//	check.go        type-checks a unit and assembles the reply
//	batches.go      checks a very large unit a few files at a time
//	source.go       reads and parses a file, and maps cgo's positions back
//	outline.go      strips function bodies without parsing
//	nesting.go      rewrites code that nests too deeply for go/parser
//	imports.go      loads the packages that a unit imports
//	exportdata      writes and reads the files through which they are imported
//
// Describing symbols and types:
//
//	names.go        symbol ids, such as "net/http::(*Client).Do"
//	typetree.go     canonical text for types
//	typeutil.go     small queries on go/types values
//	methodsets.go   method sets of declared types
//	dependency.go   exported declarations of a dependency
//
// Collecting a file's uses, in one walk of its typed syntax tree:
//
//	usesprotocol.go the rows of the tables
//	walker.go       the walk and its tables
//	refs.go         references, and whether they read or write
//	calls.go        call sites, arguments and function literals
//	assignments.go  each place where a value is assigned, passed or returned
//	conversions.go  the concrete types that those places convert to interfaces
//	locals.go       local variables of function or interface type
//	satisfy.go      members that must match, such as a method and its interface's
//	concurrency.go  go statements, channel operations and panics
//	devirtualize.go concrete targets of interface calls, proved with SSA
//
// Building a file's flow graph, from which gosight finds the targets of dynamic calls:
//
//	flowprotocol.go the rows of the graph
//	flowgraph.go    its nodes and edges while it is built
//	flowdecls.go    declarations and statements; start here
//	flowexprs.go    expressions
//	flowcalls.go    calls, and values handed to other packages
//	flowtypes.go    containers, fields, generics and conversions
//	flowlocals.go   variadic parameters, and local containers that nothing else refers to
//	flowreflect.go  reflection and unsafe
//
// Summarizing data flow:
//
//	summaryprotocol.go the rows of a summary
//	summary.go         builds SSA, and a data-flow graph for each function
//	lowering.go        turns SSA instructions into the nodes of that graph
//
// Comparing two versions of a package's API:
//
//	apicompare.go   runs apidiff and merges in the helper's own findings
//	apisurface.go   the objects that clients can reach
//	apirules.go     changes that apidiff misses or misjudges
//	apigenerics.go  changes to type parameters and type sets
//	typeprinter.go  prints types so that two versions can be compared
//
// With -refactor, the helper makes one refactoring and runs no jobs:
//
//	refactorings.go lists the refactorings, which are the packages in refactor
//	edit            the typed syntax that they read, and the edits that they make
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"gosight/helper/exportdata"
)

// idleBeforeCollection is how long after its last job a helper takes itself to be idle.
const idleBeforeCollection = 100 * time.Millisecond

func main() {
	objects := flag.String("objects", "", "folder that holds export data under its SHA-256")
	scratch := flag.String("scratch", "", "folder for files that are not yet whole, on the same file system")
	ballastBytes := flag.Int("ballast", 0, "bytes that the garbage collector is to count as live")
	isRefactoring := flag.Bool("refactor", false, "make one refactoring, in place of running jobs")
	flag.Parse()

	// The ballast is never touched, so it costs no physical memory. The garbage
	// collector counts it as live, and so runs less often while the heap is small.
	ballast := make([]byte, *ballastBytes)
	// apidiff prints warnings to os.Stdout, where they would corrupt the replies.
	replies := os.Stdout
	os.Stdout = os.Stderr
	store := exportdata.NewStore(*objects, *scratch)
	var err error
	if *isRefactoring {
		err = serveRefactoring(os.Stdin, replies, store)
	} else {
		err = serve(os.Stdin, replies, store)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "helper:", err)
		os.Exit(1)
	}
	runtime.KeepAlive(ballast)
}

// serve starts each job in its own goroutine as soon as it arrives; gosight
// bounds how many are in flight. At the end of the input it returns without
// waiting for running jobs.
func serve(in io.Reader, out io.Writer, store *exportdata.Store) error {
	runner := newJobRunner(store)
	// Jobs read many small files, and Go is slow to hand over the processor of a goroutine that waits for one.
	runtime.GOMAXPROCS(runner.cores + spareJobs)
	var writeMu sync.Mutex
	send := func(message any) {
		line, err := json.Marshal(message)
		if err == nil {
			writeMu.Lock()
			defer writeMu.Unlock()
			_, err = out.Write(append(line, '\n'))
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, "helper:", err)
			os.Exit(1)
		}
	}
	runner.send = send
	send(greeting{Protocol: protocolVersion})

	// A helper that waits for the next edit frees its garbage, so that the next
	// check reuses that memory and does not wait for the kernel to supply more.
	collection := time.AfterFunc(time.Hour, runtime.GC)
	jobs := json.NewDecoder(bufio.NewReaderSize(in, 1<<16))
	for {
		j := new(job)
		if err := jobs.Decode(j); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		store.Register(j.Known)
		collection.Stop()
		go func() {
			send(runner.runRecovering(j))
			if j.Isolate {
				collection.Reset(idleBeforeCollection)
			}
		}()
	}
}

// runRecovering runs a job and turns a panic into a failure reply, so that
// other jobs are not affected.
func (runner *jobRunner) runRecovering(j *job) (r *reply) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n%s", j.Path, cause, debug.Stack())
			r = &reply{Unit: j.Unit, Failure: fmt.Sprint("the type checker panicked: ", cause)}
		}
	}()
	return runner.run(j)
}
