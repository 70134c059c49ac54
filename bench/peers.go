package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"
	"time"

	"github.com/tachograph/tacho/internal/embedded"
	"github.com/tachograph/tacho/internal/macro"
	"github.com/tachograph/tacho/internal/store"
)

// localArgument makes this program `clickhouse local`.
const localArgument = "clickhouse-local"

func runLocal(arguments []string) error {
	library, err := embedded.FindLibrary("")
	if err != nil {
		return err
	}
	clickhouse, err := embedded.Load(library)
	if err != nil {
		return err
	}
	return clickhouse(arguments...)
}

// usageColumns are the typed fields that Tacho stores, taken from its first migration.
func usageColumns() (string, error) {
	text, err := os.ReadFile("sql/migrations/0001_usage.sql")
	fields := regexp.MustCompile(`\w+ (?:LowCardinality\()?Nullable\(\w+\)+`).FindAllString(string(text), -1)
	return "uuid String, log_time Int64, " + strings.Join(fields, ", "), err
}

func (*bench) importWithClickHouse(ctx context.Context, in input, dir string) (outcome, error) {
	columns, err := usageColumns()
	if err != nil {
		return outcome{}, err
	}
	self, err := os.Executable()
	if err != nil {
		return outcome{}, err
	}
	storage := filepath.Join(dir, "engine")
	cost, err := timeCommand(exec.CommandContext(ctx, self, localArgument, "--path", storage, "--query", fmt.Sprintf(`CREATE DATABASE peer;
		CREATE TABLE peer.usage (%s) ENGINE = MergeTree ORDER BY (uuid, log_time) SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;
		INSERT INTO peer.usage SELECT * FROM file(%s, JSONEachRow, %s)`, columns, macro.Quote(in.path), macro.Quote(columns))), dir)
	if err != nil {
		return cost, err
	}
	return cost, withServer(ctx, dir, "peer", func(_ *embedded.Server, db *store.DB) (err error) {
		if err := expectCount(ctx, db, "SELECT count() FROM usage", in.Lines); err != nil {
			return err
		}
		cost.disk, err = mergedSize(ctx, db)
		return err
	})
}

// withServer runs the embedded server with none of Tacho's schema.
func withServer(ctx context.Context, dir, database string, work func(*embedded.Server, *store.DB) error) error {
	e, err := embedded.Open(ctx, embedded.Options{DataDir: dir})
	if err != nil {
		return err
	}
	defer e.Close()
	login := e.Credentials.Writer
	db, err := store.Open(store.Options{Addresses: []string{"embedded"}, Dial: e.Dial, User: login.User, Password: login.Password, Database: database})
	if err != nil {
		return err
	}
	return errors.Join(work(e, db), db.Close())
}

//go:embed collector.yaml
var collectorConfig string

// importWithCollector times the server's start, as for the others, and stops the clock when every line is stored.
func (b *bench) importWithCollector(ctx context.Context, in input, dir string) (cost outcome, err error) {
	began := time.Now()
	err = withServer(ctx, dir, "default", func(e *embedded.Server, db *store.DB) error {
		process, err := e.Join(ctx)
		if err != nil {
			return err
		}
		var config bytes.Buffer
		settings := map[string]any{"Path": in.path, "ParseJSON": in.isUsage(), "Address": process.Address(), "Login": e.Credentials.Writer}
		path := filepath.Join(dir, "collector.yaml")
		if err := errors.Join(template.Must(template.New("").Parse(collectorConfig)).Execute(&config, settings), os.WriteFile(path, config.Bytes(), 0o600)); err != nil {
			return err
		}

		running, stop := context.WithTimeout(ctx, 10*time.Minute)
		defer stop()
		collector := exec.CommandContext(running, b.collector, "--config", "file:"+path)
		collector.Stderr = os.Stderr
		if err := collector.Start(); err != nil {
			return err
		}
		go func() { _ = collector.Wait(); stop() }()
		for stored := uint64(0); stored < uint64(in.Lines); time.Sleep(100 * time.Millisecond) {
			if running.Err() != nil {
				return fmt.Errorf("the Collector stopped at %d of %d lines", stored, in.Lines)
			}
			_ = db.Scan(ctx, "SELECT count() FROM otel_logs", &stored) // the table is not there at first
			cost.watch(collector.Process.Pid, dir)
			cost.took = time.Since(began)
		}
		stop()
		if err := expectCount(ctx, db, "SELECT count() FROM otel_logs", in.Lines); err != nil {
			return err
		}
		cost.disk, err = mergedSize(ctx, db)
		return err
	})
	return cost, err
}
