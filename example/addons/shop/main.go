// Command shop is the add-ons' example application. `shop migrate` applies the SQL files in
// /migrations that the database has not had, and `shop serve` lists its products over HTTP.
// All that it knows of its environment is the connection Secret's variables.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "shop:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	migrations, err := filepath.Glob("/migrations/*.sql")
	switch {
	case err != nil:
		return err
	case len(args) == 1 && args[0] == "migrate":
		return withDatabase(ctx, func(db *pgx.Conn) error { return migrate(ctx, db, migrations) })
	case len(args) == 1 && args[0] == "serve":
		server := &http.Server{Addr: ":8080", Handler: products(len(migrations)), ReadHeaderTimeout: 10 * time.Second}
		return server.ListenAndServe()
	}
	return errors.New("name migrate or serve")
}

func withDatabase(ctx context.Context, use func(*pgx.Conn) error) error {
	db, err := pgx.Connect(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer func() { _ = db.Close(ctx) }()
	return use(db)
}

// migrate gives each file a transaction of its own, so one that fails leaves those before it.
func migrate(ctx context.Context, db *pgx.Conn, files []string) error {
	if _, err := db.Exec(ctx, "CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY)"); err != nil {
		return err
	}
	for _, file := range files {
		err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
			noted, err := tx.Exec(ctx, "INSERT INTO migrations VALUES ($1) ON CONFLICT DO NOTHING", filepath.Base(file))
			if err != nil || noted.RowsAffected() == 0 {
				return err
			}
			statements, err := os.ReadFile(filepath.Clean(file))
			if err == nil {
				_, err = tx.Exec(ctx, string(statements))
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("cannot apply %s: %w", filepath.Base(file), err)
		}
	}
	return nil
}

// products reads every column, so that each version works with the next one's schema.
func products(version int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var all json.RawMessage
		err := withDatabase(r.Context(), func(db *pgx.Conn) error {
			return db.QueryRow(r.Context(), "SELECT coalesce(json_agg(p ORDER BY name), '[]') FROM products p").Scan(&all)
		})
		if err != nil {
			http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"version": version, "greeting": os.Getenv("GREETING"), "products": all})
	}
}
