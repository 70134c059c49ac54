package main

import (
	"testing"

	"github.com/tachograph/tacho/internal/tachotest"
)

func TestMain(m *testing.M) { tachotest.Main(m) }
