//go:build ignore

// This program prints the exported functions and methods of the packages that its arguments name, as the module in the
// working directory resolves them. Each line has a package, a type and a name, with tabs between them. The type of a
// function is empty.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

func main() {
	list := exec.Command("go", append([]string{"list", "-find", "-json=ImportPath,Dir,GoFiles"}, os.Args[1:]...)...)
	list.Stderr = os.Stderr
	listed, err := list.Output()
	if err != nil {
		log.Fatal(err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(listed)); decoder.More(); {
		var pkg struct {
			ImportPath, Dir string
			GoFiles         []string
		}
		if err := decoder.Decode(&pkg); err != nil {
			log.Fatal(err)
		}
		for _, name := range pkg.GoFiles {
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				log.Fatal(err)
			}
			printFunctions(pkg.ImportPath, file)
		}
	}
}

func printFunctions(pkg string, file *ast.File) {
	show := func(owner string, name *ast.Ident) {
		if name.IsExported() {
			fmt.Printf("%s\t%s\t%s\n", pkg, owner, name)
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			show(receiverName(node), node.Name)
			return false
		case *ast.TypeSpec:
			if iface, ok := node.Type.(*ast.InterfaceType); ok {
				for _, method := range iface.Methods.List {
					for _, name := range method.Names {
						show(node.Name.Name, name)
					}
				}
			}
			return false
		}
		return true
	})
}

// receiverName returns T for a method of T, *T or T[P], and "" for a function.
func receiverName(decl *ast.FuncDecl) string {
	if decl.Recv != nil {
		for node := range ast.Preorder(decl.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name
			}
		}
	}
	return ""
}
