// Package rename renames a symbol or a package.
package rename

import "gosight/helper/edit"

// Symbol applies the replacements that gosight's plan has found. What it adds is
// formatting, since a new name changes the alignment of fields and comments.
func Symbol(s *edit.Session) error {
	// A dot import would look unused, since its package does not have the new name yet.
	s.KeepsImports = true
	for _, r := range s.Replacements {
		f := s.File(r.File)
		if f == nil {
			s.RefuseFile(r.File, "uses the name, and is a vendored file, which gosight does not edit", "change the dependency first")
			continue
		}
		s.ReplaceRange(f.PosOnDisk(r.Start), f.PosOnDisk(r.End), r.Text)
	}
	for _, subject := range s.Subjects {
		s.ReportSkippedUses(subject.ID)
		s.CheckAssertionsOfMethod(subject.ID)
	}
	return nil
}
