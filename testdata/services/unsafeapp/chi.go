package unsafeapp

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"github.com/go-chi/chi/v5"
)

func (a *App) ChiDelete(w http.ResponseWriter, r *http.Request) {
	id := chi.URLParam(r, "id")
	a.SQL.Exec("DELETE FROM users WHERE id = " + id) // flow: http_request sql_query
	a.SQL.Exec("DELETE FROM users WHERE id = $1", id)
	if n, err := strconv.Atoi(id); err == nil {
		a.SQL.Exec(fmt.Sprintf("DELETE FROM users WHERE id = %d", n))
	}
}

func (a *App) ChiDownload(w http.ResponseWriter, r *http.Request) {
	name := chi.URLParam(r, "name")
	body, _ := os.ReadFile(filepath.Join(os.Getenv("DATA_DIR"), name)) // flow: environment,http_request filesystem
	w.Write(body)
	os.WriteFile("last-download.txt", []byte(name), 0o600)
}
