// This program prints the table that gorm gives to each type name in its arguments.
package main

import (
	"fmt"
	"os"

	"gorm.io/gorm/schema"
)

var strategy = schema.NamingStrategy{}

func main() {
	for _, name := range os.Args[1:] {
		fmt.Println(strategy.TableName(name))
	}
}
