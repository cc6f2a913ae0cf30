// Package unsafeapp holds handlers that misuse request data, next to ones that use it safely.
// They are never registered or run.
package unsafeapp

import (
	"database/sql"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jmoiron/sqlx"
	"gorm.io/gorm"
)

// App holds the handlers' connections.
type App struct {
	SQL  *sql.DB
	Pool *pgxpool.Pool
	X    *sqlx.DB
	ORM  *gorm.DB
}

type User struct {
	ID   int    `db:"id"`
	Name string `db:"name"`
}
