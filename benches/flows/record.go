// This file records the dynamic calls that tests make. An overlay starts each possible target with
// a call of a hook, which logs each new caller. No line moves, and no file of the repository changes.

package flows

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gosight/benches/internal/cmdline"
	"gosight/benches/internal/corpus"
	"gosight/benches/internal/process"
	"gosight/benches/internal/report"
	"gosight/benches/internal/sets"
)

// hookFile is added to every package, given the package's name and the log's path. Its variables
// have no initialisers, since those of other variables may already call the hook.
const hookFile = `package %s

import (
	benchesFmt "fmt"
	benchesOS "os"
	benchesRuntime "runtime"
	benchesSync "sync"
)

type benchesCall struct {
	caller uintptr
	target string
}

var benchesLock benchesSync.Mutex
var benchesSeen map[benchesCall]bool

func benchesEnter(target string) {
	var callers [1]uintptr
	benchesRuntime.Callers(3, callers[:])
	call := benchesCall{callers[0], target}
	benchesLock.Lock()
	defer benchesLock.Unlock()
	if benchesSeen[call] {
		return
	}
	if benchesSeen == nil {
		benchesSeen = map[benchesCall]bool{}
	}
	benchesSeen[call] = true
	frame, _ := benchesRuntime.CallersFrames([]uintptr{call.caller}).Next()
	if log, err := benchesOS.OpenFile(%q, benchesOS.O_WRONLY|benchesOS.O_APPEND, 0); err == nil {
		benchesFmt.Fprintf(log, "%%s\t%%d\t%%s\n", frame.File, frame.Line, target)
		log.Close()
	}
}
`

// A recorder runs the tests. They are not sandboxed: they have this process's permissions and network.
type recorder struct {
	skip    string
	short   bool
	timeout time.Duration
	file    string // where to keep the recording, or ""
}

// edges returns the recorded edges, and runs the tests unless there is a recording already.
func (r recorder) edges(ctx context.Context, code *source) (sets.Set[edge], error) {
	log, err := r.recording(ctx, code)
	if err != nil {
		return nil, err
	}
	edges := sets.Set[edge]{}
	for line := range strings.Lines(string(log)) {
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); len(fields) == 3 {
			number, _ := strconv.Atoi(fields[1])
			code.addDynamic(edges, code.repo.Relative(fields[0]), number, fields[2])
		}
	}
	if len(edges) == 0 {
		return nil, fmt.Errorf("the tests of %s made no dynamic call", code.repo.Root)
	}
	return edges, nil
}

func (r recorder) recording(ctx context.Context, code *source) ([]byte, error) {
	if corpus.Exists(r.file) {
		report.Progress("reusing %s", r.file)
		return os.ReadFile(r.file)
	}
	scratch, err := os.MkdirTemp("", "gosight-flows-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	logPath := filepath.Join(scratch, "calls")
	if err := os.WriteFile(logPath, nil, 0o600); err != nil {
		return nil, err
	}
	overlay, err := code.writeOverlay(scratch, logPath)
	if err != nil {
		return nil, err
	}
	if err := r.runTests(ctx, code, overlay); err != nil {
		return nil, err
	}
	log, err := os.ReadFile(logPath)
	if err != nil || r.file == "" {
		return log, err
	}
	return log, os.WriteFile(r.file, log, 0o644)
}

// runTests runs the tests with the overlay. A test that fails has still made its calls.
func (r recorder) runTests(ctx context.Context, code *source, overlay string) error {
	skipped, err := regexp.Compile(r.skip)
	if err != nil {
		return cmdline.UsageError(fmt.Sprintf("-skip: %v", err))
	}
	folders := sets.Set[string]{}
	for name := range code.files {
		if strings.HasSuffix(name, "_test.go") && (r.skip == "" || !skipped.MatchString(path.Dir(name))) {
			folders["./"+path.Dir(name)] = true
		}
	}
	report.Progress("running the tests of %d packages", len(folders))
	args := []string{"test", "-overlay=" + overlay, "-vet=off", "-count=1", fmt.Sprint("-short=", r.short), fmt.Sprint("-timeout=", r.timeout)}
	env := []string{"GOWORK=" + code.repo.ModuleSets[0].GoWork}
	stdout, _, err := process.Command{Program: "go", Args: append(args, folders.Without(nil)...), Dir: code.repo.Root, Env: env}.Run(ctx)
	for line := range strings.Lines(string(stdout)) {
		if strings.HasPrefix(line, "FAIL\t") {
			report.Progress("%s", strings.TrimSpace(line))
		}
	}
	if strings.Contains(string(stdout), "[build failed]") || ctx.Err() != nil {
		return err
	}
	return nil
}

// writeOverlay writes the instrumented files and the hooks into scratch, and returns the path of
// the file for go's -overlay flag.
func (s *source) writeOverlay(scratch, logPath string) (string, error) {
	contents := map[string][]byte{}
	hasPlainFile := sets.Set[string]{} // by import path
	for name, f := range s.files {
		hasPlainFile[f.pkgPath] = hasPlainFile[f.pkgPath] || !strings.HasSuffix(name, "_test.go")
	}
	for name, f := range s.files {
		text, err := os.ReadFile(filepath.Join(s.repo.Root, name))
		if err != nil {
			return "", err
		}
		contents[name] = s.instrumented(f, text)
		hookName := "benches_hook.go"
		if !hasPlainFile[f.pkgPath] {
			hookName = "benches_hook_of_" + strings.ReplaceAll(f.pkgName, "_", "") + "0_test.go"
		}
		contents[path.Join(path.Dir(name), hookName)] = fmt.Appendf(nil, hookFile, f.pkgName, logPath)
	}
	replace := map[string]string{}
	for name, text := range contents {
		copyPath := filepath.Join(scratch, fmt.Sprintf("%d.go", len(replace)))
		replace[filepath.Join(s.repo.Root, name)] = copyPath
		if err := os.WriteFile(copyPath, text, 0o600); err != nil {
			return "", err
		}
	}
	text, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return "", err
	}
	overlay := filepath.Join(scratch, "overlay.json")
	return overlay, os.WriteFile(overlay, text, 0o600)
}

// instrumented returns a file's text with a call of the hook in each possible target.
func (s *source) instrumented(f *sourceFile, text []byte) []byte {
	var out []byte
	copied := 0
	for _, b := range f.bodies {
		if !b.isFunc || s.usedValue[b.target] {
			out = fmt.Appendf(append(out, text[copied:b.offset]...), "benchesEnter(%q);", b.target)
			copied = b.offset
		}
	}
	return append(out, text[copied:]...)
}
