package main

import (
	"example.com/shop/api"
	"example.com/shop/store"
)

func main() {
	items := store.New()
	println(api.Show(items, "tea"), api.List(items, nil))
}
