package unsafeapp

import (
	"encoding/json"
	"net/http"
	"os/exec"

	"github.com/gorilla/mux"
)

func (a *App) MuxLookup(w http.ResponseWriter, r *http.Request) {
	host := mux.Vars(r)["host"]
	out, _ := exec.CommandContext(r.Context(), "sh", "-c", "nslookup "+host).Output() // flow: http_request process_execution
	w.Write(out)
	exec.CommandContext(r.Context(), "uptime").Run()
}

func (a *App) MuxCreate(w http.ResponseWriter, r *http.Request) {
	var u User
	if json.NewDecoder(r.Body).Decode(&u) != nil {
		return
	}
	a.SQL.ExecContext(r.Context(), "INSERT INTO users (name) VALUES ('"+u.Name+"')") // flow: decoded_json,http_request sql_query
	a.X.NamedExec("INSERT INTO users (name) VALUES (:name)", u)
}
