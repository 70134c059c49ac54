package bench

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/valyala/fastjson"
)

var (
	runtimeVersion  = regexp.MustCompile(`^([A-Za-z][A-Za-z-]*?)[- =@]+v?(\d.*)$`)
	utilizationFlag = regexp.MustCompile(`--(?:mem-fraction-static|gpu[-_]memory[-_]utilization)[ =]+(\d*\.?\d+)`)
	speculativeFlag = regexp.MustCompile(`--speculative[-_]`)
)

// readPlan reads a serving-comparison/v1 plan.
func readPlan(object *fastjson.Value, zone *time.Location) (Document, error) {
	matrix := object.GetArray("matrix")
	if len(matrix) == 0 {
		return Document{}, errors.New(`the plan has no cells: "matrix" must be a list of them`)
	}
	plan := newEntry("plan")
	plan.setText("status", text(object, "plan_status"))
	plan.setNumber("min_gain_share", object.Get("selection", "minimum_mtp_gain_fraction"))
	plan.setNumber("min_decode_tokens_per_s", object.Get("selection", "minimum_typical_decode_tokens_s"))
	entries := []Entry{plan}

	// A plan has no name. Its id comes from what it asks for, so it survives a change of status or layout.
	identity := xxhash.New()
	created := parseTime(text(object, "created_at"), zone)
	fmt.Fprintln(identity, created.Unix())
	for i, planned := range matrix {
		cell := readCell(object, planned)
		if cell.Texts["cell"] == "" || cell.Texts["arm"] == "" {
			return Document{}, fmt.Errorf(`cell %d of the plan's matrix needs an "id" and an "arm"`, i+1)
		}
		fmt.Fprintln(identity, cell.Texts["cell"], cell.Texts["model"], cell.Texts["seed"])
		entries = append(entries, cell)
	}
	for _, id := range object.GetArray("metrics_coverage", "required_cells") {
		required := newEntry("required_cell")
		required.setText("cell", text(id))
		entries = append(entries, required)
	}
	for i := range entries {
		entries[i].Time = created
		entries[i].Texts["plan"] = fmt.Sprintf("%016x", identity.Sum64())
	}
	return Document{Entries: entries}, nil
}

// readCell gathers a cell's own load, its arm's settings and the thresholds that apply to it.
func readCell(plan, planned *fastjson.Value) Entry {
	cell := newEntry("cell")
	name := text(planned, "arm")
	cell.setText("cell", text(planned, "id"))
	cell.setText("arm", name)
	cell.setText("seed", text(planned, "seed"))
	cell.setNumber("concurrency", planned.Get("concurrency"))
	cell.setNumber("requests", planned.Get("requests"))
	cell.setNumber("context_tokens", planned.Get("planned_context_tokens"), planned.Get("context_tokens"))

	arm, serve := plan.Get("arms", name), plan.Get("models", name, "recipe", "serve")
	cell.setText("model", text(arm, "model"), text(plan, "models", name, "model"))
	cell.setText("hardware", text(arm, "hardware"))
	cell.setText("engine", text(serve, "engine"), text(arm, "runtime"))
	if runtime := runtimeVersion.FindStringSubmatch(text(arm, "runtime")); runtime != nil {
		cell.setText("engine", runtime[1])
		cell.setText("version", runtime[2])
	}
	var flags strings.Builder
	for _, flag := range serve.GetArray("flags") {
		flags.WriteString(text(flag) + " ")
	}
	if flag := utilizationFlag.FindStringSubmatch(flags.String()); flag != nil {
		cell.Numbers["gpu_memory_utilization"], _ = strconv.ParseFloat(flag[1], 64)
	}
	if flags.Len() > 0 {
		cell.setText("speculative", strconv.FormatBool(speculativeFlag.MatchString(flags.String())))
	}

	selection := plan.Get("selection")
	context := strconv.FormatFloat(cell.Numbers["context_tokens"], 'f', -1, 64)
	cell.setNumber("max_ttfo_p95_s", selection.Get("soft_p95_ttfo_s", context), selection.Get("soft_p95_ttfo_s"))
	cell.setNumber("min_decode_tokens_per_s", selection.Get("minimum_typical_decode_tokens_s"))
	cell.setNumber("min_gain_share", selection.Get("minimum_mtp_gain_fraction"))
	return cell
}
