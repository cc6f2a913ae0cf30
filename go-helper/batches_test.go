package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gosight/helper/exportdata"
)

func TestBatchesGiveTheReplyOfAWholeCheck(t *testing.T) {
	// The comment makes each file large beside the outlines, and so a batch of its own.
	padding := "\nfunc _() { /*" + strings.Repeat(" ", 5000) + "*/ }"
	for name, test := range map[string]struct{ first, second, wantProblem string }{
		"valid": {
			first:  "type I interface{ M() }; var V = [...]I{T{}, &T{n: f()}}; func G[P I](p P) { p.M(); f() }",
			second: "type T struct{ n int }; func (T) M() { G(V[0]) }; func f() int { return len(`a`) }",
		},
		"recursion":      {first: "var V = 1; func f() int { return g() + V }", second: "func g() int { return f() }"},
		"error":          {first: "func f() {}", second: "func g() { f(1) }", wantProblem: "too many arguments"},
		"initialization": {first: "var V = []int{f()}", second: "func f() int { return V[0] }", wantProblem: "initialization cycle"},
		"instantiation": {
			first: "func f[P any]() { T[*P]{}.m() }", second: "type T[P any] struct{}; func (T[P]) m() { f[P]() }",
			wantProblem: "instantiation cycle",
		},
	} {
		t.Run(name, func(t *testing.T) {
			j := job{Path: "p", Arch: "amd64", Export: true}
			for i, declarations := range []string{test.first, test.second} {
				path := filepath.Join(t.TempDir(), fmt.Sprint(i, ".go"))
				if err := os.WriteFile(path, []byte("package p; "+declarations+padding), 0o666); err != nil {
					t.Fatal(err)
				}
				j.Files = append(j.Files, jobFile{Path: path, Role: roleFacts})
			}
			replyWith := func(minBatchBytes int) string {
				runner := newJobRunner(exportdata.NewStore(t.TempDir(), t.TempDir()))
				runner.minBatchBytes = minBatchBytes
				text, _ := json.Marshal(runner.run(&j))
				return string(text)
			}
			batched, whole := replyWith(1), replyWith(minBatchBytes)
			if batched != whole || !strings.Contains(whole, test.wantProblem) || strings.Contains(whole, "problems") != (test.wantProblem != "") {
				t.Errorf("in batches:\n%s\nas a whole:\n%s", batched, whole)
			}
		})
	}
}
