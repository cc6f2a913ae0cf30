// Package sql uses the parts of gorm, sqlx and pgx that build a statement or take its text in an unusual way. A `sql:`
// comment gives a line's verb and tables, and a `flow:` comment marks a line that a request's text is injected at.
package sql

import (
	"context"
	"net/http"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

type User struct {
	gorm.Model
	Name      string
	Nick      string `gorm:"column:alias"`
	Pets      []Pet
	Languages []Language `gorm:"many2many:user_languages"`
}

type Pet struct{ ID, UserID uint }

type Language struct{ ID uint }

func Generic(ctx context.Context, db *gorm.DB) {
	gorm.G[User](db).Where("name = ?", "a").First(ctx)                         // sql: SELECT users
	gorm.G[Pet](db).Create(ctx, &Pet{})                                        // sql: INSERT pets
	gorm.G[Pet](db).Where("id = 1").Update(ctx, "user_id", 2)                  // sql: UPDATE pets
	gorm.G[*Pet](db).Where("id = 1").Delete(ctx)                               // sql: DELETE pets
	gorm.G[Pet](db).Table("old_pets").Count(ctx, "*")                          // sql: SELECT old_pets
	gorm.G[Pet](db).Set(clause.Assignment{}).Create(ctx)                       // sql: INSERT pets
	gorm.G[User](db).Joins(clause.LeftJoin.Association("Pets"), nil).Find(ctx) // sql: SELECT users,pets
	gorm.G[User](db).Raw("SELECT * FROM admins").Find(ctx)                     // sql: SELECT admins
	gorm.G[any](db).Exec(ctx, "DELETE FROM sessions")                          // sql: DELETE sessions
}

func Any[T any](ctx context.Context, db *gorm.DB) {
	gorm.G[T](db).Find(ctx) // sql: SELECT
}

func Associations(db *gorm.DB, user *User) {
	db.Preload("Languages").First(user)                                // sql: SELECT users,user_languages,languages
	db.Joins("LEFT JOIN emails e ON e.user_id = users.id").First(user) // sql: SELECT users,emails
	db.Model(user).Association("Pets").Append(&Pet{})                  // sql: INSERT pets
	db.Model(user).Association("Languages").Clear()                    // sql: DELETE user_languages
}

func Migrate(db *gorm.DB) {
	db.Migrator().DropTable(&Pet{}, "toys")      // sql: DROP toys,pets
	db.Migrator().DropColumn(&User{}, "Name")    // sql: ALTER users
	db.Migrator().RenameTable("people", &User{}) // sql: ALTER people,users
	db.Migrator().HasTable(&User{})
}

func GormInjections(db *gorm.DB, r *http.Request) {
	ctx, text := r.Context(), r.FormValue("q")
	db.FirstOrCreate(&User{}, text)             // sql: INSERT users // flow: injected
	db.FirstOrCreate(&User{}, "name = ?", text) // sql: INSERT users
	db.Clauses(clause.Expr{SQL: text})          // flow: injected
	db.Clauses(clause.Expr{SQL: "name = ?", Vars: []any{text}})
	gorm.G[User](db).Where(text) // flow: injected
	gorm.G[User](db).Where("name = ?", text)
	gorm.G[User](db).Order(text)                                      // flow: injected
	gorm.G[User](db).Count(ctx, text)                                 // sql: SELECT users // flow: injected
	gorm.G[User](db).Exec(ctx, "DELETE FROM pets WHERE "+text)        // sql: DELETE pets // flow: injected
	gorm.G[User](db).Exec(ctx, "DELETE FROM pets WHERE id = ?", text) // sql: DELETE pets
}
