// This file generates modules that are large in one way, such as in the implementers of one
// interface, and measures how the cost of questions about them grows.

package scale

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gosight/benches/internal/gosight"
	"gosight/benches/internal/process"
	"gosight/benches/internal/report"
	"gosight/benches/internal/stats"
	"gosight/benches/internal/timing"
)

// A shape is a kind of module, and the questions whose cost could grow faster than it does.
type shape struct {
	name      string
	size      int                           // of the smaller module
	files     func(n int) map[string]string // the Go files for a size, by path
	questions []string
}

var shapes = []shape{
	{"implementers and calls of one interface", 200, implementerFiles, []string{
		"callers Base --depth 2", "impact Base", "path main Base", "affected Base", "plan I.Do --change signature", "flow", "errorflow ErrBase",
	}},
	{"rows of a table of routes", 200, routeFiles, []string{"routes"}},
	{"functions in a chain of calls", 500, chainFiles, []string{"impact F0", "path main F0", "flow", "errorflow ErrBase"}},
	{"uses of a name in one file", 18_000, useFiles, []string{"usages Used --limit 0", "plan Used --change rename --to Other", "refactor rename Used Other"}},
}

// repeat returns the texts for the numbers from first up to end, joined. The format's %[1]d is the number, and %[2]d the one before.
func repeat(first, end int, format string) string {
	var text strings.Builder
	for i := first; i < end; i++ {
		fmt.Fprintf(&text, format, i, i-1)
	}
	return text.String()
}

const baseDeclarations = "import (\n\"errors\"\n\"os/exec\"\n)\n\nvar ErrBase = errors.New(\"base\")\n\n" +
	"func Base(s string) error { exec.Command(s); return ErrBase }\n"

func implementerFiles(n int) map[string]string {
	const perFile = 10
	files := map[string]string{
		"p/base.go": "package p\n\n" + baseDeclarations + "\ntype I interface{ Do(s string) error }\n",
		"main.go":   "package main\n\nimport \"example.com/scale/c\"\n\nfunc main() { c.Run0() }\n",
	}
	for first := 0; first < n; first += perFile {
		files[fmt.Sprintf("p/t%d.go", first)] = "package p\n" +
			repeat(first, first+perFile, "type T%[1]d struct{}\nfunc (T%[1]d) Do(s string) error { return Base(s) }\n")
		files[fmt.Sprintf("c/c%d.go", first)] = "package c\nimport (\n\"os\"\n\"example.com/scale/p\"\n)\n" +
			repeat(first, first+perFile, "func Call%[1]d(x p.I) error { return x.Do(os.Getenv(\"K\")) }\nfunc Run%[1]d() error { return Call%[1]d(p.T%[1]d{}) }\n")
		files[fmt.Sprintf("c/c%d_test.go", first)] = "package c\nimport \"testing\"\n" +
			repeat(first, first+perFile, "func TestRun%[1]d(t *testing.T) { Run%[1]d() }\n")
	}
	return files
}

func routeFiles(n int) map[string]string {
	return map[string]string{"main.go": "package main\nimport \"net/http\"\n" +
		"type route struct {\nmethod, path string\nhandler http.HandlerFunc\n}\n" +
		repeat(0, n, "func h%[1]d(http.ResponseWriter, *http.Request) {}\n") +
		"var routes = []route{\n" + repeat(0, n, "{\"GET\", \"/p%[1]d\", h%[1]d},\n") + "}\n" +
		"func main() {\nfor _, r := range routes {\nhttp.HandleFunc(r.method+\" \"+r.path, r.handler)\n}\n}\n"}
}

func chainFiles(n int) map[string]string {
	return map[string]string{
		"base.go": "package main\n\n" + baseDeclarations + "func F0(s string) error { return Base(s) }\n" +
			repeat(1, n, "func F%[1]d(s string) error { return F%[2]d(s) }\n"),
		"main.go": fmt.Sprintf("package main\nimport \"os\"\nfunc main() { F%d(os.Getenv(\"K\")) }\n", n-1),
	}
}

func useFiles(n int) map[string]string {
	const perFunction = 100
	return map[string]string{
		"used.go": "package m\n\nfunc Used(int) {}\n",
		"uses.go": "package m\n" + repeat(0, n/perFunction, "\nfunc G%[1]d() {\n"+strings.Repeat("\tUsed(1)\n", perFunction)+"}\n"),
	}
}

// measureShapes returns a table with a row for each question about each shape.
func measureShapes(ctx context.Context, binary, dir string, runs int) (*report.Table, error) {
	t := report.NewTable("ten times the", "question", "time", "ratio", "memory ratio", "target", "result")
	for i, s := range shapes {
		var costs [2][]process.Cost
		for j, size := range []int{s.size, s.size * scaleFactor} {
			report.Progress("%d %s", size, s.name)
			root := filepath.Join(dir, fmt.Sprintf("shape%d-%d", i, size))
			err := writeModule(root, s.files(size))
			if err == nil {
				costs[j], err = measureQuestions(ctx, binary, root, s.questions, runs)
			}
			if err != nil {
				return nil, err
			}
		}
		for j, question := range s.questions {
			small, large := costs[0][j], costs[1][j]
			time, memory := stats.Ratio(large.Elapsed, small.Elapsed), stats.Ratio(large.Peak, small.Peak)
			t.Add(fmt.Sprintf("%d %s", s.size, s.name), "`"+question+"`", report.FormatTime(small.Elapsed)+", "+report.FormatTime(large.Elapsed),
				report.FormatRatio(time), report.FormatRatio(memory), fmt.Sprint("≤ ", shapeGrowthLimit), report.Verdict(max(time, memory), shapeGrowthLimit))
		}
	}
	return t, nil
}

func writeModule(root string, files map[string]string) error {
	files["go.mod"] = "module example.com/scale\n\ngo 1.25\n"
	for name, text := range files {
		name = filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// measureQuestions returns the median cost of each question, after a build.
func measureQuestions(ctx context.Context, binary, root string, questions []string, runs int) (costs []process.Cost, err error) {
	err = gosight.WithGraph(ctx, binary, root, func(g *gosight.Runner) error {
		for _, question := range questions {
			m := &timing.Measure{Name: question, RunOnce: func(ctx context.Context) (process.Cost, error) {
				a, err := g.Ask(ctx, true, strings.Fields(question)...)
				return a.Cost, err
			}}
			if err := timing.Interleave(ctx, []*timing.Measure{m}, runs); err != nil {
				return err
			}
			costs = append(costs, m.Runs.Median())
		}
		return nil
	})
	return costs, err
}
