package sql

import (
	"context"
	"io"
	"net/http"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jmoiron/sqlx"
)

func LowLevel(ctx context.Context, pool *pgxpool.Conn, batch *pgconn.Batch) {
	conn := pool.Conn().PgConn()
	conn.ExecParams(ctx, "SELECT 1 FROM orders", nil, nil, nil, nil)      // sql: SELECT orders
	conn.CopyTo(ctx, io.Discard, "COPY orders TO STDOUT")                 // sql: COPY orders
	conn.StartPipeline(ctx).SendPrepare("name", "DELETE FROM carts", nil) // sql: DELETE carts
	batch.ExecParams("UPDATE carts SET total = 0", nil, nil, nil, nil)    // sql: UPDATE carts
}

func DriverInjections(db *sqlx.DB, conn *pgconn.PgConn, r *http.Request) {
	text := r.FormValue("q")
	bound, arguments, _ := sqlx.BindNamed(sqlx.DOLLAR, "DELETE FROM carts WHERE id = :id", map[string]any{"id": text})
	db.Exec(bound, arguments...) // sql: DELETE carts
	built, _, _ := sqlx.BindNamed(sqlx.DOLLAR, "DELETE FROM carts WHERE "+text, nil)
	db.Exec(built)                                          // sql: DELETE carts // flow: injected
	conn.Exec(r.Context(), "DELETE FROM carts WHERE "+text) // sql: DELETE carts // flow: injected
	escaped, _ := conn.EscapeString(text)
	conn.Exec(r.Context(), "DELETE FROM carts WHERE id = '"+escaped+"'") // sql: DELETE carts
}
