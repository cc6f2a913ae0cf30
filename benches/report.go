package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A table prints as Markdown.
type table struct{ strings.Builder }

func newTable(headings ...any) *table {
	t := &table{}
	t.add(headings...)
	t.WriteString(strings.Repeat("| --- ", len(headings)) + "|\n")
	return t
}

var cellEscaper = strings.NewReplacer("|", `\|`, "\n", " ")

func (t *table) add(cells ...any) {
	for _, cell := range cells {
		t.WriteString("| " + cellEscaper.Replace(fmt.Sprint(cell)) + " ")
	}
	t.WriteString("|\n")
}

// quantile interpolates between the two nearest values. It is 0 for no values.
func quantile[T ~int64 | ~float64](values []T, q float64) T {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	rank := q * float64(len(sorted)-1)
	low, high := sorted[int(rank)], sorted[int(math.Ceil(rank))]
	return low + T(float64(high-low)*(rank-math.Floor(rank)))
}

// costs are repeated runs of one measure.
type costs []cost

// quantile takes time and memory each on its own.
func (c costs) quantile(q float64) cost {
	var times []time.Duration
	var peaks []int64
	for _, run := range c {
		times, peaks = append(times, run.elapsed), append(peaks, run.peak)
	}
	return cost{quantile(times, q), quantile(peaks, q)}
}

func (c costs) median() cost { return c.quantile(0.5) }

// ratio is NaN where either figure was not measured.
func ratio[T ~int64](value, base T) float64 {
	if value == 0 || base == 0 {
		return math.NaN()
	}
	return float64(value) / float64(base)
}

func formatRatio(r float64) string {
	switch {
	case math.IsNaN(r):
		return ""
	case r < 0.1:
		return fmt.Sprintf("1/%.0f", 1/r)
	}
	return fmt.Sprintf("%.2f", r)
}

func verdict(r, limit float64) string {
	switch {
	case math.IsNaN(r):
		return "not measured"
	case r <= limit:
		return "met"
	}
	return "missed"
}

func formatTime(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func formatMemory(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf("%d MiB", bytes>>20)
}

func formatShare(part, whole int) string {
	if whole == 0 {
		return ""
	}
	return fmt.Sprintf("%.4f", float64(part)/float64(whole))
}

// describeMachine names the hardware, and the Go version that is used in dir.
func describeMachine(ctx context.Context, dir string) (string, error) {
	version, _, err := command{program: "go", args: []string{"env", "GOVERSION"}, dir: dir}.run(ctx)
	var parts []string
	if model := procValue("/proc/cpuinfo", "model name"); model != "" {
		parts = append(parts, model)
	}
	parts = append(parts, fmt.Sprintf("%d cores", runtime.NumCPU()))
	var kibibytes float64
	if _, err := fmt.Sscan(procValue("/proc/meminfo", "MemTotal"), &kibibytes); err == nil {
		parts = append(parts, fmt.Sprintf("%.1f GiB of memory", kibibytes/(1<<20)))
	}
	parts = append(parts, runtime.GOOS+"/"+runtime.GOARCH, strings.TrimSpace(string(version)))
	return strings.Join(parts, ", "), err
}

// procValue finds "key: value" in a file, and is empty without either.
func procValue(file, key string) string {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
