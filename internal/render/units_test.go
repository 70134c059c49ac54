package render

import "testing"

func TestUnits(t *testing.T) {
	for _, c := range [][2]string{
		{Duration(0), "0s"}, {Duration(0.85), "850ms"}, {Duration(42.46), "42.5s"}, {Duration(59.99), "1m"}, {Duration(3599.9), "1h"},
		{Duration(150049.1), "1d 17h"}, {Duration(-725), "-12m 5s"},
		{Bytes(512), "512 B"}, {Bytes(1<<20 - 1), "1.0 MiB"}, {Bytes(85097971712), "79.3 GiB"},
		{Number(0.125), "0.125"}, {Number(-123456.5), "-123,456.5"}, {Number(1000), "1,000"}, {Number(100), "100"},
		{Bar(0, 4), ""}, {Bar(0.001, 4), "▏"}, {Bar(2, 4), "████"},
		{Text("a\x1b[2J\u202e\x9b"), `a\x1b[2J\u202e` + "\uFFFD"}, {Lines("a\r\nb"), "a\\r\nb"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
