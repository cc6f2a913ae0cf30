package main

import "bytes"

// outline returns src with the body of every function declaration replaced by
// an endless loop, which suits any signature, and without the line comments
// after the package clause. It is many times faster than parsing them. Text whose
// brackets do not balance is kept as it is.
func outline(src []byte) []byte {
	var (
		out      = make([]byte, 0, len(src)/4)
		copied   int    // src[:copied] is accounted for in out
		depth    int    // of all three kinds of bracket
		inFunc   bool   // between the keyword and the body of a declaration
		body     = -1   // where the body being skipped starts
		lastWord []byte // the token before this one, if a word
		begun    bool   // a token has been seen
		ended    = true // the last token can end a statement
		atStart  = true // the next token starts a declaration
	)
	for i := 0; i < len(src); {
		c := src[i]
		if next := skipComment(src, i); next > i {
			// The comments before the package clause may set the language version.
			if body < 0 && begun && src[i+1] == '/' {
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
			if depth == 0 && (ended || c == ';') {
				inFunc, atStart = false, true
			}
			i++
			continue
		}

		start := i
		var word []byte
		i, ended = i+1, false
		switch {
		case isWordByte(c):
			i = skipWord(src, i)
			word, ended = src[start:i], true
			inFunc = inFunc || atStart && string(word) == "func"
		case c == '"' || c == '\'' || c == '`':
			i, ended = skipQuoted(src, start), true
		case c == '(' || c == '[' || c == '{':
			if c == '{' && depth == 0 && inFunc && string(lastWord) != "struct" && string(lastWord) != "interface" {
				body = i
			}
			depth++
		case c == ')' || c == ']' || c == '}':
			depth, ended = depth-1, true
			if depth == 0 && body >= 0 {
				out = append(append(out, src[copied:body]...), "for{}"...)
				copied, body, inFunc = start, -1, false
			}
		}
		lastWord, atStart, begun = word, false, true
	}
	return append(out, src[copied:]...)
}

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c >= 0x80
}

// skipWord returns the end of the word that goes on at i.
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
		case src[i] == '\\':
			i++
		case src[i] == '\n':
			return i
		}
	}
	return len(src)
}
