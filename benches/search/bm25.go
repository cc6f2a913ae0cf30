// This file ranks whole files by Okapi BM25, with the usual constants. A file's words are those of
// its path and text, with identifiers split. Tests and vendored code are left out, since they are
// never right.

package search

import (
	"cmp"
	"context"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gosight/benches/internal/corpus"
)

const (
	saturation = 1.2  // k1
	lengthBias = 0.75 // b
)

// A document is the word counts of one version of a file.
type document struct {
	blob   string
	counts map[string]int
	length int
}

// A fileIndex holds the documents of a work tree, by path.
type fileIndex struct{ documents map[string]document }

func newFileIndex() *fileIndex { return &fileIndex{} }

var camelCaseWord = regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`)
var acronymEnd = regexp.MustCompile(`([A-Z])([A-Z][a-z])`)

func words(text string) []string {
	found := camelCaseWord.FindAllString(acronymEnd.ReplaceAllString(text, "$1 $2"), -1)
	for i, word := range found {
		found[i] = strings.ToLower(word)
	}
	return found
}

func newDocument(blob, text string) document {
	d := document{blob: blob, counts: map[string]int{}}
	for _, word := range words(text) {
		d.counts[word]++
		d.length++
	}
	return d
}

// update reads the files of the clone's work tree that have changed since the last update.
func (x *fileIndex) update(ctx context.Context, clone corpus.Clone) error {
	listing, err := clone.Git(ctx, "ls-files", "-z", "--format=%(objectname) %(path)")
	if err != nil {
		return err
	}
	old := x.documents
	x.documents = map[string]document{}
	for entry := range strings.SplitSeq(listing, "\x00") {
		blob, file, _ := strings.Cut(entry, " ")
		if !isOwnCode(file) {
			continue
		}
		if x.documents[file] = old[file]; old[file].blob != blob {
			text, err := os.ReadFile(filepath.Join(clone.Dir, file))
			if err != nil {
				return err
			}
			x.documents[file] = newDocument(blob, file+" "+string(text))
		}
	}
	return nil
}

// best returns the paths of the n files that match the question best.
func (x *fileIndex) best(question string, n int) []string {
	total, totalLength := float64(len(x.documents)), 0.0
	for _, d := range x.documents {
		totalLength += float64(d.length)
	}
	scores := map[string]float64{}
	for _, word := range slices.Compact(slices.Sorted(slices.Values(words(question)))) {
		var having []string
		for file, d := range x.documents {
			if d.counts[word] > 0 {
				having = append(having, file)
			}
		}
		idf := math.Log(1 + (total-float64(len(having))+0.5)/(float64(len(having))+0.5))
		for _, file := range having {
			count, relativeLength := float64(x.documents[file].counts[word]), float64(x.documents[file].length)*total/totalLength
			scores[file] += idf * count * (saturation + 1) / (count + saturation*(1-lengthBias+lengthBias*relativeLength))
		}
	}
	files := slices.SortedFunc(maps.Keys(scores), func(a, b string) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b))
	})
	return files[:min(n, len(files))]
}
