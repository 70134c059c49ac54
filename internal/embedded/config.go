package embedded

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"text/template"

	"github.com/tachograph/tacho/internal/filesystem"
	"github.com/tachograph/tacho/internal/store"
)

//go:embed config.xml
var configText string

var configTemplate = template.Must(template.New("config").Funcs(template.FuncMap{
	"sha256": func(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) },
}).Parse(configText))

// readableSystemTables are what SQL clients need to browse a schema. The rest
// of the system database shows other users' queries and the machine.
var readableSystemTables = []string{
	"one", "numbers", "numbers_mt", "zeros", "zeros_mt", "databases", "tables", "columns", "parts", "parts_columns",
	"data_skipping_indices", "functions", "settings", "formats", "keywords", "time_zones", "data_type_families",
	"table_engines", "table_functions", "aggregate_function_combinators",
}

// Login is a ClickHouse user of the embedded server.
type Login struct {
	User     string `json:"user"`
	Password string `json:"password"`
}

// Credentials are generated once for a data folder.
type Credentials struct {
	Writer Login `json:"writer"`
	Reader Login `json:"reader"`
}

// loadCredentials needs the start lock, so that two first commands agree.
func loadCredentials(path string) (Credentials, error) {
	credentials := Credentials{Writer: Login{"tacho", rand.Text()}, Reader: Login{"tacho_reader", rand.Text()}}
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return credentials, writeJSON(path, credentials)
	}
	if err != nil {
		return Credentials{}, err
	}
	if json.Unmarshal(data, &credentials) != nil {
		return Credentials{}, fmt.Errorf("%s is damaged: stop every tacho command and delete it, and new passwords are made", path)
	}
	return credentials, nil
}

func writeJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return filesystem.WriteAtomic(path, append(data, '\n'))
}

// writeConfig puts the configuration where the confined server can read it,
// which is why it holds only hashes of the passwords.
func (s *Server) writeConfig(path string) error {
	var text bytes.Buffer
	err := configTemplate.Execute(&text, map[string]any{
		"ConfigPath":   path,
		"MemoryLimit":  s.options.MemoryLimit,
		"ExtraConfig":  s.options.ExtraConfig,
		"Writer":       s.Credentials.Writer,
		"Reader":       s.Credentials.Reader,
		"Limits":       map[string]int64{"Seconds": int64(store.QueryTimeLimit.Seconds()), "Memory": store.QueryMemoryLimit},
		"SystemTables": readableSystemTables,
	})
	if err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o600)
}
