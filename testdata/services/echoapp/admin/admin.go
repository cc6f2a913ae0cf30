// Package admin holds the operators' routes.
package admin

import "github.com/labstack/echo/v4"

// Register adds routes to g.
func Register(g *echo.Group) {
	g.GET("/", index)                               // handler: index
	g.Group("").GET("/stats", stats).Name = "stats" // handler: stats
}

func index(echo.Context) error { return nil }
func stats(echo.Context) error { return nil }
