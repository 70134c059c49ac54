package sqlfile

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestQueries(t *testing.T) {
	got := Queries("-- About the file.\n\n-- query: one\n-- Why?\nSELECT 1\n  -- $1\nFROM t;\n-- After.\n\n-- query: Two words\r\nSELECT '-- query: no'")
	want := map[string]string{"one": "SELECT 1\nFROM t", "Two words": "SELECT '-- query: no'"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSections(t *testing.T) {
	got := Sections("top\n-- title: A: b\n-- main\n-- mainly: prose\nSELECT 1\n", "title", "main")
	want := []Section{{"", "", "top\n"}, {"title", "A: b", ""}, {"main", "", "-- mainly: prose\nSELECT 1\n"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
