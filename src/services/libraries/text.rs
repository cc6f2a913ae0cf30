//! The library tables for the packages that build, copy and decode text.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;
use crate::dataflow::Fold;

/// The functions that build strings, copy text between readers and writers, or parse text into numbers.
pub const STRINGS: Library = Library::new(
    "strings",
    &["strings", "bytes", "fmt", "io", "bufio", "strconv", "net/url", "text/template", "container/list"],
    &[
        ("", "Sprintf", LibraryRole::BuildsString(Fold::Format)),
        ("", "Join", LibraryRole::BuildsString(Fold::Join)),
        ("", "JoinPath", LibraryRole::BuildsString(Fold::Path)),
        (
            "",
            "ToUpper ToLower TrimSpace TrimPrefix TrimSuffix Trim TrimLeft TrimRight ReplaceAll",
            LibraryRole::BuildsString(Fold::Strings),
        ),
        ("Builder Buffer", "String", LibraryRole::BuildsString(Fold::Written)),
        (
            "Builder Buffer Writer StringWriter",
            "Write WriteString WriteByte WriteRune ReadFrom",
            LibraryRole::WritesInto(Operand::Receiver),
        ),
        ("Values", "Set Add", LibraryRole::WritesInto(Operand::Receiver)),
        ("List", "PushBack PushFront", LibraryRole::WritesInto(Operand::Receiver)),
        (
            "",
            "Fprint Fprintf Fprintln WriteString Copy CopyN CopyBuffer",
            LibraryRole::WritesInto(Operand::Argument(0)),
        ),
        ("Reader Buffer", "Read WriteTo", LibraryRole::WritesInto(Operand::Argument(0))),
        ("Template", "Execute ExecuteTemplate", LibraryRole::WritesInto(Operand::Argument(0))),
        ("", "ReadFull ReadAtLeast", LibraryRole::WritesInto(Operand::Argument(1))),
        ("", "Sscan Sscanln Fscan Fscanln", LibraryRole::Carries(DataMove::ScansInto(1))),
        ("", "Sscanf Fscanf", LibraryRole::Carries(DataMove::ScansInto(2))),
        ("", "Atoi ParseInt ParseUint ParseFloat ParseBool", LibraryRole::Sanitizes),
    ],
);

pub const PATHS: Library =
    Library::new("path", &["path", "path/filepath"], &[("", "Join", LibraryRole::BuildsString(Fold::Path))]);

/// JSON decoding as a source of untrusted data in its own right.
pub const JSON: Library = Library::new(
    "json",
    &["encoding/json"],
    &[
        ("", "Unmarshal UnmarshalRead", LibraryRole::Decodes(SourceKind::DecodedJson, 1)),
        ("Decoder", "Decode", BINDS_JSON),
    ],
);

/// The functions whose results cannot spell what they are given: hashes, encodings into letters and digits, and values
/// of a fixed form.
pub const DIGESTS: Library = Library::new(
    "digests",
    &[
        "crypto/md5",
        "crypto/sha1",
        "crypto/sha256",
        "crypto/sha512",
        "encoding/base32",
        "encoding/base64",
        "encoding/hex",
        "github.com/gofrs/uuid",
        "github.com/google/uuid",
        "hash",
        "time",
    ],
    &[
        ("", "Sum Sum224 Sum256 Sum384 Sum512 EncodeToString", LibraryRole::Sanitizes),
        ("", "Parse MustParse ParseInLocation FromString FromStringOrNil", LibraryRole::Sanitizes),
        ("Hash Encoding", "Sum EncodeToString", LibraryRole::Sanitizes),
        ("Time UUID", "Format String", LibraryRole::Sanitizes),
    ],
);
