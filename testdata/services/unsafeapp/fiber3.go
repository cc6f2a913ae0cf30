package unsafeapp

import (
	"os"

	"github.com/gofiber/fiber/v3"
)

func (a *App) Fiber3Download(c fiber.Ctx) error {
	return c.SendFile(fiber.Query[string](c, "name")) // flow: http_request filesystem
}

func (a *App) Fiber3Remove(c fiber.Ctx) error {
	return removeNamed(c.Req())
}

func removeNamed(request fiber.Req) error {
	return os.Remove(request.Params("name")) // flow: http_request filesystem
}
