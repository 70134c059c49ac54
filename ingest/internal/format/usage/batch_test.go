package usage

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const someTime = 1772367000123456789

func add(t *testing.T, b *Batch, line string) {
	t.Helper()
	if b.AddKnown(1, []byte(line), math.MaxInt64) {
		return
	}
	if err := b.Add(1, []byte(line), math.MaxInt64); err != nil {
		t.Fatal(err)
	}
}

func TestSortedIsByUUIDAndTime(t *testing.T) {
	type record struct {
		uuid string
		time int64
	}
	var (
		b      Batch
		want   []record
		random = rand.New(rand.NewPCG(1, 2))
	)
	check := func(when string) {
		t.Helper()
		var got []record
		for _, e := range b.Sorted() {
			got = append(got, record{string(b.UUIDs.Value(e.UUID)), e.Time})
		}
		if !slices.Equal(got, slices.SortedFunc(slices.Values(want), func(a, b record) int { return cmp.Or(cmp.Compare(a.uuid, b.uuid), cmp.Compare(a.time, b.time)) })) {
			t.Errorf("%s: the entries are out of order, or not those that were added", when)
		}
	}
	distinct := map[string]bool{}
	for range 5000 {
		r := record{fmt.Sprintf([]string{"%x", "one-long-prefix-%d"}[random.IntN(2)], random.IntN(900)), someTime + random.Int64N(1e6)}
		want, distinct[r.uuid] = append(want, r), true
		add(t, &b, fmt.Sprintf(`{"uuid": %q, "log_time": %d}`, r.uuid, r.time))
	}
	if check("as added"); b.UUIDs.Len() != len(distinct) {
		t.Errorf("%d UUIDs have %d keys", len(distinct), b.UUIDs.Len())
	}
	want[7].uuid = "another"
	b.Rename(7, "another")
	check("after one is renamed")
}

func TestABatchSendsNoConfigurationOfTheOneThatItFollowsUnlessThatFailed(t *testing.T) {
	start := func(n int) string {
		return fmt.Sprintf(`{"uuid": "%036d", "model_architecture": "A", "log_time": %d}`, n, someTime)
	}
	var first, second Batch
	add(t, &first, start(1))
	second.Follow(&first)
	if add(t, &second, start(2)); len(second.Configs) != 0 || second.Entries[0].ConfigID != first.Entries[0].ConfigID {
		t.Errorf("it has the entries %v and %d configurations", second.Entries, len(second.Configs))
	}
	if second.GatherConfigs(); second.Configs[first.Entries[0].ConfigID].text != "A" {
		t.Errorf("asked for all, it has the configurations %v", second.Configs)
	}
	second.Reset(false)
	if add(t, &second, start(2)); len(second.Configs) != 1 {
		t.Errorf("after a failure it has %d configurations", len(second.Configs))
	}
}
