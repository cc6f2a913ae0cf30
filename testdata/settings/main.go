// This program loads its settings with the real libraries, and prints every string that they have stored. A test gives
// it the variables that gosight lists, each with its own name as its value.
package main

import (
	"fmt"
	"reflect"
)

func main() {
	for _, loaded := range [][]any{fromTags(), fromViper()} {
		printStrings(reflect.ValueOf(loaded))
	}
}

func printStrings(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		fmt.Println(value.String())
	case reflect.Pointer, reflect.Interface:
		printStrings(value.Elem())
	case reflect.Slice:
		for i := range value.Len() {
			printStrings(value.Index(i))
		}
	case reflect.Struct:
		for i := range value.NumField() {
			printStrings(value.Field(i))
		}
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
