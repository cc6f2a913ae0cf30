package data

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

func OpenOrders(ctx context.Context, conn *pgx.Conn) (pgx.Rows, error) {
	return conn.Query(ctx, "SELECT id, total FROM orders WHERE state = $1", "open")
}

func OrderTotal(ctx context.Context, pool *pgxpool.Pool, id int64) (total int64, err error) {
	err = pool.QueryRow(ctx, "SELECT total FROM orders WHERE id = @id", pgx.NamedArgs{"id": id}).Scan(&total)
	return total, err
}

func ExpireSessions(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, "DELETE FROM sessions WHERE expires_at < now()")
	return err
}

func CloseOrder(ctx context.Context, tx pgx.Tx, id int64) error {
	_, err := tx.Exec(ctx, "UPDATE orders SET state = 'closed' WHERE id = $1", id)
	return err
}

func Ship(ctx context.Context, pool *pgxpool.Pool, id int64) error {
	batch := &pgx.Batch{}
	batch.Queue("INSERT INTO shipments (order_id) VALUES ($1) ON CONFLICT DO NOTHING", id)
	batch.Queue("UPDATE orders SET state = 'shipped' WHERE id = $1", id)
	return pool.SendBatch(ctx, batch).Close()
}

func ImportEvents(ctx context.Context, conn *pgx.Conn, rows [][]any) (int64, error) {
	return conn.CopyFrom(ctx, pgx.Identifier{"events"}, []string{"kind", "at"}, pgx.CopyFromRows(rows))
}
