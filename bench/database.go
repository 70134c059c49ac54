package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/tachograph/tacho/internal/derive"
	"github.com/tachograph/tacho/internal/fleet"
	"github.com/tachograph/tacho/internal/store"
)

const hostsAtFullScale = 1000

// database is one binary's data folder.
type database struct {
	binary
	dir string
	// budget, unless zero, is the time after which no further hosts are added.
	budget time.Duration
	contents
}

// contents is what a database holds of a large fleet. It is kept beside it for the next run.
type contents struct {
	Fleet  fleet.Large
	Counts fleet.LargeCounts
	// Until is how far the fleet has been kept alive past its end.
	Until time.Time
}

func fleetOf(hosts, gpus int) fleet.Large {
	return fleet.Large{Seed: 1, Hosts: hosts, History: fleet.Year, GPUs: gpus, SampleHistory: 30 * day}
}

// largeFleet is the one that -scale and -gpus ask for.
func (b *bench) largeFleet() fleet.Large {
	hosts := max(1, int(b.scale*hostsAtFullScale+0.5))
	return fleetOf(hosts, cmp.Or(b.gpus, hosts))
}

func (b *bench) folder(binary binary, f fleet.Large) string {
	return filepath.Join(b.work, fmt.Sprintf("%s-%d-hosts-%d-days-%d-gpus", binary.name, f.Hosts, f.History/day, f.GPUs))
}

// data makes the large databases and measures nothing. If today's runs out of
// -budget, the hosts that it has by then are the scale from there on.
func (b *bench) data(ctx context.Context) error {
	f, today := b.largeFleet(), b.binaries()[0]
	d := &database{binary: today, dir: b.folder(today, f), budget: b.budget}
	if err := d.loadOrMake(ctx, f); err != nil {
		return err
	}
	if d.Fleet.Hosts < f.Hosts {
		b.scale, b.gpus = float64(d.Fleet.Hosts)/hostsAtFullScale, f.GPUs
		fmt.Printf("\nOnly %d of %d hosts were imported in %s. To use them again, pass -scale %v -gpus %d.\n", d.Fleet.Hosts, f.Hosts, b.budget, b.scale, b.gpus)
		kept := b.folder(today, d.Fleet)
		if err := errors.Join(os.RemoveAll(kept), os.Rename(d.dir, kept)); err != nil {
			return err
		}
	}
	_, err := b.prepare(ctx, b.binaries(), b.largeFleet())
	return err
}

// prepare gives a database of each fleet for each binary, checked, merged and with its running servers still running.
func (b *bench) prepare(ctx context.Context, binaries []binary, fleets ...fleet.Large) (databases []*database, err error) {
	for _, binary := range binaries {
		for _, f := range fleets {
			d := &database{binary: binary, dir: b.folder(binary, f)}
			if err := d.loadOrMake(ctx, f); err != nil {
				return nil, fmt.Errorf("make %s: %w", d.dir, err)
			}
			databases = append(databases, d)
		}
	}
	// Making one takes long enough for the others to grow stale.
	for _, d := range databases {
		err := d.withDatabase(ctx, d.dir, func(db *store.DB) error {
			if err := d.catchUp(ctx); err != nil {
				return err
			}
			// Counting takes seconds, which someone who tunes a few questions would wait for each time.
			if b.only.String() == "" {
				if err := d.check(ctx, db); err != nil {
					log.Printf("%s: %v", d.dir, err)
					b.failures = append(b.failures, fmt.Errorf("%s: %w", d.dir, err))
				}
			}
			if !d.released {
				// A daemon does this each hour.
				if err := errors.Join(derive.Refresher{DB: db}.Tidy(ctx), derive.Refresher{DB: db}.Compact(ctx)); err != nil {
					return err
				}
			}
			return awaitMerges(ctx, db, b.settle)
		})
		if err != nil {
			return nil, err
		}
	}
	return databases, nil
}

func (d *database) contentsFile() string { return filepath.Join(d.dir, "contents.json") }

func (d *database) save() error {
	text, err := json.Marshal(d.contents)
	return errors.Join(err, os.WriteFile(d.contentsFile(), text, 0o600))
}

// loadOrMake starts afresh if an earlier run did not finish the database.
func (d *database) loadOrMake(ctx context.Context, f fleet.Large) error {
	if text, err := os.ReadFile(d.contentsFile()); !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(err, json.Unmarshal(text, &d.contents))
	}
	if err := os.RemoveAll(d.dir); err != nil {
		return err
	}
	f.End = time.Now().UTC()
	d.contents = contents{Fleet: f, Until: f.End}
	return d.withDatabase(ctx, d.dir, func(db *store.DB) error {
		if err := d.importHistory(ctx); err != nil {
			return err
		}
		if err := d.insertSamples(ctx, db); err != nil {
			return err
		}
		if err := d.insertScrapes(ctx, db); err != nil {
			return err
		}
		return d.save()
	})
}

// awaitMerges keeps the work that a bulk load leaves behind out of the timings.
func awaitMerges(ctx context.Context, db *store.DB, limit time.Duration) error {
	const quietFor = time.Second // between two merges none is listed
	for began, busy := time.Now(), time.Now(); time.Since(busy) < quietFor; time.Sleep(200 * time.Millisecond) {
		var merges uint64
		if err := db.Scan(ctx, checksSQL["merges"], &merges); err != nil {
			return err
		}
		if merges == 0 {
			continue
		}
		if busy = time.Now(); busy.Sub(began) > limit {
			fmt.Printf("\nClickHouse was still merging after %s, which slows what follows.\n", limit)
			break
		}
	}
	return nil
}
