// This file measures the resident memory of a process tree.

package process

import (
	"fmt"
	"os"
	"time"
)

const memoryInterval = 10 * time.Millisecond

// watchMemory samples the resident memory of pid and its descendants until stop is called. stop
// returns the highest sample in bytes, or 0 without /proc.
func watchMemory(pid int) (stop func() int64) {
	done, result := make(chan struct{}), make(chan int64)
	go func() {
		var peak int64
		// The first samples come sooner, or a brief process would be over before any.
		for wait := time.Millisecond; ; wait = min(2*wait, memoryInterval) {
			peak = max(peak, ResidentBytes(pid))
			select {
			case <-time.After(wait):
			case <-done:
				result <- peak
				return
			}
		}
	}()
	return func() int64 {
		close(done)
		return <-result
	}
}

// residentPages returns the resident pages of pid and its descendants. parentSize is the size of
// the parent's address space in pages, or 0 for the root. A process that has just exited counts as
// 0.
func residentPages(pid int, parentSize int64, children childLister) int64 {
	var size, resident int64
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if _, err := fmt.Sscan(string(statm), &size, &resident); err != nil {
		return 0
	}
	// Between fork and exec a child shows its parent's address space, which must not count twice.
	if size == parentSize {
		resident = 0
	}
	for _, child := range children(pid) {
		resident += residentPages(child, size, children)
	}
	return resident
}

// ResidentBytes returns the resident memory of pid and its descendants, or 0 without /proc.
func ResidentBytes(pid int) int64 {
	return residentPages(pid, 0, listChildren()) * int64(os.Getpagesize())
}
