package data

import (
	"context"

	"github.com/jmoiron/sqlx"
)

type Account struct {
	ID      int64  `db:"id"`
	Owner   string `db:"owner"`
	Balance int64  `db:"balance"`
}

func GetAccount(db *sqlx.DB, id int64) (a Account, err error) {
	err = db.Get(&a, "SELECT id, owner, balance FROM accounts WHERE id = $1", id)
	return a, err
}

func ListAccounts(ctx context.Context, db *sqlx.DB) (all []Account, err error) {
	err = db.SelectContext(ctx, &all, "SELECT * FROM accounts ORDER BY id")
	return all, err
}

func AddAccount(db *sqlx.DB, a Account) error {
	_, err := db.NamedExec("INSERT INTO accounts (owner, balance) VALUES (:owner, :balance)", a)
	return err
}

func AccountsByID(db *sqlx.DB, ids []int64) (all []Account, err error) {
	query, args, err := sqlx.In("SELECT * FROM accounts WHERE id IN (?)", ids)
	if err != nil {
		return nil, err
	}
	err = db.Select(&all, db.Rebind(query), args...)
	return all, err
}

func DropAccount(tx *sqlx.Tx, id int64) error {
	_, err := tx.Exec(tx.Rebind("DELETE FROM accounts WHERE id = ?"), id)
	return err
}
