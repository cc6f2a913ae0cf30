// Package data reads and writes through the common database and settings libraries.
package data

import (
	"context"
	"database/sql"
	"fmt"
)

const (
	usersTable  = "users"
	userColumns = "id, name, email"
)

func UserName(ctx context.Context, db *sql.DB, id int64) (name string, err error) {
	err = db.QueryRowContext(ctx, "SELECT name FROM users WHERE id = $1", id).Scan(&name)
	return name, err
}

func AllUsers(db *sql.DB) (*sql.Rows, error) {
	return db.Query("SELECT " + userColumns + " FROM " + usersTable)
}

func BigSpenders(ctx context.Context, conn *sql.Conn) (*sql.Rows, error) {
	return conn.QueryContext(ctx, `
		WITH totals AS (SELECT user_id, sum(total) AS spent FROM orders GROUP BY user_id)
		SELECT u.name FROM users u JOIN totals t ON t.user_id = u.id WHERE t.spent > 1000`)
}

func RenameUser(tx *sql.Tx, id int64, name string) error {
	_, err := tx.Exec("update users set name = ? where id = ?", name, id)
	return err
}

func Audit(db *sql.DB, action string) error {
	stmt, err := db.Prepare("INSERT INTO audit_log (action) VALUES ($1)")
	if err != nil {
		return err
	}
	defer stmt.Close()
	_, err = stmt.Exec(action)
	return err
}

func CreateAuditLog(ctx context.Context, db *sql.DB) error {
	_, err := db.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS audit_log (id serial PRIMARY KEY, action text)")
	return err
}

func Count(db *sql.DB, table string) (n int, err error) {
	err = db.QueryRow(fmt.Sprintf("SELECT count(*) FROM %s", table)).Scan(&n)
	return n, err
}
