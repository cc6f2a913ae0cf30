package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

const memoryInterval = 10 * time.Millisecond

// watchMemory samples the resident memory of pid and its descendants until the
// returned function is called, which gives the highest sum. That is 0 without /proc.
func watchMemory(pid int) (stop func() int64) {
	lister := func() childLister { return childrenFromTasks }
	if _, err := os.Stat(fmt.Sprintf("/proc/%[1]d/task/%[1]d/children", os.Getpid())); err != nil {
		lister = scanParents
	}
	done, result := make(chan struct{}), make(chan int64)
	go func() {
		ticker := time.NewTicker(memoryInterval)
		defer ticker.Stop()
		var peak int64
		for {
			peak = max(peak, residentPages(pid, 0, lister()))
			select {
			case <-ticker.C:
			case <-done:
				result <- peak * int64(os.Getpagesize())
				return
			}
		}
	}()
	return func() int64 {
		close(done)
		return <-result
	}
}

type childLister func(pid int) []int

// residentPages sums over the tree at pid. A process that has just exited counts as 0.
func residentPages(pid int, parentSize int64, children childLister) int64 {
	var size, resident int64
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if _, err := fmt.Sscan(string(statm), &size, &resident); err != nil {
		return 0
	}
	// Between fork and exec a child shows its parent's address space.
	if size == parentSize {
		resident = 0
	}
	for _, child := range children(pid) {
		resident += residentPages(child, size, children)
	}
	return resident
}

func childrenFromTasks(pid int) []int {
	var children []int
	tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, task := range tasks {
		list, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/children", pid, task.Name()))
		for field := range strings.FieldsSeq(string(list)) {
			if child, err := strconv.Atoi(field); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}

// scanParents reads every process's parent, for kernels that do not list children.
func scanParents() childLister {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if parent, ok := parentInStat(string(stat)); ok {
			children[parent] = append(children[parent], pid)
		}
	}
	return func(pid int) []int { return children[pid] }
}

// parentInStat reads "pid (name) state parent ...", where the name may hold anything.
func parentInStat(stat string) (parent int, ok bool) {
	var state string
	_, err := fmt.Sscan(stat[strings.LastIndexByte(stat, ')')+1:], &state, &parent)
	return parent, err == nil
}
