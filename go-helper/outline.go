// This file computes a file's outline: its text without function bodies.
// Outlines are parsed when only declarations are needed, and hashed to detect
// edits that cannot affect importers. A byte scanner does the work, which is
// many times faster than parsing the bodies.

package main

import (
	"bytes"
	"unicode/utf8"
)

// outline returns src with the body of every function declaration replaced by
// an endless loop, which is valid for any signature, and without the line
// comments after the package clause. The composite literals that initialise
// variables lose their elements, which are most of the text of generated tables.
// A body or a literal whose brackets do not balance is kept as it is.
func outline(src []byte) []byte {
	var (
		out          = make([]byte, 0, len(src)/4)
		copied       int  // src[:copied] is accounted for in out
		depth        int  // of all three kinds of bracket
		inFuncHeader bool // between the keyword and the body of a declaration
		spec         varSpec
		lastWord     []byte // the previous token, if it is a word
		lastByte     byte   // the first byte of the previous token
		seenToken    bool   // a token has been seen
		canEndStmt   = true // the last token can end a statement
		atDeclStart  = true // the next token starts a declaration
	)
	for i := 0; i < len(src); {
		c := src[i]
		if next := skipComment(src, i); next > i {
			// The comments before the package clause may set the language version.
			if seenToken && src[i+1] == '/' {
				out = append(out, bytes.TrimRight(src[copied:i], " \t\r\n")...)
				copied = next
			}
			i = next
			continue
		}
		switch c {
		case ' ', '\t', '\r':
			i++
			continue
		case '\n', ';':
			if canEndStmt || c == ';' {
				spec.endStatement(depth)
				if depth == 0 {
					inFuncHeader, atDeclStart = false, true
				}
			}
			i++
			continue
		}

		start := i
		var word []byte
		i, canEndStmt = i+1, false
		switch {
		case isWordByte(c):
			i = skipWord(src, i)
			word, canEndStmt = src[start:i], true
			inFuncHeader = inFuncHeader || atDeclStart && string(word) == "func"
		case isQuote(c):
			i, canEndStmt = skipQuoted(src, start), true
		case isOpeningBracket(c):
			isType := string(lastWord) == "struct" || string(lastWord) == "interface"
			depth++
			if c == '{' && !isType && (depth == 1 && inFuncHeader || spec.mayDropElements(lastByte)) {
				end := closingBracket(src, i)
				if end < 0 {
					return append(out, src[copied:]...)
				}
				if out = append(out, src[copied:i]...); inFuncHeader {
					out = append(out, "for{}"...)
				}
				i, copied, inFuncHeader = end, end, false
			}
		case isClosingBracket(c):
			depth, canEndStmt = depth-1, true
		}
		spec.add(src[start:i], src[i:], lastWord, atDeclStart)
		lastWord, lastByte, atDeclStart, seenToken = word, c, false, true
	}
	return append(out, src[copied:]...)
}

// mattersInBody is true for the bytes that closingBracket must look at.
var mattersInBody = [256]bool{'(': true, ')': true, '[': true, ']': true, '{': true, '}': true, '"': true, '\'': true, '`': true, '/': true}

// closingBracket returns the offset of the bracket that closes the one before src[i], or -1.
func closingBracket(src []byte, i int) int {
	for depth := 1; i < len(src); {
		switch c := src[i]; {
		case !mattersInBody[c]:
			i++
		case isQuote(c):
			i = skipQuoted(src, i)
		case isOpeningBracket(c):
			i, depth = i+1, depth+1
		case isClosingBracket(c) && depth == 1:
			return i
		case isClosingBracket(c):
			i, depth = i+1, depth-1
		default:
			i = max(i+1, skipComment(src, i))
		}
	}
	return -1
}

// A varSpec follows the tokens of a var declaration at the top level.
type varSpec struct {
	isOpen    bool
	depth     int  // 1 in a parenthesized group, and otherwise 0
	inValues  bool // after the =
	afterFunc bool // a brace may then start a body
	afterDots bool // the elements of [...]T decide its type
}

// mayDropElements reports whether a brace starts a literal whose elements do not
// matter, given the first byte of the token before it.
func (s *varSpec) mayDropElements(lastByte byte) bool {
	isTypeElided := lastByte == '{' || lastByte == ',' || lastByte == ':'
	return s.isOpen && s.inValues && !s.afterFunc && (isTypeElided || !s.afterDots)
}

// add takes the next token, with the text after it and the word before it.
func (s *varSpec) add(token, rest, lastWord []byte, atDeclStart bool) {
	switch {
	case atDeclStart:
		*s = varSpec{isOpen: string(token) == "var"}
	case string(token) == "(" && string(lastWord) == "var" && !s.inValues:
		s.depth = 1
	case string(token) == "=":
		s.inValues = true
	case s.inValues && string(token) == "func":
		s.afterFunc = true
	case s.inValues && string(token) == "." && bytes.HasPrefix(rest, []byte("..")):
		s.afterDots = true
	}
}

// endStatement takes a newline or a semicolon that ends a statement at a depth of brackets.
func (s *varSpec) endStatement(depth int) {
	if depth == s.depth {
		s.inValues, s.afterFunc, s.afterDots = false, false, false
	}
}

func isQuote(c byte) bool          { return c == '"' || c == '\'' || c == '`' }
func isOpeningBracket(c byte) bool { return c == '(' || c == '[' || c == '{' }
func isClosingBracket(c byte) bool { return c == ')' || c == ']' || c == '}' }

// isWordByte reports whether c can be part of an identifier, keyword or number.
// Every non-ASCII byte counts.
func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c >= utf8.RuneSelf
}

// skipWord returns the offset of the first byte at or after i that is not a
// word byte.
func skipWord(src []byte, i int) int {
	for i < len(src) && isWordByte(src[i]) {
		i++
	}
	return i
}

// skipComment returns the end of the comment at i, or i if there is none.
func skipComment(src []byte, i int) int {
	if src[i] != '/' || i+1 == len(src) {
		return i
	}
	switch src[i+1] {
	case '/':
		if n := bytes.IndexByte(src[i:], '\n'); n >= 0 {
			return i + n
		}
	case '*':
		if n := bytes.Index(src[i+2:], []byte("*/")); n >= 0 {
			return i + n + 4
		}
	default:
		return i
	}
	return len(src)
}

// skipQuoted returns the end of the string or rune literal at i.
func skipQuoted(src []byte, i int) int {
	quote := src[i]
	for i++; i < len(src); i++ {
		switch {
		case src[i] == quote:
			return i + 1
		case quote == '`':
			// A raw string has no escapes and may span lines.
		case src[i] == '\\':
			i++
		case src[i] == '\n':
			return i
		}
	}
	return len(src)
}
