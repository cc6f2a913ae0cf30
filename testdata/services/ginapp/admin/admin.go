// Package admin holds the operators' routes.
package admin

import (
	"net/http"

	"github.com/gin-gonic/gin"
)

// Register adds routes to g.
func Register(g *gin.RouterGroup) {
	g.GET("/", index)                                      // handler: index
	g.Group("").Use(audit).GET("/stats", gin.WrapF(stats)) // handler: stats
}

func index(*gin.Context)                       {}
func audit(c *gin.Context)                     { c.Next() }
func stats(http.ResponseWriter, *http.Request) {}
