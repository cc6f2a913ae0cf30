package exportdata

import (
	"os"
	"testing"
	"time"
)

// Windows cannot replace a file that is open, so export data that is already stored must stay in place.
func TestStoredExportDataIsKeptAndDamagedDataReplaced(t *testing.T) {
	store, data := NewStore(t.TempDir(), t.TempDir()), []byte("export data")
	path := store.path(Digest(data))
	write := func() os.FileInfo {
		t.Helper()
		if err := store.writeUnlessStored(path, data); err != nil {
			t.Fatal(err)
		}
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		return info
	}
	first := write()

	lastWeek := time.Now().AddDate(0, 0, -7)
	if err := os.Chtimes(path, lastWeek, lastWeek); err != nil {
		t.Fatal(err)
	}
	second := write()
	if !os.SameFile(first, second) {
		t.Error("the stored file was replaced")
	}
	if !second.ModTime().After(lastWeek.Add(time.Hour)) {
		t.Error("the stored file was not marked as used")
	}

	if err := os.WriteFile(path, []byte("export dama"), 0o666); err != nil {
		t.Fatal(err)
	}
	write()
	if stored, err := os.ReadFile(path); err != nil || string(stored) != string(data) {
		t.Errorf("after damage the file holds %q, %v", stored, err)
	}
}
