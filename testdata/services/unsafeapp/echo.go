package unsafeapp

import (
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"
)

func (a *App) EchoRename(c echo.Context) error {
	ctx := c.Request().Context()
	name := c.FormValue("name")
	if _, err := a.Pool.Exec(ctx, "UPDATE users SET name = $1 WHERE id = $2", name, c.Param("id")); err != nil {
		return err
	}
	_, err := a.Pool.Exec(ctx, fmt.Sprintf("INSERT INTO audit_log (action) VALUES ('%s')", name)) // flow: http_request sql_query
	return err
}

func (a *App) EchoPreview(c echo.Context) error {
	resp, err := http.Get(c.QueryParam("url")) // flow: http_request outbound_http
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	logged, err := http.Post("https://audit.example.com/previews", "text/plain", c.Request().Body)
	if err != nil {
		return err
	}
	return logged.Body.Close()
}
