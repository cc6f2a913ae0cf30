// This file defines the JSON messages of a refactoring, one on each line.
// gosight sends a Request. The helper then sends questions, reading the answer
// to each, and ends with a result. The Rust side is src/refactor/edit/protocol.rs.
//
// Paths are relative to the repository's root, with forward slashes. Lines and
// columns count from 1, and columns are in bytes. A target is a GOOS, a GOARCH
// and a set of build tags, and is named by its index in the request's Targets.

package edit

import "gosight/helper/exportdata"

// A Request describes the refactoring to make. Each kind reads only its own fields.
type Request struct {
	Kind     string    `json:"kind"`
	Subjects []Subject `json:"subjects"`
	// To is the new name, signature, method or expression, as the user typed it.
	// For a move it is the destination's folder, which need not exist.
	To string `json:"to"`
	// From is the pattern of a rewrite, and Vars declares its variables, each as "x, y TYPE".
	From string   `json:"from"`
	Vars []string `json:"vars"`
	// Imports are paths, or "name=path", that package names in the user's text may mean.
	Imports []string `json:"imports"`
	// Args gives the arguments for new parameters, each as "NAME=EXPR".
	Args []string `json:"args"`
	// Thread asks to add a new parameter to callers too, except to those in Stops.
	Thread bool      `json:"thread"`
	Stops  []Subject `json:"stops"`
	// Forward asks a move to leave aliases and wrappers behind.
	Forward bool `json:"forward"`
	// MainIsOnlyRoot says that no other module uses the exported API.
	MainIsOnlyRoot bool `json:"main_is_only_root"`
	// Replacements are the edits of a renamed symbol, which gosight has already found.
	Replacements []Replacement `json:"replacements"`
	// Implementers are the ids of the types that need a method that is added to an interface.
	Implementers []string `json:"implementers"`

	Tree Tree `json:"tree"`
}

// A Subject is something that the user named. One of ID, File and Package is set.
type Subject struct {
	ID      string `json:"id"`      // a symbol id, such as "net/http::(*Client).Do"
	File    string `json:"file"`    // the path of a Go file
	Package string `json:"package"` // the import path of a package of the repository
}

// A Replacement replaces the bytes from Start to End of a file as it is on disk.
type Replacement struct {
	File  string `json:"file"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
}

// A Tree describes the repository.
type Tree struct {
	Root    string     `json:"root"` // absolute
	GoRoot  string     `json:"goroot"`
	Targets []string   `json:"targets"` // as shown to the user; the first is the graph's own
	Modules []Module   `json:"modules"`
	Files   []FileInfo `json:"files"` // sorted by path; vendored files are left out
	// PackageNames maps the import path of each package that the first target
	// builds, dependencies included, to the name in its package clause.
	PackageNames map[string]string `json:"package_names"`
}

// A Module is a Go module of the repository.
type Module struct {
	Folder string `json:"folder"`
	Path   string `json:"path"`
}

// A FileInfo describes a Go file of the repository.
type FileInfo struct {
	Path        string   `json:"path"`
	ContentPath string   `json:"content_path"` // the absolute path to read
	Digest      string   `json:"digest"`       // the SHA-256 that the content must have
	PackageName string   `json:"package_name"`
	Imports     []string `json:"imports"`
	Targets     []int    `json:"targets"` // those that compile the file; none for "//go:build ignore"
	IsGenerated bool     `json:"is_generated"`
}

// A message is a line from the helper. Exactly one field is set.
type message struct {
	Declarations []string      `json:"declarations,omitempty"` // answered by [][]location
	References   []string      `json:"references,omitempty"`   // answered by [][]location
	Coupled      []string      `json:"coupled,omitempty"`      // answered by []coupling
	Units        []folderOn    `json:"units,omitempty"`        // answered by [][]unitSpec
	Export       *importedFrom `json:"export,omitempty"`       // answered by exportSpec
	FilesBelow   *string       `json:"files_below,omitempty"`  // answered by []string
	// OtherFiles asks for the paths with one of these endings that git does not
	// ignore, and that are neither vendored nor in the Tree.
	OtherFiles []string `json:"other_files,omitempty"`
	Result     *result  `json:"result,omitempty"`
}

// A location is the position of an identifier.
type location struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	IsGuess bool   `json:"is_guess"`
}

// A coupling lists the methods or fields that must keep one name and type.
type coupling struct {
	Members []string `json:"members"`
	Fixed   []struct {
		Member   string   `json:"member"`
		Location location `json:"location"`
	} `json:"fixed"`
}

// A folderOn is a folder as one target compiles it.
type folderOn struct {
	Folder string `json:"folder"`
	Target int    `json:"target"`
}

// An importedFrom is a package as the code in a folder would import it.
type importedFrom struct {
	folderOn
	Path string `json:"path"`
}

// A unitSpec says how to type-check a package with its in-package tests, or its external tests.
type unitSpec struct {
	Path      string       `json:"path"`
	GoVersion string       `json:"go_version"`
	Arch      string       `json:"arch"`
	Files     []string     `json:"files"`
	Imports   []importSpec `json:"imports"` // in dependency order
	// Known lists the transitive imports that no earlier answer has listed.
	Known []exportdata.Unit `json:"known"`
}

// An importSpec says where to find the export data of an import.
type importSpec struct {
	Written string `json:"written"` // the path in the import declaration
	Unit    int    `json:"unit"`    // the number of an [exportdata.Unit]
}

// An exportSpec says where to find the export data of a package that was asked for by its path.
type exportSpec struct {
	Unit  *int              `json:"unit"`  // nil if go cannot find or compile the package
	Known []exportdata.Unit `json:"known"` // as in unitSpec
}

// A result is the outcome of a refactoring.
type result struct {
	// If one of these three is set, the other fields are empty.
	Usage       string `json:"usage,omitempty"`        // a mistake in what the user typed
	ChangedFile string `json:"changed_file,omitempty"` // it no longer has its digest
	Failure     string `json:"failure,omitempty"`      // an I/O error or a panic

	Files     []fileChange `json:"files,omitempty"`
	Conflicts []remark     `json:"conflicts,omitempty"` // at old positions; if any, Files is empty
	Todo      []remark     `json:"todo,omitempty"`      // at new positions
	Unchecked []remark     `json:"unchecked,omitempty"` // at old positions
	Matches   []remark     `json:"matches,omitempty"`   // at old positions
	Steps     []remark     `json:"steps,omitempty"`     // at old positions
	Notes     []string     `json:"notes,omitempty"`
	// ChangedSymbols are the old ids of the symbols that were renamed, moved,
	// removed or given a new signature.
	ChangedSymbols []string `json:"changed_symbols,omitempty"`
	// VanishedFolders are the folders whose import path no longer names a package.
	VanishedFolders []string `json:"vanished_folders,omitempty"`
}

// A fileChange creates (no From), deletes (no To), edits or moves a file.
type fileChange struct {
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Content is the new content in hexadecimal, since it need not be UTF-8. It is
	// empty if the file is deleted, or moved as it is.
	Content string `json:"content,omitempty"`
}

// A remark is a message about a place. Line is 0 for a whole file.
type remark struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Kind    string `json:"kind,omitempty"` // a TodoKind or a StepGroup
	Message string `json:"message"`
	Next    string `json:"next,omitempty"` // for a conflict, what the user can do
}

// A TodoKind says why a person must look at a place.
type TodoKind string

const (
	MadeUpValue  TodoKind = "made_up_value" // a zero value or context.TODO() stands in for a real one
	DroppedError TodoKind = "dropped_error"
	Stub         TodoKind = "stub"
	SiteLeft     TodoKind = "site_left" // it could not be edited safely, and still compiles
	Mention      TodoKind = "mention"   // a comment, string or directive spells the old name
	Behaviour    TodoKind = "behaviour" // it compiles, and may act differently at run time
)

// A StepGroup says what an edited place is, for the rows of a plan.
type StepGroup string

const (
	Declare   StepGroup = "declare"
	Implement StepGroup = "implement"
	Call      StepGroup = "call"
	Convert   StepGroup = "convert"
)
