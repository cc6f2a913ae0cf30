package unsafeapp

import (
	"os/exec"

	"github.com/gin-gonic/gin"
)

func (a *App) GinSearch(c *gin.Context) {
	var users []User
	name := c.Query("name")
	a.ORM.Where("name = '" + name + "'").Find(&users)                         // flow: http_request sql_query
	a.ORM.Order(c.DefaultQuery("sort", "id")).Find(&users)                    // flow: http_request sql_query
	a.ORM.Raw("SELECT * FROM users WHERE id = " + c.Param("id")).Scan(&users) // flow: http_request sql_query
	a.ORM.Where("name = ?", name).Find(&users)
	a.ORM.Where(&User{Name: name}).Find(&users)
	a.ORM.Raw("SELECT * FROM users WHERE name = ?", name).Scan(&users)
	a.ORM.Create(&User{Name: name})
}

func (a *App) GinRun(c *gin.Context) {
	var job struct {
		Script string `json:"script"`
	}
	if c.ShouldBindJSON(&job) != nil {
		return
	}
	exec.Command("sh", "-c", job.Script).Run() // flow: decoded_json,http_request process_execution
	exec.Command("uptime").Run()
}

func (a *App) GinRunPlain(c *gin.Context) {
	var script string
	if c.ShouldBindPlain(&script) == nil {
		exec.Command("sh", "-c", script).Run() // flow: http_request process_execution
	}
}
