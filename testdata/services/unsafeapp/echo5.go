package unsafeapp

import (
	"os"

	"github.com/labstack/echo/v5"
)

func (a *App) Echo5Download(c *echo.Context) error {
	return c.File(c.QueryParamOr("name", "index.html")) // flow: http_request filesystem
}

func (a *App) Echo5Remove(c *echo.Context) error {
	name, err := echo.QueryParam[string](c, "name")
	if err != nil {
		return err
	}
	return os.Remove(name) // flow: http_request filesystem
}

func (a *App) Echo5Create(c *echo.Context) error {
	var user User
	if err := echo.BindBody(c, &user); err != nil {
		return err
	}
	_, err := a.SQL.Exec("INSERT INTO users (name) VALUES ('" + user.Name + "')") // flow: http_request sql_query
	return err
}
