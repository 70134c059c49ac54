package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tachograph/tacho/internal/server"
	"github.com/tachograph/tacho/internal/tachotest"
	"github.com/tachograph/tacho/query"
)

// Commands, flags, routes and reports are a promise. The golden file may gain lines and never lose one.
func TestTheInterfaceIsAsPromised(t *testing.T) {
	var promised strings.Builder
	var list func(*cobra.Command)
	list = func(command *cobra.Command) {
		if command.Hidden {
			return
		}
		if command.Example == "" {
			t.Errorf("%s --help has no example", command.CommandPath())
		}
		fmt.Fprintln(&promised, command.CommandPath())
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			fmt.Fprintf(&promised, "%s --%s %s\n", command.CommandPath(), flag.Name, flag.Value.Type())
		})
		for _, child := range command.Commands() {
			list(child)
		}
	}
	root, _ := newRootCommand()
	list(root)
	for _, route := range server.Routes() {
		fmt.Fprintln(&promised, strings.TrimSpace(route.Method+" "+route.Path+" "+route.Role))
	}
	for _, report := range query.Reports() {
		for _, section := range report.Sections {
			fmt.Fprintln(&promised, "report", report.Name, section.Name)
		}
	}
	tachotest.Golden(t, "testdata/interface.golden", promised.String())
}
