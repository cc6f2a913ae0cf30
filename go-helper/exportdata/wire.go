// This file turns numbers, strings and constants into bytes, and back.

package exportdata

import (
	"encoding/binary"
	"go/constant"
	"go/token"
	"math/big"
	"slices"
)

// The forms in which go/constant holds a value.
const (
	unknownValue = iota
	boolValue
	stringValue
	smallIntValue
	bigIntValue
	ratValue
	floatValue
	complexValue
)

type encoder struct {
	data     []byte
	repeated []string // the strings that repeatedString has written
}

func (e *encoder) int64(n int64) { e.data = binary.AppendVarint(e.data, n) }
func (e *encoder) int(n int)     { e.int64(int64(n)) }

func (e *encoder) bool(b bool) {
	if b {
		e.int(1)
	} else {
		e.int(0)
	}
}

func (e *encoder) string(s string) {
	e.int(len(s))
	e.data = append(e.data, s...)
}

// repeatedString writes a string that is likely to recur, such as a package path: in full the
// first time, and then as a number.
func (e *encoder) repeatedString(s string) {
	i := slices.Index(e.repeated, s)
	e.int(i)
	if i < 0 {
		e.string(s)
		e.repeated = append(e.repeated, s)
	}
}

func (e *encoder) constant(value constant.Value) {
	bigNumber := func(form int, number interface{ GobEncode() ([]byte, error) }) {
		data, _ := number.GobEncode() // fails only for a denominator of 4 GiB
		e.int(form)
		e.string(string(data))
	}
	if value.Kind() == constant.Complex {
		e.int(complexValue)
		e.constant(constant.Real(value))
		e.constant(constant.Imag(value))
		return
	}
	switch value := constant.Val(value).(type) {
	case bool:
		e.int(boolValue)
		e.bool(value)
	case string:
		e.int(stringValue)
		e.string(value)
	case int64:
		e.int(smallIntValue)
		e.int64(value)
	case *big.Int:
		bigNumber(bigIntValue, value)
	case *big.Rat:
		bigNumber(ratValue, value)
	case *big.Float:
		bigNumber(floatValue, value)
	default:
		e.int(unknownValue)
	}
}

// A decoder reads what an encoder wrote. It checks nothing, since a [Store] has checked the digest.
type decoder struct {
	data     string // what is left
	repeated []string
}

func (d *decoder) int64() int64 {
	n, size := binary.Varint([]byte(d.data[:min(len(d.data), binary.MaxVarintLen64)]))
	d.data = d.data[size:]
	return n
}

func (d *decoder) int() int   { return int(d.int64()) }
func (d *decoder) bool() bool { return d.int() != 0 }

func (d *decoder) string() string {
	size := d.int()
	s := d.data[:size]
	d.data = d.data[size:]
	return s
}

func (d *decoder) repeatedString() string {
	if i := d.int(); i >= 0 {
		return d.repeated[i]
	}
	s := d.string()
	d.repeated = append(d.repeated, s)
	return s
}

func (d *decoder) constant() constant.Value {
	bigNumber := func(number interface{ GobDecode([]byte) error }) constant.Value {
		if err := number.GobDecode([]byte(d.string())); err != nil {
			return constant.MakeUnknown()
		}
		return constant.Make(number)
	}
	switch d.int() {
	case boolValue:
		return constant.MakeBool(d.bool())
	case stringValue:
		return constant.MakeString(d.string())
	case smallIntValue:
		return constant.MakeInt64(d.int64())
	case bigIntValue:
		return bigNumber(new(big.Int))
	case ratValue:
		return bigNumber(new(big.Rat))
	case floatValue:
		return bigNumber(new(big.Float))
	case complexValue:
		return constant.BinaryOp(d.constant(), token.ADD, constant.MakeImag(d.constant()))
	}
	return constant.MakeUnknown()
}
