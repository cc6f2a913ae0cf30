package unsafeapp

import (
	"os"
	"strconv"

	"github.com/gofiber/fiber/v2"
)

func (a *App) FiberList(c *fiber.Ctx) error {
	var users []User
	if err := a.X.Select(&users, "SELECT * FROM users WHERE name = $1", c.Query("name")); err != nil {
		return err
	}
	return a.sorted(&users, c.Query("sort"))
}

func (a *App) sorted(users *[]User, column string) error {
	return a.X.Select(users, "SELECT * FROM users ORDER BY "+column) // flow: http_request sql_query
}

func (a *App) FiberRemove(c *fiber.Ctx) error {
	if n, err := strconv.Atoi(c.Params("name")); err == nil {
		return os.Remove("uploads/" + strconv.Itoa(n))
	}
	return os.Remove("uploads/" + c.Params("name")) // flow: http_request filesystem
}
