package selection

import (
	"fmt"
	"testing"
)

func TestSelectionMedians(t *testing.T) {
	got := fmt.Sprint(selectionMedians([]selectionTrial{
		{},
		{selected: 2, inProcess: 1, byImports: 20, executing: 1},
		{selected: 8, inProcess: 3, byImports: 10, executing: 4, missed: []string{"m::TestA"}},
		{selected: 30, inProcess: 9, byImports: 100, executing: 7},
	}))
	if want := "[5 2 15 2.5 0.333 met 0.300 1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAMissedTestFailsTheSelection(t *testing.T) {
	trials := selectionTrials{done: map[string]selectionTrial{"m::F": {selected: 2, executing: 1}}}
	if err := trials.reportMisses(); err != nil {
		t.Error(err)
	}
	trials.done["m::G"] = selectionTrial{executing: 1, missed: []string{"m::TestG"}}
	if trials.reportMisses() == nil {
		t.Error("a missed test gave no error")
	}
}
