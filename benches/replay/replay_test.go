package replay

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gosight/benches/internal/corpus"
)

type files map[string]string

// scoreTrees commits parent and then child, and scores the tree written as an edit of parent.
func scoreTrees(t *testing.T, parent, child, written files) score {
	t.Helper()
	c := clone{corpus.Clone{Dir: t.TempDir()}}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	git := func(args ...string) string {
		t.Helper()
		settings := []string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false"}
		output, err := c.Git(t.Context(), append(settings, args...)...)
		check(err)
		return strings.TrimSpace(output)
	}
	write := func(tree files) {
		git("rm", "-r", "--ignore-unmatch", ".")
		for name, text := range tree {
			name = filepath.Join(c.Dir, name)
			check(os.MkdirAll(filepath.Dir(name), 0o755))
			check(os.WriteFile(name, []byte(text), 0o644))
		}
	}
	git("init")
	for _, tree := range []files{parent, child} {
		write(tree)
		git("add", "--all")
		git("commit", "--message", "message")
	}
	hash := git("rev-parse", "HEAD")
	check(c.CheckOut(t.Context(), hash+"^"))
	write(written)
	s, err := c.scoreWorkTree(t.Context(), hash)
	check(err)
	return s
}

func TestScore(t *testing.T) {
	const body = "func F() {\n\tprintln(1)\n\tprintln(2)\n}\n"
	inA := files{"a/f.go": "package a\n" + body, "b/b.go": "package b\n"}
	renamedToB := files{"b/f.go": "package b\n" + body, "b/b.go": "package b\n"}
	pastedInB := files{"b/b.go": "package b\n" + body}

	for name, test := range map[string]struct {
		parent, child, written files
		same                   int
		missed, extra          string
	}{
		"white space, file names, vendor and other languages do not count": {
			parent:  files{"a.go": "var x = 1\n", "vendor/v/v.go": "old\n", "README": "old\n"},
			child:   files{"a.go": "var y   = 1\n\n", "vendor/v/v.go": "new\n", "README": "new\n"},
			written: files{"b.go": "\tvar y = 1\r\n", "vendor/v/v.go": "old\n", "README": "old\n"},
			same:    2,
		},
		"each copy of a line counts, also of one that looks like a header": {
			parent:  files{"p/a.go": "-- x\n-- x\n"},
			child:   files{"p/a.go": "g()\ng()\n"},
			written: files{"p/a.go": "g()\n-- x\nh()\n"},
			same:    2, missed: "p: -1 -- x\np: +1 g()\n", extra: "p: +1 h()\n",
		},
		"a line in another folder is not the same": {
			parent:  files{"a/a.go": "package a\n"},
			child:   files{"a/a.go": "package a\nvar x int\n"},
			written: files{"a/a.go": "package a\n", "b/b.go": "var x int\n"},
			missed:  "a: +1 var x int\n", extra: "b: +1 var x int\n",
		},
		"a renamed file counts only its edits": {parent: inA, child: renamedToB, written: renamedToB, same: 2},
		"doing nothing earns nothing": {
			parent: inA, child: renamedToB, written: inA, missed: "a: -1 package a\nb: +1 package b\n",
		},
		"the commit renames and gosight pastes": {
			parent: inA, child: renamedToB, written: pastedInB, same: 1, missed: "b: +1 package b\n",
		},
		"the commit pastes and gosight renames": {
			parent: inA, child: pastedInB, written: renamedToB, same: 9, extra: "b: +1 package b\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := scoreTrees(t, test.parent, test.child, test.written)
			if s.same != test.same || s.missed.String() != test.missed || s.extra.String() != test.extra {
				t.Errorf("got same %d, missed %q, extra %q; want %d, %q, %q", s.same, s.missed, s.extra, test.same, test.missed, test.extra)
			}
		})
	}
}

func TestCommitFiles(t *testing.T) {
	names, _ := filepath.Glob("../testdata/*.commits")
	total := 0
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		commits, err := parseCommits(string(text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		total += len(commits)
	}
	if total != 15 {
		t.Errorf("got %d commits, want 15", total)
	}

	head := "commit: " + strings.Repeat("a", 40) + "\nkind: signature\nabout: words\n"
	commits, err := parseCommits(head + `call: gosight refactor signature F  --to '(s string)' --arg s='"x y"'`)
	want := []string{"refactor", "signature", "F", "--to", "(s string)", "--arg", `s="x y"`}
	if err != nil || !slices.Equal(commits[0].calls[0], want) {
		t.Errorf("got %v, %v; want the call %q", commits, err, want)
	}
	for _, bad := range []string{
		"",
		head,
		head + "call: gosight callers F",
		head + "call: gosight refactor rename 'F G",
		head + "kind: move\ncall: gosight refactor rename F G",
		"commit: abc\nkind: rename\nabout: words\ncall: gosight refactor rename F G",
	} {
		if _, err := parseCommits(bad); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}
