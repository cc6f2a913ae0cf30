// This file hashes each declaration together with all that it reaches. Types can
// refer to each other in a cycle, whose members get one hash.

package exportdata

import (
	"crypto/sha256"
	"slices"
	"strings"

	"gosight/helper/scc"
)

// hashSize is the number of bytes of SHA-256 that a declaration keeps.
const hashSize = 16

// A hashNode is a declaration with the types that it mentions.
type hashNode struct {
	declaration
	uses           []*hashNode // the types of its own package
	importedHashes []string    // the hashes of the types of other packages
}

// setHashes sets the hash of each declaration of a package.
func setHashes(packageName string, nodes []*hashNode) {
	var input encoder
	scc.Visit(nodes, func(n *hashNode) []*hashNode { return n.uses }, func(members []*hashNode) {
		// The hash must not depend on the member at which the search entered.
		slices.SortFunc(members, func(a, b *hashNode) int { return strings.Compare(a.name, b.name) })
		input.data = input.data[:0]
		// The facts of importers spell argument types with the package's name.
		input.string(packageName)
		for _, member := range members {
			input.string(member.name)
			input.string(member.data)
			for _, used := range member.uses {
				input.string(used.hash) // empty within the cycle
			}
			for _, hash := range member.importedHashes {
				input.string(hash)
			}
		}
		sum := sha256.Sum256(input.data)
		for _, member := range members {
			member.hash = string(sum[:hashSize])
		}
	})
}
